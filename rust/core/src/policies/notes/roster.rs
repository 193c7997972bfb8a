//! The arms that pass a test, for a policy that picks among them at step after step.
//!
//! The test may depend on one number x that only rises, and an arm that passes must go on passing as it does.

use super::{Change, Notes};
use crate::cpu::{apart, each};
use crate::memory::view::{Arms, View, only};
use crate::random::PolicyRng;
use fearless_simd::{f64x8, mask64x8, prelude::*};

pub struct Roster {
    /// In order.
    arms: Vec<usize>,
    /// The last pick. Any other arm's pull makes the roster blank.
    picked: usize,
    /// No other arm passes while x is below this. −∞ for a blank roster.
    calm: f64,
}

impl Default for Roster {
    fn default() -> Self {
        Roster { arms: Vec::new(), picked: 0, calm: f64::NEG_INFINITY }
    }
}

impl Roster {
    #[inline(always)]
    pub fn is_blank(&self) -> bool {
        self.calm == f64::NEG_INFINITY
    }

    /// Returns how many arms pass. An arm that fails goes on failing while x is below its `entry`.
    #[inline(always)]
    pub fn update<S: Simd>(
        &mut self,
        view: View<S>,
        x: f64,
        test: impl Fn(Arms<S>) -> mask64x8<S> + Copy,
        entry: impl Fn(Arms<S>) -> f64x8<S>,
    ) -> usize {
        let Roster { arms: roll, picked, calm } = self;
        let (earliest, picked) = (each!(move |arms| only(!test(arms), -entry(arms))), *picked);
        if x >= *calm {
            apart!(view.simd, {
                view.list(roll, test);
                *calm = (-view.max(earliest)).max(f64::MIN);
            });
        } else if picked < view.stats.arms() && !test(view.alone(picked)).any_true() {
            apart!(view.simd, {
                if let Ok(place) = roll.binary_search(&picked) {
                    roll.remove(place);
                }
                *calm = calm.min(-earliest(view.alone(picked)).reduce_max()).max(f64::MIN);
            });
        }
        self.picked = usize::MAX;
        self.arms.len()
    }

    /// As of the last `update`.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.arms.len()
    }

    /// One of them, uniformly. There must be one.
    #[inline(always)]
    pub fn pick(&mut self, rng: &mut PolicyRng) -> usize {
        self.picked = self.arms[rng.index(self.arms.len())];
        self.picked
    }
}

impl Notes for Roster {
    #[inline(always)]
    fn note<S: Simd>(&mut self, _: View<S>, Change { arm, .. }: Change) {
        if arm != self.picked {
            self.forget();
        }
    }

    #[inline(always)]
    fn forget(&mut self) {
        self.calm = f64::NEG_INFINITY;
    }
}
