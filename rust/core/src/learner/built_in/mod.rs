//! A built-in policy as a learner.
//!
//! A policy that has a `sure` rule is asked about all runs at once. Where it is not sure, or has no such rule, it is
//! shown one run's eligible arms.

mod hearing;
mod instances;
mod policy;
mod shown;

pub use policy::BuiltInPolicy;

use super::interface::{Learner, Request};
use crate::memory::{Aim, Knowledge, LANES, Memory, Needs, News, Opening, PolicyOptions, stats::Stats};
use crate::policies::Change;
use crate::{Result, cpu::Cpu, random::PolicyRng};
use hearing::Hearing;
use instances::{Asking, Choosing, Instances};
use shown::{Shown, Unnoted};
use std::sync::Arc;

/// A doubt costs a copy of all arms. Once the doubts are this many ahead of one in three choices, `sure` is left alone
/// for `REST` steps.
const PATIENCE: u64 = 500;
const REST: u64 = 1024;

pub struct BuiltInLearner {
    policy: Arc<BuiltInPolicy>,
    cpu: Cpu,
    instances: Box<dyn Instances>,
    hearing: Option<Hearing>,
    runs: Vec<Shown>,
    /// As bits: all lanes, and those that were brought up to date for the last choice.
    lanes: u64,
    current: u64,
    /// Whether the policy's table gives the widths in all lanes.
    is_tabled: bool,
    /// The step from which `sure` is tried, and how far its doubts are ahead.
    tried_from: u64,
    doubts: u64,
}

impl BuiltInLearner {
    /// `aims` has one for each run.
    pub fn new(policy: &Arc<BuiltInPolicy>, cpu: Cpu, aims: &[Aim]) -> Self {
        let show = |&aim| Shown {
            stats: Stats::default(),
            unnoted: Unnoted::Anything,
            aim,
            width: policy.width,
            has_arrivals: false,
        };
        BuiltInLearner {
            policy: policy.clone(),
            cpu,
            instances: (policy.start)(aims),
            hearing: policy.hearing.clone(),
            runs: aims.iter().map(show).collect(),
            lanes: (1 << aims.len()) - 1,
            current: 0,
            // A policy that is not live may have a function of n that only its table knows.
            is_tabled: !policy.live || !policy.table.values().is_empty(),
            tried_from: u64::MAX,
            doubts: 0,
        }
    }

    /// Lets it use `sure`, for a driver that keeps all arms eligible.
    pub fn abreast(mut self, options: &PolicyOptions, arms: usize) -> Self {
        if self.policy.is_abreast(options, arms, self.runs.len()) {
            self.tried_from = 0;
        }
        self
    }

    /// Sets the arms that the policy is sure of, and returns the lanes that are left.
    #[inline(always)]
    fn choose_if_sure(
        &mut self,
        knowledge: &Knowledge,
        request: Request,
        rngs: &mut [PolicyRng],
        arms: &mut [usize],
    ) -> u64 {
        let (cpu, asked) = (self.cpu, request.asked);
        let sure = match arms.first_chunk_mut().filter(|_| request.asked == self.lanes) {
            Some(arms) => self.instances.sure(&mut Asking { cpu, knowledge, asked, rngs, arms }),
            None => {
                let mut all = [0; LANES];
                let sure = self.instances.sure(&mut Asking { cpu, knowledge, asked, rngs, arms: &mut all });
                (0..LANES)
                    .zip(arms)
                    .filter(|(lane, _)| request.asks(*lane))
                    .for_each(|(lane, arm)| *arm = all[lane]);
                sure
            }
        };
        let left = request.asked & !sure;
        self.doubts = self.doubts.saturating_sub(self.runs.len() as u64);
        // Statistics that are new at every step are copied during a rest too.
        if left != 0 && !knowledge.shows_survival() {
            self.doubts += 3 * u64::from(left.count_ones());
            if self.doubts > PATIENCE {
                (self.tried_from, self.doubts) = (knowledge.pulls + REST, PATIENCE / 2);
            }
        }
        left
    }

    /// Copies all eligible arms in these `lanes`. In the `current` ones, only a reward has faded the counts.
    #[inline(never)]
    fn copy_all(&mut self, memory: &impl Memory, request: Request, lanes: u64, current: u64) {
        let (policy, eligible) = (&*self.policy, request.eligible);
        for (lane, run) in (0..LANES).zip(&mut self.runs).filter(|(lane, _)| lanes >> lane & 1 == 1) {
            let gainer = memory.changed(lane).0;
            match request.place_of(gainer).filter(|_| current >> lane & 1 == 1) {
                Some(arm) => {
                    let (was, is) = (run.stats.get(arm).mean, memory.tally(lane, gainer).mean);
                    run.unnoted = Unnoted::Fading(Change { arm, was, is });
                }
                None => {
                    run.unnoted = Unnoted::Anything;
                    if run.aim != memory.aim(lane) {
                        run.aim = memory.aim(lane);
                        run.width = self.instances.rebuild(lane, run.aim);
                        self.is_tabled &= run.width == policy.width;
                    }
                    if run.stats.arms() != eligible.len() {
                        run.stats.reset(eligible.len());
                    }
                }
            }
            (run.stats.t, run.stats.unseen) = (memory.t(), memory.unseen());
            memory.copy(lane, eligible, run.stats.groups_mut());
        }
        if policy.roots | policy.widths {
            let table = (self.is_tabled && !memory.fades()).then_some(&policy.table);
            shown::fill_functions_of_n(self.cpu, &mut self.runs, lanes, (policy.roots, policy.widths), table);
        }
    }

    /// The lanes that are `behind` have missed only the latest news.
    #[inline(always)]
    fn copy_extras(&mut self, memory: &impl Memory, request: Request, lanes: u64, behind: u64) {
        let needs = &self.policy.needs;
        if needs.traffic | needs.arrivals | needs.overall | needs.variances {
            for (lane, run) in self.runs.iter_mut().enumerate().filter(|(lane, _)| lanes >> lane & 1 == 1) {
                run.copy_extras(memory, lane, request, needs, behind >> lane & 1 == 1);
            }
        }
    }
}

impl<M: Memory> Learner<M> for BuiltInLearner {
    fn opening(&self) -> Opening {
        self.policy.opening
    }

    fn needs(&self) -> Needs {
        Needs { widths: self.policy.sure.clone().filter(|_| self.tried_from == 0), ..self.policy.needs }
    }

    #[inline(always)]
    fn observe(&mut self, pulls: &[(usize, f64)]) {
        if let Some(hearing) = &mut self.hearing {
            hearing.observe(&mut *self.instances, pulls);
        }
    }

    /// A memory that is lent to `choose` is read there, and only as far as need be.
    #[inline(always)]
    fn prepare(&mut self, memory: &M, request: Request) {
        if request.knowledge.is_some() {
            return;
        }
        // Under a half-life every count has changed, and eight roots at once are quicker.
        match &mut self.runs[..] {
            [run]
                if !memory.fades()
                    && run.aim == memory.aim(0)
                    && run.stats.arms() == request.eligible.len() =>
            {
                (run.stats.t, run.unnoted) = (memory.t(), Unnoted::Anything);
                run.copy_sparingly(memory, 0, request.eligible, (self.policy.roots, self.policy.widths));
            }
            _ => self.copy_all(memory, request, self.lanes, 0),
        }
        self.copy_extras(memory, request, self.lanes, 0);
        if self.policy.hears {
            hearing::retell(&mut *self.instances, memory, request);
        }
    }

    #[inline(always)]
    fn choose(&mut self, request: Request, rngs: &mut [PolicyRng], arms: &mut [usize]) -> Result<()> {
        let (mut lanes, mut behind) = (self.lanes, 0);
        if let Some(knowledge) = request.knowledge {
            if knowledge.pulls >= self.tried_from {
                lanes = self.choose_if_sure(knowledge, request, rngs, arms);
            }
            let current =
                std::mem::replace(&mut self.current, lanes) * u64::from(knowledge.news != News::Much);
            if lanes == 0 {
                return Ok(());
            }
            behind = if knowledge.fades() && knowledge.news == News::One { 0 } else { lanes & current };
            if lanes != behind {
                self.hearing.iter_mut().for_each(|hearing| hearing.narrow(&mut *self.instances, request));
                self.copy_all(knowledge, request, lanes ^ behind, current);
            }
            self.copy_extras(knowledge, request, lanes, behind);
        }
        let (cpu, table, runs) = (self.cpu, self.is_tabled.then_some(&self.policy.table), &mut self.runs[..]);
        self.instances.choose(&mut Choosing { cpu, lanes, behind, table, request, runs, rngs, arms });
        Ok(())
    }
}
