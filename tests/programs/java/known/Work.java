// Kinds of work whose stacks are known: each call is on a line of its own, which names the callee.
//   usage: java known.Work MILLISECONDS KIND...      Each kind runs for so much CPU time.
package known;

import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.security.MessageDigest;
import java.util.function.LongUnaryOperator;

public class Work {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final byte[] SOURCE = new byte[1 << 16], TARGET = new byte[1 << 16];
    static final Shape[] SHAPES = {new Square(), new Circle(), new Line()};
    static volatile long result;
    static volatile Object kept;
    static int turns = 20_000;
    static MessageDigest sha;

    interface Shape {
        long area(long size);
    }

    static class Square implements Shape {
        public long area(long size) {
            return size * size;
        }
    }

    static class Circle implements Shape {
        public long area(long size) {
            return size * size * 3;
        }
    }

    static class Line implements Shape {
        public long area(long size) {
            return size & 1;
        }
    }

    static long spin(long value) {
        for (int i = 0; i < turns; i++)
            value = value * 31 + (value >>> 7);
        return value;
    }

    static long middle(long value) {
        return spin(value) + 1;
    }

    static long idle(long value) {
        return value < 0 ? -value : value;
    }

    static long inlined(long value) {
        value = idle(value);
        value = middle(value);
        return idle(value);
    }

    static long even(int depth) {
        if (depth == 0)
            return 1;
        long sum = odd(depth - 1);
        return sum + odd(depth - 1);
    }

    static long odd(int depth) {
        if (depth == 0)
            return 2;
        long sum = even(depth - 1);
        return sum + even(depth - 1);
    }

    static long calls(long value) {
        return value + even(12);
    }

    static long dispatch(long value) {
        for (int i = 0; i < 3000; i++)
            value += SHAPES[i % 3].area(i);
        return value;
    }

    static long stubs(long value) {
        for (int i = 0; i < 20; i++)
            System.arraycopy(SOURCE, i, TARGET, 0, SOURCE.length - 64);
        sha.update(SOURCE, 0, 1 << 13);
        for (int i = 0; i < 300; i++)
            value += System.nanoTime();
        return value;
    }

    static long allocate(long value) {
        for (int i = 0; i < 200; i++)
            kept = new long[i * 8][];
        return value;
    }

    static native long down(long value);

    static long up(long value) {
        return spin(value);
    }

    static long jni(long value) {
        return down(value);
    }

    // Compiled code relies on this class having no subclass, and is thrown away when one is loaded.
    static class Lone {
        long step(long value) {
            return value + 1;
        }
    }

    static class Late extends Lone {
        long step(long value) {
            return value + 2;
        }
    }

    static Lone lone = new Lone();

    static long surprise(long value, long deadline) throws Exception {
        if (deadline == 0)
            return value;
        kept = Class.forName("known.Work$Late");
        while (THREADS.getCurrentThreadCpuTime() < deadline)
            value = spin(value);
        return value;
    }

    static long trusting(long value, long deadline) throws Exception {
        value = surprise(value, deadline);
        return lone.step(value);
    }

    static long deoptimise(long value, long deadline) throws Exception {
        for (int i = 0; i <= 200_000; i++)
            value = trusting(value, i < 200_000 ? 0 : deadline);
        return value;
    }

    // These two have one shape, so each gets the addresses that the other has just lost.
    public static class Red implements LongUnaryOperator {
        public long applyAsLong(long value) {
            for (int i = 0; i < 3_000_000; i++)
                value = value * 31 + (value >>> 7);
            return value;
        }
    }

    public static class Tan implements LongUnaryOperator {
        public long applyAsLong(long value) {
            for (int i = 0; i < 3_000_000; i++)
                value = value * 31 + (value >>> 7);
            return value;
        }
    }

    static class Loader extends ClassLoader {
        LongUnaryOperator make(String name) throws Exception {
            InputStream file = Work.class.getResourceAsStream("Work$" + name + ".class");
            byte[] bytes = file.readAllBytes();
            file.close();
            Class<?> type = defineClass(null, bytes, 0, bytes.length);
            return (LongUnaryOperator) type.getConstructor().newInstance();
        }
    }

    static long runRed(long value) throws Exception {
        return new Loader().make("Red").applyAsLong(value);
    }

    static long runTan(long value) throws Exception {
        return new Loader().make("Tan").applyAsLong(value);
    }

    static long unload(long value) throws Exception {
        value = runRed(value);
        System.gc();
        value = runTan(value);
        System.gc();
        return value;
    }

    static long once(String kind, long value, long deadline) throws Exception {
        switch (kind) {
        case "inlined": return inlined(value);
        case "calls": return calls(value);
        case "dispatch": return dispatch(value);
        case "stubs": return stubs(value);
        case "allocate": return allocate(value);
        case "jni": return jni(value);
        case "deoptimise": return deoptimise(value, deadline);
        case "unload": return unload(value);
        default: throw new IllegalArgumentException(kind);
        }
    }

    static void work(String kind, long milliseconds) throws Exception {
        long deadline = THREADS.getCurrentThreadCpuTime() + milliseconds * 1_000_000;
        for (int turn = 0; turn % 8 != 0 || THREADS.getCurrentThreadCpuTime() < deadline; turn++)
            result = once(kind, result, deadline);
    }

    static class Worker extends Thread {
        String[] arguments;

        public void run() {
            try {
                for (int i = 1; i < arguments.length; i++)
                    work(arguments[i], Long.parseLong(arguments[0]));
            } catch (Exception failure) {
                failure.printStackTrace();
                System.exit(1);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (System.getProperty("library") != null)
            System.load(System.getProperty("library"));
        sha = MessageDigest.getInstance("SHA-256");

        Worker worker = new Worker();
        worker.arguments = arguments;
        worker.setName("worker");
        worker.start();
        System.out.println("ready");
        worker.join();
        Thread.sleep(200); // What a JVM runs for the first time just before it ends cannot be named.
    }
}
