// A fixed amount of ordinary work: parsing, hashing, sorting and formatting.
// Each line of input is a number of rounds, and is answered with the seconds that they took.
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Scanner;
import java.util.TreeMap;

public class Ledger {
    static volatile long result;

    static class Entry {
        final String account;
        final long cents;

        Entry(String account, long cents) {
            this.account = account;
            this.cents = cents;
        }
    }

    static List<String> format(Random random) {
        List<String> lines = new ArrayList<>();
        for (int i = 0; i < 20_000; i++)
            lines.add("account-" + random.nextInt(5000) + "," + random.nextInt(1_000_000));
        return lines;
    }

    static List<Entry> parse(List<String> lines) {
        List<Entry> entries = new ArrayList<>();
        for (String line : lines) {
            int comma = line.indexOf(',');
            entries.add(new Entry(line.substring(0, comma), Long.parseLong(line.substring(comma + 1))));
        }
        return entries;
    }

    static Map<String, Long> total(List<Entry> entries) {
        Map<String, Long> totals = new HashMap<>();
        for (Entry entry : entries)
            totals.merge(entry.account, entry.cents, Long::sum);
        return new TreeMap<>(totals);
    }

    static long checksum(List<Entry> entries) {
        long sum = 0;
        for (Entry entry : entries)
            for (int i = 0; i < 100; i++)
                sum = sum * 31 + (entry.cents >>> (sum & 7));
        return sum;
    }

    static void round(Random random) {
        List<Entry> entries = parse(format(random));
        entries.sort(Comparator.comparingLong(entry -> entry.cents));
        result = total(entries).size() + checksum(entries);
    }

    public static void main(String[] arguments) {
        for (Scanner input = new Scanner(System.in); input.hasNextInt();) {
            long start = System.nanoTime();
            for (int i = input.nextInt(); i > 0; i--)
                round(new Random(i));
            System.out.println((System.nanoTime() - start) / 1e9);
        }
    }
}
