//! The machine code of a user's rule, which the bindings hold.

use crate::learner::{audit::Audit, heap::Heap, interface::Moment, interface::Reads, scene::RuleStats};
use crate::{random::PolicyRng, world::rewards::Rewards};
use std::sync::atomic::AtomicBool;

/// What the core must know of a rule to play it.
pub struct RuleFacts {
    /// How many times each arm is played before the first choice.
    pub opening: u64,
    /// Its fields at the start of a run, and how many arms they are made for.
    pub first: Heap,
    pub arms: usize,
    /// For each `per_arm` list, the word that has its handle.
    pub rows: Vec<usize>,
    pub reads: Reads,
    /// Whether it may keep its own totals from `last_reward`. That is then withheld unless it is the only reward since
    /// its last choice, so that the rule fails and does not miscount.
    pub keeps_books: bool,
}

pub trait CompiledRule: Send + Sync {
    fn facts(&self) -> &RuleFacts;

    fn audit(&self) -> &Audit;

    /// Does `work`, during which a choice that takes long gives up once `stop` is set.
    fn under<T>(&self, stop: &AtomicBool, work: impl FnOnce() -> T) -> T;

    /// Whether that flag has been set. A driver cannot tell how long a choice takes, so this is asked after each.
    fn is_stopped(&self) -> bool;

    /// Chooses, and plays by itself for as long as the `loan` allows and it takes no unseen branch. Returns the choice that
    /// it did not play. If the rule fails that is negative, and tells the compiler why.
    fn choose(&self, stats: &mut RuleStats, heap: &mut Heap, rng: &mut PolicyRng, loan: &mut Loan) -> i64;

    /// Appends the numbers in the fields that come back with a result.
    fn report(&self, stats: &mut RuleStats, heap: &mut Heap, moment: Moment, numbers: &mut Vec<f64>);
}

/// The rewards that a rule may take into its statistics by itself. By default there are none.
#[derive(Default)]
pub struct Loan<'a> {
    /// How many steps it may play.
    pub room: u64,
    /// One for each arm. Only the rewards that they have lent may be taken.
    pub sources: &'a [Rewards],
    /// The rule sets this to how many of its steps changed the arm.
    pub switches: i64,
    /// Each arm's last step that the rule played by itself, or 0.
    pub latest: &'a mut [u64],
}
