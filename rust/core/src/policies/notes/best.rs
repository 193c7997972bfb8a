//! The best mean. All arms are asked only when the leader falls to a bound on the others.

use super::{Change, Notes};
use crate::cpu::{apart, each};
use crate::memory::view::{Podium, View};
use crate::random::PolicyRng;
use fearless_simd::Simd;

/// Its `top` is the mean of its `arm`, and no other arm's is above its `rival`.
pub struct Best(Podium);

impl Default for Best {
    fn default() -> Self {
        Best(Podium { arm: 0, top: 0.0, rival: f64::INFINITY })
    }
}

impl Best {
    /// The podium of the means, with a `rival` that may be too high as long as it is below `top`.
    #[inline(always)]
    pub fn update<S: Simd>(&mut self, view: View<S>) -> Podium {
        if self.0.top <= self.0.rival {
            self.0 = apart!(view.simd, view.podium(each!(|arms| arms.mean)));
        }
        self.0
    }

    /// As of the last `update`.
    #[inline(always)]
    pub fn podium(&self) -> Podium {
        self.0
    }

    /// Exact ties are broken uniformly.
    #[inline(always)]
    pub fn argmax<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        view.winner(rng, self.update(view), each!(|arms| arms.mean))
    }
}

impl Notes for Best {
    #[inline(always)]
    fn note<S: Simd>(&mut self, _: View<S>, Change { arm, is: mean, .. }: Change) {
        self.0 =
            if arm == self.0.arm { Podium { top: mean, ..self.0 } } else { self.0.challenged(arm, mean) };
    }

    fn forget(&mut self) {
        *self = Best::default();
    }

    fn fade(&mut self) {}
}
