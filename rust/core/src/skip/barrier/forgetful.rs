//! A stretch of rewards for a policy that forgets. No policy affects this code, so it is compiled once.

use super::columns::Columns;
use crate::cpu::{each, vectorized};
use crate::job::Job;
use crate::memory::{Recall, stats::Stats};
use crate::policies::{Change, Fence};
use crate::skip::tape::Tape;
use crate::world::arms::BLOCK;
use fearless_simd::Simd;

pub struct Forgetful {
    pub recall: Recall,
    /// The true pulls and sums. Those of the run are the policy's.
    pub truth: Stats,
    /// What the last stretch did to the policy's statistics.
    pub changes: Vec<Change>,
}

impl Forgetful {
    pub fn new(job: &Job) -> Self {
        Forgetful {
            recall: Recall::new(job.arms, &job.options),
            truth: Stats::new(job.arms),
            changes: Vec::new(),
        }
    }

    /// Pulls an arm whose tape is ready up to `most` times, while all arms stay on their sides of the chosen arm's
    /// fence. Returns the count.
    #[inline(never)]
    pub fn pull<S: Simd>(
        &mut self,
        simd: S,
        tape: &mut Tape,
        fence: Option<(&Fence, usize)>,
        (arm, most): (usize, u64),
    ) -> u64 {
        vectorized!(simd, {
            let (mut count, mut holds) = (0, true);
            tape.finish_block(simd);
            while holds && count < most {
                let position = if count == 0 { tape.pulls as usize % BLOCK } else { tape.ready(simd) };
                let rewards = (arm, tape.rewards((BLOCK - position).min((most - count) as usize)));
                let (taken, is_admitted) = match fence {
                    Some((fence, chosen)) => {
                        let own = fence.side(arm == chosen);
                        let others = each!(|arm, n, mean| fence.side(arm == chosen).admits(n, mean));
                        self.recall.take(simd, rewards, each!(move |n, mean| own.admits(n, mean)), others)
                    }
                    None => self.recall.take(simd, rewards, |_, _| true, |_, _, _| true),
                };
                (tape.pulls, count, holds) = (tape.pulls + taken as u64, count + taken as u64, is_admitted);
            }
            count
        })
    }

    /// Copies the arms that a stretch of `arm` has changed. What has only faded waits for `Columns::show_all`.
    #[inline(never)]
    pub fn show(&mut self, stats: &mut Stats, &(mut columns): &Columns, (arm, tape): (usize, &Tape)) {
        self.truth.set_totals(arm, tape.pulls as i64 as f64, tape.sum());
        self.truth.t = tape.latest + 1;
        self.changes.clear();
        if self.recall.fades() {
            (columns.roots, columns.widths) = (false, false);
        }
        for arm in std::iter::once(arm).chain(self.recall.losers.iter().copied()) {
            self.changes.push(columns.show(stats, arm, self.recall.tally(arm)));
        }
        self.recall.losers.clear();
        stats.t = self.recall.t();
    }
}
