//! The machine code of a user's rule, which the bindings hold.

use crate::learner::scene::RuleStats;
use crate::{random::PolicyRng, world::rewards::Rewards};
use std::sync::atomic::AtomicBool;

pub trait CompiledRule: Send + Sync {
    /// How many times each arm is played before the first choice.
    fn opening(&self) -> u64;

    /// The rule's fields at the start of a run, as words, and how many arms they are laid out for.
    fn first_state(&self) -> (&[u64], usize);

    /// For each `per_arm` list, the word that says where in the state its entries start. The next word is their count.
    fn rows(&self) -> &[usize];

    /// How many words at the start of the state come back with the outcome.
    fn reported(&self) -> usize;

    /// Does `work`, during which a choice that takes long gives up once `stop` is set.
    fn under<T>(&self, stop: &AtomicBool, work: impl FnOnce() -> T) -> T;

    /// Whether that has been set. A driver cannot tell how long a choice takes, so this is asked after each.
    fn is_stopped(&self) -> bool;

    /// Chooses, and plays by itself for as long as the `loan` allows. Returns the choice that it could not play, which is
    /// no arm's number if the rule fails.
    fn choose(&self, stats: &mut RuleStats, state: &mut [u64], rng: &mut PolicyRng, loan: &mut Loan) -> i64;

    /// Ends a run: frees the lists in the state, and leaves what is reported of them.
    fn finish(&self, stats: &mut RuleStats, state: &mut [u64]);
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
