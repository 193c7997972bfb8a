//! A run's turn where arms change, feedback is late, or the policy forgets or estimates the noise.

use super::{columns::Columns, feed::Arrival, run::BarrierRun, run::steps_ahead};
use crate::job::{Job, Run};
use crate::memory::{Recall, Tally, rewards_until_noise, view::View};
use crate::policies::{Build, Corridor, Fence, Leeway, Line, Maker, Notes, Reason};
use crate::{cpu::each, measure::Stretch};
use fearless_simd::Simd;

/// The most steps of a turn.
const LONGEST: u64 = 2048;

/// These three phases follow `choose`.
impl<P: Build> BarrierRun<'_, P> {
    /// Sends off the choice, and once no more are due, gets the tape of the next arrival ready.
    #[inline(always)]
    pub fn send<S: Simd>(&mut self, simd: S, job: &Job) {
        let BarrierRun { run, rng, policy, tapes, is_asked, arm: chosen, feed: Some(feed), .. } = self else {
            return;
        };
        // The same statistics give the same choice, unless the policy draws or keeps a state of its own.
        let mut may_stay = *is_asked && !rng.take_used();
        if *is_asked {
            feed.random_choices += u64::from(!may_stay);
            let rest = if P::LIVE && may_stay { feed.queue.open() - 1 } else { 0 };
            feed.queue.push(*chosen, 1 + rng.tossing(policy.coin(), rest, |steps| steps));
        }
        if feed.queue.open() > 0 {
            return feed.arrival = Arrival::default();
        }
        may_stay &= job.feedback.batch == 1 || (P::LIVE && policy.coin().is_none());
        let ((arm, most), t) = (feed.queue.front(), feed.queue.played + 1);
        let ready = tapes[arm].ready_at(simd, t, each!(|| run.ledger.pace(simd, &job.measures, arm, t)));
        let most = most.min(ready).min(LONGEST);
        let free = most.min(feed.queue.rest_of_batch());
        feed.arrival = Arrival { arm, free, most: if may_stay { most } else { free }, level: None };
        if feed.estimate.is_some() {
            let (due, arrival) = (rewards_until_noise(feed.queue.played), &mut feed.arrival);
            if feed.forgetful.is_some() {
                (arrival.free, arrival.most) = (free.min(due), arrival.most.min(due));
            } else if policy.exploits_without_noise() && run.stats.get(*chosen).mean >= feed.aim.level {
                arrival.level = Some(feed.aim.level);
            } else {
                arrival.most = arrival.most.min(due).max(free);
            }
        }
    }

    /// Pulls that arm for as long as no choice can change.
    #[inline(always)]
    pub fn take<S: Simd>(&mut self, simd: S) {
        let BarrierRun { run, rng, policy, tapes, arm: chosen, feed: Some(feed), .. } = self else {
            return;
        };
        let (arrival, view) = (feed.arrival, View { simd, stats: &run.stats });
        let Arrival { arm, free, most, .. } = arrival;
        let (tape, stretch) = (&mut tapes[arm], &mut feed.stretch);
        *stretch = Stretch { arm, count: 0, reason: None };
        if free == 0 {
            return;
        }
        let Some(forgetful) = &mut feed.forgetful else {
            match corridor(policy, view, (*chosen, tape.pulls), arrival) {
                Some((corridor, steps)) if steps >= free => {
                    let follow = each!(|more| tape.pull_while(simd, corridor, more + 1) - 1);
                    stretch.count = 1 + rng.tossing(policy.coin(), steps.min(most - 1), follow);
                    stretch.reason = Some(corridor.floor.reason);
                }
                _ => {
                    tape.pull_many(simd, free);
                    stretch.count = free;
                }
            }
            return;
        };
        let (fence, more, coin) = match fence(policy, view, (*chosen, &forgetful.recall), arrival) {
            Some((fence, steps)) if steps >= free => (Some(fence), steps.min(most - 1), policy.coin()),
            _ => (None, free - 1, None),
        };
        let fence = fence.as_ref().map(|fence| (fence, *chosen));
        stretch.count =
            1 + rng.tossing(coin, more, each!(|more| forgetful.pull(simd, tape, fence, (arm, more + 1)) - 1));
        stretch.reason = fence.map(|_| Reason::Fence);
    }

    /// Measures the stretch, shows it to the policy, and makes the next choice if that is not the policy's.
    /// Returns how many steps have been played.
    #[inline(always)]
    pub fn settle<S: Simd>(&mut self, simd: S, job: &Job, maker: &Maker<P>) -> u64 {
        let BarrierRun { run: Run { stats, ledger }, rng, policy, tapes, is_asked, feed: Some(feed), .. } =
            self
        else {
            return u64::MAX;
        };
        let (Stretch { arm, count, .. }, tape) = (feed.stretch, &mut tapes[feed.stretch.arm]);
        if count > 0 {
            let truth = feed.forgetful.as_ref().map_or(&*stats, |forgetful| &forgetful.truth);
            ledger.follow_course(simd, &job.measures, truth.t, feed.stretch);
            tape.latest = ledger.count(simd, &job.measures, truth, feed.stretch);
            if let Some(forgetful) = &mut feed.forgetful {
                forgetful.show(stats, &feed.columns, (arm, tape));
                let (view, mut notes) = (View { simd, stats }, policy.notes());
                if forgetful.recall.fades() {
                    notes.fade();
                }
                for &change in &forgetful.changes {
                    notes.note(view, change);
                }
            } else {
                let (n, sum) = (tape.pulls as i64 as f64, tape.sum());
                let columns = Columns { roots: P::ROOTS, widths: P::WIDTHS, ..feed.columns };
                let change = columns.show(stats, arm, Tally { n, sum, mean: tape.mean(sum), squares: 0.0 });
                stats.t = tape.latest + 1;
                policy.notes().note(View { simd, stats }, change);
            }
            feed.queue.pop(count);
            if let Some(estimate) = &mut feed.estimate {
                estimate.follow(feed.stretch, (tape, feed.forgetful.as_ref()), feed.queue.played);
            }
        }
        *is_asked = feed.queue.open() > 0;
        let last = feed.queue.chosen + LONGEST;
        while *is_asked && let Some(arm) = feed.forced(rng) {
            feed.queue.push(arm, 1);
            *is_asked = feed.queue.open() > 0 && feed.queue.chosen < last;
        }
        if *is_asked {
            stats.unseen = feed.queue.chosen - feed.queue.seen;
            let faded =
                feed.forgetful.as_ref().map(|forgetful| &forgetful.recall).filter(|recall| recall.fades());
            let mut is_stale = faded.is_some();
            if let Some(estimate) = feed.estimate.as_ref().filter(|estimate| estimate.noise != feed.aim.noise)
            {
                feed.aim.noise = estimate.noise;
                *policy = maker.make(feed.aim);
                if policy.width() != feed.columns.width {
                    (feed.columns.width, feed.columns.table, is_stale) = (policy.width(), None, true);
                }
            }
            if is_stale {
                feed.columns.show_all(simd, stats, faded);
            }
        }
        feed.queue.played
    }
}

/// Where the sum of the arriving arm keeps the `chosen` one chosen, given its `pulls` so far, and for how many more.
#[inline(always)]
fn corridor<S: Simd, P: Build>(
    policy: &P,
    view: View<S>,
    (chosen, pulls): (usize, u64),
    Arrival { arm, free, most, level }: Arrival,
) -> Option<(Corridor, u64)> {
    let mut steps = steps_ahead(pulls);
    let corridor = if most == free || pulls == 0 {
        return None;
    } else if arm == chosen {
        let mut floor = policy.barrier(view, arm, steps)?;
        if let Some(level) = level {
            floor = floor.and(Line { steps, ..Line::flat(floor.reason, view.stats.get(arm), level) });
        }
        Corridor { floor, ceiling: policy.ceiling(view, arm, steps) }
    } else {
        // A bystander is seldom near its bound, so a longer and more cautious one will do.
        steps *= 4;
        policy.bystander(view, (chosen, arm), steps)?
    };
    Some((corridor, steps.min(corridor.floor.steps)))
}

/// What keeps the `chosen` arm chosen by a policy that forgets, and for how many rewards at most.
#[inline(always)]
fn fence<S: Simd, P: Build>(
    policy: &P,
    view: View<S>,
    (chosen, recall): (usize, &Recall),
    Arrival { arm, free, most, .. }: Arrival,
) -> Option<(Fence, u64)> {
    if most == free {
        return None;
    }
    let (steps, share) =
        (if recall.ticks() { steps_ahead(view.t()) } else { 0 }, if arm == chosen { 0.125 } else { 0.875 });
    let fence = policy.fence(view, chosen, Leeway { steps, share })?;
    let lasts = fence.lasts(view, (chosen, arm), recall.decay());
    Some((fence, if recall.ticks() { lasts.min(fence.steps) } else { lasts }))
}
