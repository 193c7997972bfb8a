//! What an index function is shown in one run, and what it makes of that.

use super::group::IndexGroup;
use crate::learner::audit::{Audit, Sample};
use crate::learner::scene::{RuleStats, Scene};
use crate::memory::{Aim, Tally};

/// `clock` has the run, the step and t.
#[cold]
pub fn index_scene(clock: [u64; 3], aim: Aim, arms: usize, groups: &[IndexGroup], fades: bool) -> Scene {
    let ([run, step, t], mut stats) = (clock, RuleStats::new(aim, arms));
    stats.latest.t = t as i64;
    for arm in 0..arms {
        let (n, mean) = (groups[arm / 8].n[arm % 8], groups[arm / 8].mean[arm % 8]);
        stats.show(arm, Tally { n, mean, ..Tally::default() }, fades);
        stats.variances.push(groups[arm / 8].variance[arm % 8]);
    }
    Scene { stats, ..Scene::at(run, step) }
}

/// `scored` has the scores in this scene, and `arm` was chosen there, if all arms were eligible.
#[cold]
pub fn keep_sample(audit: &Audit, before: Scene, scored: &[IndexGroup], arm: Option<usize>) {
    let scores: Vec<_> =
        scored.iter().flat_map(|group| group.score).take(before.stats.counts.len()).collect();
    if audit.has_room(false, 4 * scores.len()) {
        audit.findings().samples.push(Sample { before, is_first: false, arm, scores, after: None });
    }
}
