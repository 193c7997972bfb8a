//! An agent among others that share one record. It learns from their replies as from its own, and counts their calls as load.

use super::report::{Fleet, MOST_REPORTS, Outbox, Report, Source, Told};
use super::{Agent, calls::Sent, record::Record, state::State};
use crate::{Result, memory::Window, require};

impl Agent {
    /// Starts or stops making reports.
    pub fn set_sharing(&mut self, is_sharing: bool) {
        self.set_others([], 0);
        self.fleet = is_sharing.then(Fleet::default);
    }

    pub fn take_reports(&mut self) -> Outbox {
        self.fleet.as_mut().map(|fleet| std::mem::take(&mut fleet.outbox)).unwrap_or_default()
    }

    /// Whether it has a failure, an outage or a probe to report, which the others should hear of soon.
    pub fn is_urgent(&self) -> bool {
        let is_urgent = |(_, report): &(usize, Report)| match report {
            Report::Reply(evidence) => evidence.outcome.has_failed(),
            report => matches!(report, Report::Down(_) | Report::Probe),
        };
        self.fleet.as_ref().is_some_and(|fleet| fleet.outbox.reports.iter().any(is_urgent))
    }

    /// `loads` are the others' calls in flight, and `unheard` is about how many the fleet sends between two exchanges.
    pub fn set_others(&mut self, loads: impl IntoIterator<Item = (usize, u64)>, unheard: u64) {
        if self.fleet.is_none() {
            return;
        }
        self.state.arms.iter_mut().for_each(|record| record.elsewhere = 0);
        loads.into_iter().for_each(|(arm, load)| self.state.arms[arm].elsewhere = load.min(1 << 44));
        self.state.unheard = unheard.min(1 << 44);
    }

    /// Takes all of the other agents' reports, or none.
    pub fn hear_of(&mut self, reports: &[Told], now: f64) -> Result<()> {
        self.check(reports)?;
        for &told @ (_, arm, _) in reports {
            let was_down = self.state.health[arm].is_down();
            if let Some(reward) = self.replay(told, now) {
                self.show_learner(arm, reward);
            }
            self.note_change(arm, was_down);
        }
        // A worker that makes no choices, such as a server's master, must not gather a rule's news for ever.
        let news = self.learner.as_mut().and_then(|learner| learner.news());
        if let Some(news) = news.filter(|news| news.len() > MOST_REPORTS) {
            news.drain(..news.len() - MOST_REPORTS / 2);
        }
        Ok(())
    }

    /// What it knows becomes what `theirs` knows, with the `reports` that came after that and its own uncollected ones.
    /// `places` has each of its arms' place in `theirs`. Its calls in flight, prices and random numbers stay.
    pub fn adopt(
        &mut self,
        (theirs, places): (&State, &[Option<usize>]),
        reports: &[Told],
        now: f64,
    ) -> Result<()> {
        theirs.check()?;
        self.check(reports)?;
        let kind = |state: &State| (state.settings.range, state.window.as_ref().map(Window::size));
        let fits = places.iter().all(|&place| place < Some(theirs.arms.len()));
        require(fits && kind(theirs) == kind(&self.state), "its state is damaged")?;
        let news = self.learner()?.news().map(std::mem::take);
        self.state.adopt(theirs, places);
        let own =
            self.fleet.iter().flat_map(|fleet| &fleet.outbox.reports).map(|&(arm, report)| (0, arm, report));
        for &told in reports.iter().chain(&own.collect::<Vec<_>>()) {
            self.replay(told, now);
        }
        // As after a log, a rule is shown each arm's latest reward. It keeps the news that was waiting for it.
        self.learner.take().and_then(|learner| self.replace_learner(learner));
        if let Some((waiting, news)) = self.learner()?.news().zip(news) {
            *waiting = news;
        }
        Ok(())
    }

    fn check(&self, reports: &[Told]) -> Result<()> {
        let is_valid = |(.., report): &Told| report.is_valid(|reward| self.state.accepts(reward));
        require(reports.iter().all(is_valid), "a report is damaged")
    }

    /// Returns the reward if one was learnt.
    fn replay(&mut self, (agent, arm, report): Told, now: f64) -> Option<f64> {
        let (aim, fleet, state) = (self.aspiration(), self.fleet.as_mut()?, &mut self.state);
        match report {
            Report::Sent(call) => {
                // Probes are paced by the selections, so those must be the fleet's.
                state.selections += 1;
                fleet.add_call((agent, arm, call), state.health[arm].number_a_call());
            }
            Report::Reply(evidence) => {
                state.selections += u64::from(evidence.source == Source::Selected);
                let sent = evidence.call.and_then(|call| fleet.take_call((agent, arm, call)));
                let known = state.health[arm].era().max(evidence.era);
                let is_learnt =
                    state.hear_of(arm, sent.unwrap_or(Sent::Unknown), evidence, aim, self.time_target);
                if state.health[arm].era() > known {
                    fleet.outbox.add(arm, Report::Down(known + 1));
                }
                return is_learnt.then_some(evidence.reward);
            }
            Report::Cancelled(call, _) | Report::Withdrawn(call) => {
                if let Some(sent) = fleet.take_call((agent, arm, call)) {
                    state.health[arm].skip(sent);
                }
                if let Report::Cancelled(_, price) = report {
                    state.count_cancelled(arm, self.target.failure.unwrap_or_default(), price);
                }
            }
            Report::Down(era) => state.follow(arm, era, aim),
            Report::Probe => state.health[arm].hear_of_probe(state.selections, now),
        }
        None
    }
}

impl State {
    fn adopt(&mut self, theirs: &State, places: &[Option<usize>]) {
        (self.updates, self.binary, self.overall) = (theirs.updates, theirs.binary, theirs.overall);
        self.selections = self.selections.max(theirs.selections);
        let (blank, mut own_places) = (Default::default(), vec![None; theirs.arms.len()]);
        for (arm, &place) in places.iter().enumerate() {
            let (record, health) = match place {
                Some(place) => (theirs.arms[place], &theirs.health[place]),
                // An arm that only a log has told of keeps that. Any calls are about to be replayed, and must not count twice.
                None if self.arms[arm].totals.calls == 0 && self.window.is_none() => continue,
                None => (Record::default(), &blank),
            };
            self.arms[arm].adopt(record);
            self.health[arm].adopt(health, self.selections, self.arms[arm].pending);
            if let Some(place) = place {
                own_places[place] = Some(arm);
                if let Some((own, theirs)) = self.limits.get_mut(arm).zip(theirs.limits.get(place)) {
                    own.adopt(theirs);
                }
            }
        }
        self.recent = theirs.recent.iter().map(|call| call.renumbered(|arm| own_places[arm])).collect();
        if let Some(window) = &theirs.window {
            self.window = Some(window.renumbered(&own_places, self.arms.len()));
            self.read_window();
        }
        self.estimate_noise();
    }
}
