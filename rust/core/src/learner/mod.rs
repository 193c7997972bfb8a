//! The seam between policies and whatever drives them.
//!
//! A simulation, a search and the live agent all speak to a [`Learner`]. Each kind of policy is adapted to it once.

pub(crate) mod argmax;
mod audit;
mod built_in;
mod heap;
mod history;
pub(crate) mod index;
mod interface;
mod observed;
mod python;
mod rule;
mod scene;

pub use audit::{Audit, AuditSchedule, Sample};
pub use built_in::{BuiltInLearner, BuiltInPolicy};
pub use heap::{EntryLayout, Heap};
pub use history::History;
pub use index::{CompiledIndex, IndexGroup, IndexLearner};
pub use interface::{Learner, Moment, Reads, Request, RuleState};
pub use python::{Answer, Batch, Callback, PythonLearner, Query};
pub use rule::{Chooser, CompiledRule, Loan, Pausable, RuleFacts, RuleLearner, play_audited};
pub use scene::{Draw, Flags, Latest, Pull, RuleStats, Scene};

use crate::policies::Spec;
use std::sync::Arc;

/// A policy of any of the four kinds, before it has played.
pub enum Kind<I, R> {
    BuiltIn(Spec),
    Index(Arc<I>),
    Rule(Arc<R>),
    Python(Box<dyn Callback>),
}
