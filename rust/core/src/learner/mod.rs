//! The seam between policies and whatever drives them.
//!
//! A simulation, a search and the live agent all speak to a [`Learner`]. Each kind of policy is adapted to it once.

pub(crate) mod argmax;
mod built_in;
pub(crate) mod index;
mod interface;
mod observed;
mod python;
mod rule;
mod scene;

pub use built_in::{BuiltInLearner, BuiltInPolicy};
pub use index::{CompiledIndex, IndexGroup, IndexLearner};
pub use interface::{Learner, Request, RuleState};
pub use python::{Answer, Batch, Callback, PythonLearner, Query};
pub use rule::{CompiledRule, Loan, RuleLearner};
pub use scene::{Latest, RuleStats, Scene};

use crate::policies::Spec;
use std::sync::Arc;

/// A policy of any of the four kinds, before it has played.
pub enum Kind<I, R> {
    BuiltIn(Spec),
    Index(Arc<I>),
    Rule(Arc<R>),
    Python(Box<dyn Callback>),
}
