//! A run's turn where arms change, feedback is late, or the policy forgets or estimates the noise.

use super::{columns::Columns, forgetful::Forgetful, queue::Queue, run::BarrierRun, run::window};
use crate::cpu::each;
use crate::job::{Job, Run};
use crate::memory::{Aim, Opener, Tally, stats::Stats, view::View};
use crate::memory::{estimate_noise, is_noise_due, rewards_until_noise};
use crate::policies::{Build, Corridor, Leeway, Maker, Notes};
use crate::skip::tape::{Tape, Timing};
use crate::{Result, measure::Stretch, random::PolicyRng, table::Table};
use fearless_simd::Simd;

/// The most steps of a turn.
const LONGEST: u64 = 2048;

pub struct Feed<'a> {
    pub queue: Queue,
    pub forgetful: Option<Forgetful>,
    columns: Columns<'a>,
    opener: Opener,
    /// How many rewards the policy must have seen before it is asked.
    opening_length: u64,
    /// What the policy was built for.
    aim: Aim,
    estimate: Option<Estimate>,
}

struct Estimate {
    noise: f64,
    is_binary: bool,
    tallies: Vec<Tally>,
}

impl<'a> Feed<'a> {
    pub fn new<P: Build>(job: &Job, policy: &P, aim: Aim, widths: &'a Table) -> Result<Box<Self>> {
        let estimate =
            || Estimate { noise: aim.noise, is_binary: true, tallies: vec![Tally::default(); job.arms] };
        Ok(Box::new(Feed {
            queue: Queue::new(job)?,
            forgetful: job.options.forgets().then(|| Forgetful::new(job)),
            columns: Columns {
                roots: P::ROOTS,
                widths: P::WIDTHS,
                width: policy.width(),
                table: Some(widths),
            },
            opener: Opener::new(policy.opening(), job.arms),
            opening_length: policy.opening().rounds().saturating_mul(job.arms as u64),
            aim,
            estimate: job.options.estimate_noise.then(estimate),
        }))
    }

    /// The next arm, if that is not the policy's to choose.
    #[inline(always)]
    fn forced(&mut self, job: &Job, rng: &mut PolicyRng) -> Option<usize> {
        if self.queue.seen < self.opening_length {
            // The opening goes on, round after round, until it has been seen.
            return Some(self.opener.next(rng).unwrap_or((self.queue.chosen % job.arms as u64) as usize));
        }
        self.forgetful.as_mut()?.recall.next_emptied(self.queue.arm)
    }
}

impl Estimate {
    /// After a stretch of `arm`, which brought the rewards to this number.
    #[inline(always)]
    fn follow(
        &mut self,
        (stats, recall): (&Stats, Option<&Forgetful>),
        (arm, tape): (usize, &Tape),
        rewards: u64,
    ) {
        let ((squares, is_binary), seen) = (tape.spread(), stats.get(arm));
        (self.tallies[arm], self.is_binary) =
            (Tally { n: seen.n, sum: seen.sum, mean: seen.mean, squares }, self.is_binary & is_binary);
        if is_noise_due(rewards, recall.map_or(0, |forgetful| forgetful.recall.kept())) {
            if let Some(forgetful) = recall {
                forgetful.recall.fill_tallies(&mut self.tallies);
            }
            self.noise = estimate_noise(self.tallies.iter().copied(), self.is_binary).unwrap_or(self.noise);
        }
    }
}

impl<P: Build> BarrierRun<'_, P> {
    /// Sends off the choice, and once no more are due, takes in a stretch of rewards. Returns how many have been taken.
    #[inline(always)]
    pub fn feed<S: Simd>(&mut self, simd: S, job: &Job, maker: &Maker<P>) -> u64 {
        let BarrierRun { run, rng, policy, tapes, is_asked, arm: chosen, feed: Some(feed), .. } = self else {
            return u64::MAX;
        };
        let (chosen, mut is_repeatable) = (*chosen, false);
        if *is_asked {
            // The same statistics give the same choice, unless the policy draws or keeps a state of its own.
            is_repeatable = !rng.take_used();
            let rest = if P::LIVE && is_repeatable { feed.queue.open() - 1 } else { 0 };
            feed.queue.push(chosen, 1 + rng.tossing(policy.coin(), rest, |steps| steps));
            is_repeatable &= job.feedback.batch == 1 || (P::LIVE && policy.coin().is_none());
        }
        if feed.queue.open() == 0 {
            let (arm, mut most) = feed.queue.front();
            most = most.min(if feed.estimate.is_some() {
                rewards_until_noise(feed.queue.played)
            } else {
                LONGEST
            });
            let turn =
                Turn { job, run: &mut *run, rng: &mut *rng, policy: &mut *policy, tape: &mut tapes[arm] };
            let pulls = Pulls {
                arm,
                free: most.min(feed.queue.rest_of_batch()),
                most,
                chosen: is_repeatable.then_some(chosen),
            };
            let count = match &mut feed.forgetful {
                None => {
                    turn.remember(simd, pulls, Columns { roots: P::ROOTS, widths: P::WIDTHS, ..feed.columns })
                }
                Some(forgetful) => turn.forget(simd, pulls, feed.columns, forgetful),
            };
            feed.queue.pop(count);
            if let Some(estimate) = &mut feed.estimate {
                estimate.follow((&run.stats, feed.forgetful.as_ref()), (arm, &tapes[arm]), feed.queue.played);
            }
        }
        *is_asked = feed.queue.open() > 0;
        if *is_asked && let Some(arm) = feed.forced(job, rng) {
            feed.queue.push(arm, 1);
            *is_asked = false;
        }
        if *is_asked {
            run.stats.unseen = feed.queue.chosen - feed.queue.seen;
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
                feed.columns.show_all(simd, &mut run.stats, faded);
            }
        }
        feed.queue.played
    }
}

/// The arm whose rewards arrive next. No choice comes before `free` of them have, and `most` can be taken if the
/// `chosen` arm is sure to be chosen again meanwhile.
#[derive(Clone, Copy)]
struct Pulls {
    arm: usize,
    free: u64,
    most: u64,
    chosen: Option<usize>,
}

struct Turn<'a, P> {
    job: &'a Job,
    run: &'a mut Run,
    rng: &'a mut PolicyRng,
    policy: &'a mut P,
    tape: &'a mut Tape,
}

impl<P: Build> Turn<'_, P> {
    /// A stretch for a policy that forgets nothing. Returns its length.
    #[inline(always)]
    fn remember<S: Simd>(self, simd: S, Pulls { arm, free, most, chosen }: Pulls, columns: Columns) -> u64 {
        let Turn { job, run: Run { stats, ledger }, rng, policy, tape } = self;
        let (view, steps) = (View { simd, stats }, window(tape.pulls));
        let mut timing = ledger.course.as_deref_mut().map(|course| Timing { job, course, arm, t: view.t() });
        let known = match &mut timing {
            Some(timing) => tape.time(simd, timing, 0),
            None => tape.ready(simd) as u64,
        };
        let corridor = match chosen {
            Some(chosen) if most > free && chosen == arm => match policy.barrier(view, arm, steps) {
                Some(floor) => Some((Corridor { floor, ceiling: policy.ceiling(view, arm, steps) }, steps)),
                None => None,
            },
            Some(chosen) if most > free && tape.pulls > 0 => {
                policy.bystander(view, (chosen, arm), 4 * steps).zip(Some(4 * steps))
            }
            _ => None,
        };
        let (corridor, more, coin) = match corridor {
            Some((corridor, steps)) if steps.min(corridor.floor.steps) >= free => {
                (corridor, steps.min(corridor.floor.steps).min(most - 1), policy.coin())
            }
            _ => (Corridor::OPEN, free - 1, None),
        };
        let follow = each!(|more| match timing {
            Some(timing) => tape.pull_moving(simd, timing, known, corridor, more + 1) - 1,
            None => tape.pull_while(simd, corridor, more + 1) - 1,
        });
        let count = 1 + rng.tossing(coin, more, follow);
        let reason = (count > free).then_some(corridor.floor.reason);
        tape.latest = ledger.count(simd, &job.measures, stats, Stretch { arm, count, reason });
        let (n, sum) = (tape.pulls as i64 as f64, tape.sum());
        let change = columns.show(stats, arm, Tally { n, sum, mean: tape.mean(sum), squares: 0.0 });
        stats.t = tape.latest + 1;
        policy.notes().note(View { simd, stats }, change);
        count
    }

    /// The same under a window or a half-life.
    #[inline(always)]
    fn forget<S: Simd>(
        self,
        simd: S,
        Pulls { arm, free, most, chosen }: Pulls,
        columns: Columns,
        forgetful: &mut Forgetful,
    ) -> u64 {
        let Turn { job, run, rng, policy, tape } = self;
        let (view, ticks) = (View { simd, stats: &run.stats }, forgetful.recall.ticks());
        let (mut fence, mut steps) = (None, 0);
        if let Some(chosen) = chosen.filter(|_| P::FENCE && most > free) {
            let (ahead, share) =
                (if ticks { window(view.t()) } else { 0 }, if arm == chosen { 0.125 } else { 0.875 });
            if let Some(found) = policy.fence(view, chosen, Leeway { steps: ahead, share }) {
                steps = found.lasts(view, (chosen, arm), forgetful.recall.decay()).min(if ticks {
                    found.steps
                } else {
                    u64::MAX
                });
                fence = Some((found, chosen)).filter(|_| steps >= free);
            }
        }
        let (more, coin) =
            if fence.is_some() { (steps.min(most - 1), policy.coin()) } else { (free - 1, None) };
        let fence = fence.as_ref().map(|(fence, chosen)| (fence, *chosen));
        let count = 1 + rng.tossing(
            coin,
            more,
            each!(|more| forgetful.pull(simd, (job, run, tape), fence, (arm, more + 1)) - 1),
        );
        forgetful.show(&mut run.stats, columns, arm);
        let (view, mut notes) = (View { simd, stats: &run.stats }, policy.notes());
        if forgetful.recall.fades() {
            notes.fade();
        }
        for &change in &forgetful.changes {
            notes.note(view, change);
        }
        count
    }
}
