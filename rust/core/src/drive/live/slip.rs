//! Whether an arm has begun to miss more often than its record says. This is Page's cumulative sum test.

use super::record::Record;
use serde::{Deserialize, Serialize};

/// The test is for odds of a miss that have tripled. This is the logarithm of that.
const TRIPLED: f64 = 1.0986122886681098;
/// The log-likelihood ratio that it takes.
const PROOF: f64 = 6.0;

/// The evidence so far, and the most calls that were in flight while it was gathered.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Slip(f64, u64);

impl Slip {
    /// Takes in the part of a reply that is a `miss`, and returns whether the arm has slipped. `usual` is its miss rate.
    #[inline]
    pub fn hear(&mut self, miss: f64, usual: f64, load: u64) -> bool {
        if miss == 0.0 && self.0 == 0.0 {
            return false;
        }
        let allowance = libm::log(1.0 + 2.0 * usual);
        let (evidence, load) = (self.0 + miss * TRIPLED - allowance, self.1.max(load));
        // Quick failures overtake the other calls in flight, so those are taken for hits.
        let has_slipped = evidence > PROOF + load as f64 * allowance;
        *self = if has_slipped || evidence <= 0.0 { Slip::default() } else { Slip(evidence, load) };
        has_slipped
    }

    pub fn is_valid(&self) -> bool {
        (0.0..1e15).contains(&self.0) && self.1 < 1 << 62
    }
}

/// What an arm's record is worth after a slip. The others may have changed too, and so deserve another look.
pub fn kept_after_a_slip(record: &Record, has_slipped: bool) -> f64 {
    if has_slipped { (30.0 / record.n).min(1.0) } else { 0.1 }
}
