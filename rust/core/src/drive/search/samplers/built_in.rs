//! A built-in policy as a sampler. As under the live agent, it is shown only the arms that it may choose.

use super::borrowed::Seat;
use crate::Result;
use crate::memory::stats::{ArmStats, Stats};
use crate::memory::{Knowledge, News, Tally};
use crate::policies::{Brain, Brains, Change, Spec};
use crate::{drive::search::Search, job::Job, lazy_table::LazyTable};

/// What all runs share.
pub struct Kind {
    brains: Brains,
    /// The policy's function of n, unless the counts fade or the noise changes.
    widths: Option<LazyTable>,
}

impl Kind {
    pub fn new(job: &Job, spec: &Spec) -> Result<Self> {
        let brains = Brains::new(spec, job.options.noise, job.table_entries())?;
        let width = brains.make(job.aim(0), job.options.noise).width;
        let is_whole = job.options.half_life.is_none() && !job.options.estimate_noise;
        Ok(Kind { brains, widths: is_whole.then(|| LazyTable::new(job.horizon(), move |n| width.of(n))) })
    }

    pub fn seat(&self, search: &Search) -> BuiltIn<'_> {
        let (level, noise) = (search.setup.job.aim(search.run), search.setup.job.options.noise);
        BuiltIn {
            kind: self,
            level,
            brain: self.brains.make(level, noise),
            stats: Stats::default(),
            place: 0,
        }
    }
}

pub struct BuiltIn<'a> {
    kind: &'a Kind,
    level: f64,
    brain: Brain,
    stats: Stats,
    /// Of the last choice.
    place: usize,
}

impl BuiltIn<'_> {
    #[inline(always)]
    fn show(&mut self, place: usize, Tally { n, sum, mean, .. }: Tally) {
        let width = match &self.kind.widths {
            Some(widths) => widths.at(n as i64 as u64),
            None => self.brain.width.of(n),
        };
        self.stats.set(place, ArmStats { n, sum, mean, root: n.sqrt(), width });
    }
}

impl Seat for BuiltIn<'_> {
    fn choose(&mut self, search: &mut Search, knowledge: &Knowledge) -> Result<usize> {
        let (job, mut change) = (&search.setup.job, None);
        if knowledge.news == News::One && job.options.is_steady() {
            let (was, tally) = (self.stats.get(self.place).mean, knowledge.tally(0, knowledge.last[0].0));
            self.show(self.place, tally);
            change = Some(Change { arm: self.place, was, is: tally.mean });
        } else {
            // With fewer arms it is another problem, which the policy starts on afresh.
            if self.brain.noise != knowledge.noise[0] || self.stats.arms() != search.in_play.len() {
                self.brain = self.kind.brains.make(self.level, knowledge.noise[0]);
                self.stats.reset(search.in_play.len());
                self.stats.set_prices(
                    search.in_play.iter().filter_map(|&arm| job.world.prices().get(arm).copied()),
                );
            }
            for (place, &arm) in search.in_play.iter().enumerate() {
                self.show(place, knowledge.tally(0, arm));
                if self.brain.arrivals {
                    self.stats.set_arrival(place, arm as u64);
                }
            }
        }
        self.stats.t = knowledge.t;
        self.place = self.brain.decide(job.cpu, &self.stats, change, &mut search.rng);
        Ok(search.in_play[self.place])
    }
}
