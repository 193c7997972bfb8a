//! The live agent: the simulator's policies on real traffic, where replies are late or never come.
//!
//! It has no clock. A caller passes the time, which matters only if there is a deadline.

mod calls;
mod choice;
mod doubt;
mod failure_runs;
mod fleet;
mod health;
mod journal;
mod learning;
mod limit;
mod memory;
mod outage;
mod record;
mod report;
mod room;
mod slip;
mod state;
mod totals;
mod turn;

pub use calls::{MOST_CALLS, Ticket};
pub use doubt::Timing;
pub use journal::JournalEntry;
pub use report::{MOST_REPORTS, Outbox, Report};
pub use state::State;
pub use turn::{LiveLearner, Turn, live_learner};

use crate::learner::{CompiledIndex, CompiledRule, Kind, Request, RuleState};
use crate::memory::Memory;
use crate::target::{Scoring, sign};
use crate::{Error, Result, random::PolicyRng, require};
use calls::{Call, Calls, NEARLY_DUE, ReplyOutcome, Sent};
use choice::{Choice, Selector};
use doubt::Doubt;
use learning::{Aspiration, Reply};
use limit::{Limit, Time, TimeTarget};
use report::{Counted, Evidence, Fleet, Source};
use std::ops::ControlFlow;

/// After this many deadlines, an overdue call is taken to have been dropped.
const LONG_OVERDUE: f64 = 10.0;

/// What the agent needs of its target, which is stored elsewhere.
#[derive(Clone, Copy)]
pub struct LiveTarget {
    /// The level that the policy aims at, in the user's units.
    pub level: f64,
    pub scoring: Scoring,
    /// What a failed call is worth, in the core's units, if that is known.
    pub failure: Option<f64>,
}

/// How a routed call ends.
#[derive(Clone, Copy)]
pub enum CallOutcome {
    /// The reward is in the user's units.
    Reward(f64),
    Failure,
    /// It was sent, and nobody waits for it any more. Near the deadline, that is a failure.
    Cancelled,
    /// It says nothing of the arm.
    Withdrawn,
}

/// A call that has been given its arm. Only a routed one needs its ticket.
pub struct Dispatch {
    pub arm: usize,
    pub ticket: Ticket,
}

pub struct Agent {
    state: State,
    selector: Selector,
    /// There is none while it is lent out, and the rewards that it misses wait for it.
    learner: Option<LiveLearner>,
    missed: Vec<(usize, f64)>,
    calls: Calls,
    /// The calls that have failed at their deadline, and have no outcome yet. Only a policy with limits keeps them.
    overdue: Calls,
    /// What the limits go by.
    time_target: TimeTarget,
    target: LiveTarget,
    /// There is one while it shares its record.
    fleet: Option<Fleet>,
    /// There is one while anybody listens, who must empty it after each operation.
    pub journal: Option<Vec<JournalEntry>>,
}

impl Agent {
    /// A compiled rule may go on from a `stored` state.
    pub fn new<I: CompiledIndex + 'static, R: CompiledRule + 'static>(
        (kind, stored): (Kind<I, R>, Option<RuleState>),
        target: LiveTarget,
        mut state: State,
    ) -> Result<Self> {
        state.check()?;
        require(target.failure.is_none_or(|reward| state.accepts(reward)), "a failure is out of range")?;
        require(
            target.failure.is_some() || state.settings.deadline.is_none(),
            "a deadline needs failure_as",
        )?;
        state.level = sign(target.scoring.lower_wins()) * target.level;
        let learner = turn::live_learner(kind, state.aim(0), stored)?;
        let needs = learner.needs();
        let aspiration = Aspiration::new(target.level, target.scoring, needs.forgets, needs.overall);
        let selector = Selector::new(learner.opening(), needs.limits, aspiration);
        state.limits.resize(if needs.limits { state.arms.len() } else { 0 }, Limit::default());
        let time_target = choose_time_target(target.scoring, aspiration, state.settings.deadline);
        let (missed, calls, overdue, fleet, journal) = Default::default();
        let mut agent = Agent {
            selector,
            learner: None,
            missed,
            state,
            calls,
            overdue,
            time_target,
            target,
            fleet,
            journal,
        };
        agent.replace_learner(learner);
        Ok(agent)
    }

    /// Another learner for the same policy. Make it with [`live_learner`], and drop the old one outside any lock.
    pub fn replace_learner(&mut self, mut learner: LiveLearner) -> Option<LiveLearner> {
        self.missed.clear();
        self.state.latest_rewards().into_iter().for_each(|pull| learner.observe(&[pull]));
        // These rewards are no news: they were shown before, or come from a log.
        learner.news().into_iter().for_each(Vec::clear);
        self.learner.replace(learner)
    }

    /// It is an error while the learner is lent out.
    pub fn learner(&mut self) -> Result<&mut LiveLearner> {
        self.learner.as_mut().ok_or_else(busy)
    }

    /// The core's reward for a value in the user's units, if the policy can take it.
    #[inline]
    pub fn reward(&self, value: f64) -> Option<f64> {
        Some(self.target.scoring.reward(value))
            .filter(|&reward| !value.is_nan() && self.state.accepts(reward))
    }

    /// True stands for a success, so it must score better than False, and a level of 95 was surely meant as a share.
    pub fn takes_flags(&self) -> bool {
        let (scoring, aim) = (self.target.scoring, self.selector.aspiration);
        scoring.reward(1.0) > scoring.reward(0.0) && !(aim.is_mean && aim.level > 1.0)
    }

    /// The first reward that is not refused ends the doubt, unless it is 0, which is the same in any unit.
    #[inline]
    pub fn settle_doubt(&mut self, value: f64, timing: Timing) -> Result<()> {
        if let Some(doubt) = self.state.settings.doubt.filter(|_| value > 0.0) {
            let within = self.target.scoring.within.map(|within| ("within", within));
            doubt.check(value, timing, within.unwrap_or(("level", self.selector.aspiration.level)))?;
            if self.reward(value).is_some() {
                self.state.settings.doubt = None;
            }
        }
        Ok(())
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// No other agent could hear how the routed calls end, so they are left out.
    pub fn to_stored(&self) -> State {
        let mut state = self.state.clone();
        self.calls.iter().for_each(|call| state.drop_call(call));
        state.arms.iter_mut().for_each(|record| (record.overdue, record.elsewhere) = (0, 0));
        state
    }

    /// Changes the level, and keeps all that was learnt.
    pub fn set_level(&mut self, level: f64) {
        if self.target.scoring.within.is_none() && level != self.selector.aspiration.level {
            // The new level may be in other units than the old one.
            self.state.settings.doubt.take_if(|doubt| matches!(doubt, Doubt::Units(_)));
        }
        let Aspiration { forgets, is_mean, sign, .. } = self.selector.aspiration;
        self.selector.aspiration = Aspiration::new(level, self.target.scoring, forgets, is_mean);
        self.state.level = sign * level;
        self.time_target =
            choose_time_target(self.target.scoring, self.selector.aspiration, self.state.settings.deadline);
    }

    pub fn set_prices(&mut self, prices: Vec<f64>) -> Result<()> {
        require(prices.is_empty() || prices.len() == self.state.arms.len(), "each arm needs a price")?;
        self.state.prices = prices;
        Ok(())
    }

    pub fn add_arm(&mut self, price: Option<f64>) -> Result<()> {
        self.state.add_arm(price)
    }

    pub fn remove_arm(&mut self, arm: usize) -> Result<()> {
        self.learner()?.retire(arm);
        self.state.remove_arm(arm);
        self.calls.remove_arm(arm);
        self.overdue.remove_arm(arm);
        self.fleet.iter_mut().for_each(|fleet| fleet.remove_arm(arm));
        Ok(())
    }

    pub fn reseed(&mut self, seed: u64) {
        (self.state.rng, self.state.settings.seeded) = (PolicyRng::new(seed, 0), true);
    }

    /// Call it in the child. The calls in flight are the parent's, and a seed that nobody chose need not be shared.
    pub fn after_fork(&mut self, seed: u64) {
        (self.state, self.calls, self.overdue) = (self.to_stored(), Calls::default(), Calls::default());
        if !self.state.settings.seeded {
            self.state.rng = PolicyRng::new(seed, 0);
        }
    }

    /// Chooses an arm, with a built-in policy. `available` has an entry for each arm.
    ///
    /// A call that `is_routed` is known by its ticket, and fails by itself at the deadline. Any other stays pending until
    /// it is answered or withdrawn.
    pub fn send(&mut self, available: Option<&[bool]>, now: f64, is_routed: bool) -> Result<Dispatch> {
        let choice = match self.narrow(available, now, is_routed)? {
            Some(choice) => choice,
            None => {
                let learner = self.learner.as_mut().ok_or_else(busy)?;
                Choice::Usual(turn::choose(&mut **learner, &self.selector.eligible, &mut self.state.rng)?)
            }
        };
        Ok(self.dispatch(choice, now, is_routed))
    }

    /// The first half of `send` for a user's policy, which must take the turn if it gets one. Until that ends, the agent
    /// takes replies, but makes no other choice and keeps its arms.
    pub fn begin_turn(
        &mut self,
        available: Option<&[bool]>,
        now: f64,
        is_routed: bool,
    ) -> Result<ControlFlow<Dispatch, Turn>> {
        Ok(match self.narrow(available, now, is_routed)? {
            Some(choice) => ControlFlow::Break(self.dispatch(choice, now, is_routed)),
            None => {
                let (eligible, rng) = (std::mem::take(&mut self.selector.eligible), self.state.rng.clone());
                ControlFlow::Continue(Turn { learner: self.learner.take().ok_or_else(busy)?, eligible, rng })
            }
        })
    }

    /// The policy's draws stay spent even if it failed, so that it need not fail in the same way again. Returns any learner
    /// that has taken its place meanwhile, as one does after a fork.
    pub fn end_turn(&mut self, Turn { mut learner, eligible, rng }: Turn) -> Option<LiveLearner> {
        self.missed.drain(..).for_each(|pull| learner.observe(&[pull]));
        (self.selector.eligible, self.state.rng) = (eligible, rng);
        self.learner.replace(learner)
    }

    /// A turn that gave no arm still counts. Else no probe would fall due, and a policy that fails without some arm would
    /// never get that arm back.
    pub fn pass(&mut self) {
        self.state.selections += 1;
    }

    /// The second half of `send`, with the arm that the turn gave.
    pub fn send_to(&mut self, arm: usize, now: f64, is_routed: bool) -> Dispatch {
        self.dispatch(Choice::Usual(arm), now, is_routed)
    }

    /// Gives the choice if it is not the policy's to make, and else prepares the learner.
    #[inline(always)]
    fn narrow(&mut self, available: Option<&[bool]>, now: f64, is_routed: bool) -> Result<Option<Choice>> {
        if is_routed {
            self.failure()?;
        }
        self.expire(now);
        let learner = self.learner.as_mut().ok_or_else(busy)?;
        let forced = self.selector.narrow(
            &mut self.state,
            available,
            now,
            is_routed || self.time_target.is_reported,
        )?;
        if forced.is_none() {
            learner.prepare(
                &self.state,
                Request { asked: 1, eligible: &self.selector.eligible, knowledge: None },
            );
        }
        Ok(forced)
    }

    #[inline(always)]
    fn dispatch(&mut self, choice: Choice, now: f64, is_routed: bool) -> Dispatch {
        let (Choice::Usual(arm) | Choice::Probe(arm) | Choice::ProbeOfOutage(arm)) = choice;
        self.state.note_selection(arm, is_routed);
        let (health, ticket) = (&mut self.state.health[arm], Ticket(self.state.selections));
        let number = if is_routed { health.number_a_call() } else { 0 };
        let is_probe = !matches!(choice, Choice::Usual(_));
        health.probes += u64::from(is_probe);
        if let Some(fleet) = &mut self.fleet {
            let reports = [is_routed.then_some(Report::Sent(number)), is_probe.then_some(Report::Probe)];
            reports.into_iter().flatten().for_each(|report| fleet.outbox.add(arm, report));
        }
        if let (Choice::ProbeOfOutage(_), Some(outage)) = (choice, &mut health.outage) {
            outage.probe(
                if is_routed { Sent::As(number) } else { Sent::Unknown },
                self.state.selections,
                now,
            );
        }
        let call = Call { arm, number, started: now, met: self.state.arms[arm].busy() };
        if is_routed && let Some(oldest) = self.calls.add(ticket, call) {
            self.end(oldest, CallOutcome::Cancelled, now);
        }
        Dispatch { arm, ticket }
    }

    /// Fails the calls that are older than the deadline.
    pub fn expire(&mut self, now: f64) {
        let Some(deadline) = self.state.settings.deadline else { return };
        while let Some((ticket, call)) = self.calls.take_oldest_if(|call| now - call.started > deadline) {
            self.end(call, CallOutcome::Cancelled, now);
            if self.selector.limits {
                self.state.arms[call.arm].overdue += 1;
                if let Some(oldest) = self.overdue.add(ticket, call) {
                    self.state.arms[oldest.arm].overdue -= 1;
                }
            }
        }
        while let Some((_, call)) =
            self.overdue.take_oldest_if(|call| now - call.started > LONG_OVERDUE * deadline)
        {
            self.state.arms[call.arm].overdue -= 1;
        }
    }

    /// Nothing is learnt if the call is already over, as after its deadline or the removal of its arm.
    pub fn settle(&mut self, ticket: Ticket, outcome: CallOutcome, now: f64) -> Result<()> {
        require(
            !matches!(outcome, CallOutcome::Reward(value) if self.reward(value).is_none()),
            "a bad reply",
        )?;
        self.expire(now);
        if let Some(call) = self.calls.take(ticket) {
            self.end(call, outcome, now);
        } else if let Some(call) = self.overdue.take(ticket) {
            self.state.arms[call.arm].overdue -= 1;
        }
        Ok(())
    }

    fn end(&mut self, call: Call, outcome: CallOutcome, now: f64) {
        // `narrow` routes no call unless a failure has a reward.
        let failed = self.target.failure.unwrap_or_default();
        let (arm, elapsed) = (call.arm, now - call.started);
        let is_due = self.state.settings.deadline.is_some_and(|deadline| elapsed >= NEARLY_DUE * deadline);
        let (value, failure, time) = match outcome {
            CallOutcome::Reward(value) => {
                (Some(value), None, Time::Taken(if self.time_target.is_reported { value } else { elapsed }))
            }
            CallOutcome::Failure => (None, Some(ReplyOutcome::Failure), Time::Failed(elapsed)),
            CallOutcome::Cancelled if is_due => (None, Some(ReplyOutcome::Timeout), Time::Overdue),
            CallOutcome::Cancelled => {
                let price = self.state.price_of(arm);
                self.report(arm, Report::Cancelled(call.number, price));
                self.note(JournalEntry {
                    elapsed: Some(elapsed),
                    price,
                    ..JournalEntry::new(arm, "cancelled")
                });
                return self.state.cancel(call, failed);
            }
            CallOutcome::Withdrawn => {
                self.report(arm, Report::Withdrawn(call.number));
                self.note(JournalEntry { elapsed: Some(elapsed), ..JournalEntry::new(arm, "withdrawn") });
                self.state.arms[arm].withdrawn += 1;
                return self.state.drop_call(call);
            }
        };
        let (sent, reward) =
            (Sent::As(call.number), value.map_or(failed, |value| self.target.scoring.reward(value)));
        let reply =
            Reply { arm, sent, reward, failure, is_in_batch: false, time: Some(time), met: Some(call.met) };
        self.hear(reply, value, Some(elapsed));
    }

    /// Takes all of the replies to selections, or none. Each is an arm, and a value in the user's units.
    #[inline(always)]
    pub fn update(&mut self, replies: &[(usize, f64)]) -> Result<()> {
        let is_sound =
            |&(arm, value): &(usize, f64)| arm < self.state.arms.len() && self.reward(value).is_some();
        require(replies.iter().all(is_sound), "a bad reply")?;
        for &(arm, value) in replies {
            let (reward, time) = (
                self.target.scoring.reward(value),
                self.time_target.is_reported.then_some(Time::Taken(value)),
            );
            let (sent, is_in_batch) = (Sent::Unknown, replies.len() > 1);
            self.hear(
                Reply { arm, sent, reward, failure: None, is_in_batch, time, met: None },
                Some(value),
                None,
            );
        }
        Ok(())
    }

    pub fn fail(&mut self, arm: usize) -> Result<()> {
        let (reward, time) = (self.failure()?, self.time_target.is_reported.then_some(Time::Failed(0.0)));
        let (sent, failure) = (Sent::Unknown, Some(ReplyOutcome::Failure));
        self.hear(Reply { arm, sent, reward, failure, is_in_batch: false, time, met: None }, None, None);
        Ok(())
    }

    pub fn withdraw(&mut self, arm: usize) -> Result<()> {
        self.state.withdraw(arm)?;
        self.note(JournalEntry::new(arm, "withdrawn"));
        Ok(())
    }

    pub fn withdraw_all(&mut self) {
        self.state.withdraw_all();
    }

    fn failure(&self) -> Result<f64> {
        let advice = || {
            Error::Invalid("say what a failed call counts as with failure_as, such as your timeout".into())
        };
        self.target.failure.ok_or_else(advice)
    }

    #[inline(always)]
    fn aspiration(&self) -> Aspiration {
        let mut aim = self.selector.aspiration;
        if let Some(failure) = self.target.failure.filter(|_| aim.is_mean) {
            aim.rate = self.state.bearable_failures(aim.sign * aim.level, failure);
        }
        aim
    }

    /// `value` is the reward in the user's units.
    #[inline(always)]
    fn hear(&mut self, reply: Reply, value: Option<f64>, elapsed: Option<f64>) {
        let (arm, was_down) = (reply.arm, self.state.health[reply.arm].is_down());
        let evidence = self.state.hear(reply, self.aspiration(), self.time_target);
        if evidence.counted != Counted::Not {
            self.show_learner(arm, reply.reward);
        }
        if self.fleet.is_some() || self.journal.is_some() {
            self.tell(arm, evidence, was_down, value, elapsed);
        }
    }

    #[inline(never)]
    fn tell(
        &mut self,
        arm: usize,
        evidence: Evidence,
        was_down: bool,
        reward: Option<f64>,
        elapsed: Option<f64>,
    ) {
        // Only this agent knows what load its selections met, and the present one comes closest.
        let met = evidence.time.map(|_| evidence.met.unwrap_or(self.state.arms[arm].busy() + 1));
        self.report(arm, Report::Reply(Evidence { met, ..evidence }));
        if evidence.source != Source::History {
            self.note(JournalEntry {
                reward,
                elapsed,
                price: evidence.price,
                ..JournalEntry::of_reply(arm, evidence.outcome)
            });
            self.note_change(arm, was_down);
        }
    }

    #[inline(always)]
    fn show_learner(&mut self, arm: usize, reward: f64) {
        match &mut self.learner {
            Some(learner) => learner.observe(&[(arm, reward)]),
            None => self.missed.push((arm, reward)),
        }
    }

    fn report(&mut self, arm: usize, report: Report) {
        self.fleet.iter_mut().for_each(|fleet| fleet.outbox.add(arm, report));
    }

    fn note_change(&mut self, arm: usize, was_down: bool) {
        if was_down != self.state.health[arm].is_down() {
            self.note(JournalEntry::new(arm, if was_down { "up" } else { "down" }));
        }
    }

    fn note(&mut self, entry: JournalEntry) {
        self.journal.iter_mut().for_each(|journal| journal.push(entry));
    }
}

fn busy() -> Error {
    Error::Invalid("a policy cannot ask its own agent for an arm, or change it".into())
}

/// A value that must stay low is taken for a time. If it is none, load does not move it, and only timeouts lower the limits.
fn choose_time_target(scoring: Scoring, aim: Aspiration, deadline: Option<f64>) -> TimeTarget {
    let allowed = aim.allowed.unwrap_or(0.05);
    match scoring.within {
        Some(within) if scoring.minimize && within > 0.0 => TimeTarget::for_share(within, allowed, true),
        None if scoring.minimize && aim.is_mean && aim.level > 0.0 => TimeTarget::for_mean(aim.level),
        _ => deadline.map_or(TimeTarget::NONE, |deadline| TimeTarget::for_share(deadline, allowed, false)),
    }
}
