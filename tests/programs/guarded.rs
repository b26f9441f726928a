// Threads that wait for a mutex, a read-write lock, a condition variable and each other.
use std::sync::{Condvar, Mutex, RwLock};
use std::thread::{sleep, spawn};
use std::time::Duration;

static PLAIN: Mutex<()> = Mutex::new(());
static SHARED: RwLock<()> = RwLock::new(());
static NEVER: Condvar = Condvar::new();
const HOLD: Duration = Duration::from_millis(20);

#[inline(never)]
fn take_plain() {
    let _guard = PLAIN.lock().unwrap();
    sleep(HOLD);
}

#[inline(never)]
fn take_shared() {
    let _guard = SHARED.write().unwrap();
    sleep(HOLD);
}

#[inline(never)]
fn time_out() {
    let own = Mutex::new(());
    drop(NEVER.wait_timeout(own.lock().unwrap(), HOLD));
}

fn main() {
    for work in [take_plain as fn(), take_shared, time_out] {
        let threads: Vec<_> = (0..4).map(|_| spawn(work)).collect();
        for thread in threads {
            thread.join().unwrap();
        }
    }
}
