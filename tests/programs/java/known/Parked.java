// A virtual thread that gives way again and again, so that its older frames move to the heap.
package known;

public class Parked implements Runnable {
    static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
            return;
        }
        for (int i = 0; i < 20_000; i++) {
            Thread.yield();
            Work.result = Work.inlined(Work.result);
        }
    }

    public void run() {
        descend(20);
    }

    // By reflection, since older JDKs must compile it too.
    public static void main(String[] arguments) throws Exception {
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, new Parked())).join();
    }
}
