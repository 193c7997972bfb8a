//! Measures one run as it goes.

use super::job::{Job, MEASURES};
use crate::{cpu::vectorized, policies::Reason, stats::Stats};
use fearless_simd::{f64x8, mask64x8, prelude::*};

/// Pulls of one arm in a row, all but the first vouched for by a barrier.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub arm: usize,
    pub count: u64,
    pub reason: Option<Reason>,
}

pub struct Ledger {
    pub curve: Vec<[f64; MEASURES]>,
    pub stretches: Vec<Stretch>,
    pub switches: i64,
    /// The last step on a non-satisficing arm, or 0.
    pub last_miss: u64,
    last_arm: usize,
    /// The next step at which there is more to do than count.
    due: u64,
}

impl Ledger {
    pub fn new(job: &Job) -> Self {
        let curve = Vec::with_capacity(job.checkpoints.len());
        // The first pull is not a switch.
        Ledger { curve, stretches: Vec::new(), switches: -1, last_miss: 0, last_arm: usize::MAX, due: 0 }
    }

    /// `stats` are those from before the stretch.
    #[inline(always)]
    pub fn note<S: Simd>(&mut self, simd: S, job: &Job, stats: &Stats, stretch: Stretch) {
        let Stretch { arm, count, .. } = stretch;
        let end = stats.t - 1 + count;
        self.switches += i64::from(arm != self.last_arm);
        self.last_arm = arm;
        self.last_miss = std::hint::select_unpredictable(job.satisficing[arm], self.last_miss, end);
        if end >= self.due {
            self.write_apart(simd, job, stats, stretch);
        }
    }

    #[inline(never)]
    fn write_apart<S: Simd>(&mut self, simd: S, job: &Job, stats: &Stats, stretch: Stretch) {
        vectorized!(simd, self.write(simd, job, stats, stretch));
    }

    #[inline(always)]
    fn write<S: Simd>(&mut self, simd: S, job: &Job, stats: &Stats, stretch: Stretch) {
        let start = stats.t - 1;
        self.due = u64::MAX;
        for &step in &job.checkpoints[self.curve.len()..] {
            if step > start + stretch.count {
                self.due = step;
                break;
            }
            self.curve.push(measure(simd, job, stats, stretch.arm, step - start));
        }
        if job.keep_stretches {
            self.stretches.push(stretch);
            self.due = 0;
        }
    }
}

/// The measures after `more` pulls of `arm`. They depend on the counts alone, not on how stretches fell.
#[inline(always)]
fn measure<S: Simd>(simd: S, job: &Job, stats: &Stats, arm: usize, more: u64) -> [f64; MEASURES] {
    let [mut regret, mut satisficing, mut lenient] = [f64x8::splat(simd, 0.0); 3];
    for (index, group) in stats.groups().iter().enumerate() {
        let (n, [a, b, c]) = (f64x8::load_array_ref(simd, &group.n), &job.costs[index]);
        let pulled = mask64x8::from_bitmask(simd, u64::from(index == arm / 8) << (arm % 8));
        let n = pulled.select(n + more as i64 as f64, n);
        regret += n * f64x8::load_array_ref(simd, a);
        satisficing += n * f64x8::load_array_ref(simd, b);
        lenient += n * f64x8::load_array_ref(simd, c);
    }
    [add_lanes(regret), add_lanes(satisficing), add_lanes(lenient), f64::from(job.satisficing[arm])]
}

/// In one order on every CPU.
#[inline(always)]
fn add_lanes<S: Simd>(lanes: f64x8<S>) -> f64 {
    let (low, high) = lanes.split();
    let (low, high) = (low + high).split();
    let [a, b] = (low + high).to_array();
    a + b
}
