//! Thinning one choice at a time, with all that it knows of the draws. It has no twin, so the tests examine this.

use super::{built_in::PolicyLeaper, leaper::Leaper};
use crate::memory::stats::{ArmStats, Stats};
use crate::memory::{Aim, Opener, view::View};
use crate::policies::{Build, Maker, Notes, Spec, Visitor};
use crate::{Result, random::PolicyRng, table::Entries};
use fearless_simd::Fallback;

/// An arm's count, sum and mean, and the step of its first pull or 0.
pub type Record = (f64, f64, f64, u64);

/// The chosen arm, how many more steps it is vouched for, and the range of each arm's draw if the choice was thinned.
pub type Choice = (usize, u64, Vec<[f64; 2]>);

/// It is given t and the arms' records.
pub type Probe = Box<dyn FnMut(u64, &[Record]) -> Result<Choice> + Send + Sync>;

/// It has the draws of this run in the leap engine. `None` if the policy is not thinned.
pub fn probe(spec: &Spec, aim: Aim, seed: u64, run: u64) -> Option<Probe> {
    spec.build(Entries::NONE, Start { aim, arms: spec.arms, rng: PolicyRng::new(seed, run) })
}

struct Start {
    aim: Aim,
    arms: usize,
    rng: PolicyRng,
}

impl Visitor for Start {
    type Output = Option<Probe>;

    fn visit<P: Build>(self, maker: Maker<P>) -> Option<Probe> {
        if !P::SAMPLES {
            return None;
        }
        let (Start { aim, arms, mut rng }, simd) = (self, Fallback::new());
        let (mut leaper, mut stats) = (PolicyLeaper::new(maker.make(aim)), Stats::new(arms));
        let (mut opener, width) = (Opener::new(leaper.opening(), arms), leaper.policy.width());
        Some(Box::new(move |t, records| {
            crate::require(records.len() == arms, "wrong shape")?;
            if let Some(arm) = opener.next(&mut rng) {
                return Ok((arm, 0, Vec::new()));
            }
            for (arm, &(n, sum, mean, arrival)) in records.iter().enumerate() {
                stats.set(arm, ArmStats { n, sum, mean, root: n.sqrt(), width: width.of(n) });
                stats.set_arrival(arm, arrival);
            }
            stats.t = t;
            leaper.policy.notes().forget();
            leaper.thinning.draws.clear();
            let view = View { simd, stats: &stats };
            let (arm, thinning) = (leaper.choose(view, &mut rng)?, &leaper.thinning);
            let mut ranges: Vec<_> =
                thinning.tails.iter().map(|tail| [tail.bar, -tail.side * f64::INFINITY]).collect();
            for &(arm, draw) in thinning.draws.iter().filter(|_| thinning.has_bar()) {
                ranges[arm] = [draw; 2];
            }
            Ok((arm, thinning.line(&stats, arm).map_or(0, |line| line.steps), ranges))
        }))
    }
}
