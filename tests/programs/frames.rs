//! Rust frames for tests/tools/step_and_unwind.c.
use std::hint::black_box;

extern "C" {
    fn signal(number: i32, handler: extern "C" fn(i32)) -> usize;
    fn _exit(status: i32) -> !;
}

const SIGUSR1: i32 = 10;
const SIGUSR2: i32 = 12;

#[repr(align(128))]
struct Aligned([u8; 128]);

#[inline(never)]
fn recurse(depth: u32) -> usize {
    let aligned = Aligned([1; 128]);
    let below = if depth > 0 { recurse(depth - 1) } else { format!("{depth}").len() };
    below + black_box(&aligned).0.len()
}

extern "C" fn on_signal(number: i32) {
    black_box(number);
}

fn main() {
    unsafe {
        signal(SIGUSR1, on_signal);
        signal(SIGUSR2, on_signal);
        std::arch::asm!("int3");
    }
    let work: Box<dyn Fn(u32) -> usize> = black_box(Box::new(|depth| recurse(depth) + 1));
    black_box(work(2) + recurse(black_box(0)));
    unsafe { _exit(0) }
}
