#![no_std]

pub struct Totals(u64);

impl Totals {
    pub fn add_squares(&mut self, values: &[u64]) {
        self.0 += values.iter().filter(|value| **value % 3 != 0).map(|value| value * value).sum::<u64>();
    }
}

#[no_mangle]
pub fn longest_run(values: &[u64]) -> usize {
    values.split(|value| *value == 0).map(|run| run.len()).max().unwrap_or(0)
}
