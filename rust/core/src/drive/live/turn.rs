//! The agent's learner. A user's is lent out for each choice, so that their code runs while the agent is not locked.

use super::state::State;
use crate::learner::{Batch, BuiltInLearner, BuiltInPolicy, CompiledIndex, CompiledRule, IndexLearner};
use crate::learner::{Kind, Learner, PythonLearner, Request, RuleLearner, RuleState};
use crate::table::Entries;
use crate::{Result, cpu::Cpu, memory::Aim, random::PolicyRng};

pub type LiveLearner = Box<dyn Learner<State> + Send>;

/// A compiled rule may go on from a `stored` state.
pub fn live_learner<I: CompiledIndex + 'static, R: CompiledRule + 'static>(
    kind: Kind<I, R>,
    aim: Aim,
    stored: Option<RuleState>,
) -> Result<LiveLearner> {
    let cpu = Cpu::select()?;
    Ok(match kind {
        Kind::BuiltIn(spec) => {
            let policy = BuiltInPolicy::new(&spec, aim, Entries::NONE);
            policy.check_arms_may_leave()?;
            Box::new(BuiltInLearner::new(&policy, cpu, &[aim]))
        }
        Kind::Index(code) => Box::new(IndexLearner::new(&code, cpu, Default::default(), 0..1)),
        Kind::Rule(code) => Box::new(RuleLearner::live(&code, stored)?),
        Kind::Python(callback) => Box::new(PythonLearner::live(Batch::new(callback, cpu, 0..1))),
    })
}

/// One choice, with all that it needs. It must be handed back to [`super::Agent::end_turn`], whatever comes of it.
pub struct Turn {
    pub(super) learner: LiveLearner,
    pub(super) eligible: Vec<usize>,
    pub(super) rng: PolicyRng,
}

impl Turn {
    pub fn choose(&mut self) -> Result<usize> {
        choose(&mut *self.learner, &self.eligible, &mut self.rng)
    }
}

#[inline(always)]
pub(super) fn choose(
    learner: &mut dyn Learner<State>,
    eligible: &[usize],
    rng: &mut PolicyRng,
) -> Result<usize> {
    let mut arms = [0];
    learner.choose(Request { asked: 1, eligible, knowledge: None }, std::slice::from_mut(rng), &mut arms)?;
    Ok(arms[0])
}
