//! A function of a count (t or n), with its first values looked up.

use crate::cpu::{Cpu, on_cpu};
use std::sync::Arc;

/// The most entries in a table: 1 MB, whatever the horizon.
pub const TABLE_CAP: usize = 1 << 17;

/// How many values to tabulate, and the instructions to work them out with.
#[derive(Clone, Copy)]
pub struct Entries {
    pub count: usize,
    pub cpu: Cpu,
}

impl Entries {
    pub const NONE: Self = Entries { count: 0, cpu: Cpu::PORTABLE };
}

#[derive(Clone)]
pub struct Table {
    values: Arc<[f64]>,
    formula: Arc<dyn Fn(f64) -> f64 + Send + Sync>,
}

impl Table {
    pub fn new(entries: Entries, formula: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        let mut values: Arc<[f64]> = std::iter::repeat_n(0.0, entries.count.min(TABLE_CAP)).collect();
        // The compiler works out a formula without branches in vectors, given a count of 32 bits.
        if let Some(values) = Arc::get_mut(&mut values) {
            on_cpu!(entries.cpu, _simd => for (count, value) in (0i32..).zip(values) {
                *value = formula(count.into());
            });
        }
        Table { values, formula: Arc::new(formula) }
    }

    #[inline(always)]
    pub fn at(&self, count: u64) -> f64 {
        match self.values.get(count as usize) {
            Some(&value) => value,
            None => self.compute(count as f64),
        }
    }

    /// Those that are looked up.
    #[inline(always)]
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    #[cold]
    fn compute(&self, count: f64) -> f64 {
        (self.formula)(count)
    }
}
