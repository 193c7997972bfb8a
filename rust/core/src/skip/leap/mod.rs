//! The leap engine: a block of pulls that all but surely stays inside the policy's corridor is taken whole.
//!
//! Only this loop reaches 10¹² steps, since its time can grow with the logarithm of the horizon.

pub(crate) mod built_in;
pub(crate) mod index;
mod leaper;
mod path;
pub mod probe;
mod thinning;

pub use path::Path;

use crate::job::{Control, Job, Run};
use crate::measure::{Outcome, Stretch};
use crate::policies::{Change, Corridor, Line};
use crate::{Result, cpu::each, memory::Opener, memory::view::View, random::PolicyRng, table::Table};
use fearless_simd::Simd;
use leaper::{Leap, Leaper};
use std::ops::Range;

/// A corridor for a long window is cautious. Where blocks shrink to this share of the leap so far, a wider one is asked for.
const CRAMPED: u64 = 32;

/// A window has at least so many steps. While there are leaps it has so many for each √n, over which barriers hardly bend.
const SHORTEST_WINDOW: u64 = 64;
const ROOTS: f64 = 4.0;

/// Follows the path while it is inside the corridor, for `most` pulls at most. Returns the count.
#[inline(always)]
fn follow(path: &mut Path, Leap { corridor: Corridor { floor, ceiling }, is_firm }: Leap, most: u64) -> u64 {
    let limit = floor.steps.saturating_add(1).min(most);
    let clear = each!(|sum: f64, pulls| [
        sum - floor.at(pulls),
        ceiling.map_or(1.0, |line: Line| -sum - line.at(pulls))
    ]);
    let (mut count, mut now) = (0, clear(path.sum(), 0));
    loop {
        let (length, end) = path.block();
        let (later, fits) = (clear(end, count + length), count + length <= limit);
        let stays = each!(|side: usize| path.stays_above(now[side], later[side]));
        if length == 1 || (fits && stays(0) && (ceiling.is_none() || stays(1))) {
            path.take();
            (count, now) = (count + length, later);
            if count == limit || now[0] <= 0.0 || now[1] <= 0.0 {
                return count;
            }
        } else if !is_firm && (length <= count / CRAMPED || (!fits && 2 * count > limit)) {
            return count;
        } else {
            path.halve();
        }
    }
}

/// `start` gives the leaper for a run and its number. It is shown the `widths` of the arms' counts.
#[inline(always)]
fn play<S: Simd, L: Leaper>(
    simd: S,
    job: &Job,
    (start, widths): (impl Fn(&Run, u64) -> L, &Table),
    runs: Range<u64>,
    control: &Control,
) -> Result<Outcome> {
    let (horizon, arms) = (job.horizon(), job.arms);
    let mut outcome = Outcome::new(&job.measures, (runs.end - runs.start) as usize)?;
    for (row, number) in runs.enumerate() {
        let mut run = Run::new(job, number);
        let mut leaper = start(&run, number);
        let mut paths =
            (0..arms).map(|arm| Path::new(run.arms(), arm, job.seed, number)).collect::<Result<Vec<_>>>()?;
        let (mut opener, mut rng) = (Opener::new(leaper.opening(), arms), PolicyRng::new(job.seed, number));
        let mut windows = vec![SHORTEST_WINDOW; arms];
        while run.stats.t <= horizon {
            let start = run.stats.t;
            for _ in 0..job.turns_between_reports() {
                let (opening, t) = (opener.next(&mut rng), run.stats.t);
                let view = View { simd, stats: &run.stats };
                let arm = match opening {
                    Some(arm) => arm,
                    None => leaper.choose(view, &mut rng)?,
                };
                let (path, before) = (&mut paths[arm], view.stats.get(arm));
                let steps = windows[arm].min(3 + before.n as u64 / 2);
                let is_single = rng.take_used() || opening.is_some();
                let leap = if is_single { None } else { leaper.leap(view, arm, steps) };
                let count = match leap {
                    Some(leap) => follow(path, leap, horizon + 1 - t),
                    None => {
                        path.step();
                        1
                    }
                };
                let shortest = SHORTEST_WINDOW.max(leap.map_or(0, |_| (ROOTS * before.root) as u64));
                windows[arm] = if 2 * count > steps { 8 * steps } else { steps / 8 }.max(shortest);
                let (seen, reason) = (path.seen(widths), leap.map(|leap| leap.corridor.floor.reason));
                if L::ARRIVALS && before.n == 0.0 {
                    run.stats.set_arrival(arm, t);
                }
                run.record(simd, job, Stretch { arm, count, reason }, seen);
                let change = Change { arm, was: before.mean, is: seen.mean };
                leaper.note(View { simd, stats: &run.stats }, change);
                if run.stats.t > horizon {
                    break;
                }
            }
            control.report(run.stats.t - start)?;
        }
        outcome.add_run(simd, row, &run.stats, &mut run.ledger, &[]);
    }
    Ok(outcome)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{policies::Reason, world::arms::Arm};

    /// A formula's ceiling is too far away for a run to meet it.
    #[test]
    fn a_leap_ends_at_the_first_pull_that_leaves_its_corridor() {
        let line = |base, slope| Line { base, slope, steps: 20_000, reason: Reason::Index };
        let (floor, ceiling) = (line(-70.5, 0.3), line(-60.5, -0.3));
        let leap = Leap { corridor: Corridor { floor, ceiling: Some(ceiling) }, is_firm: true };
        let arms = [("gaussian", &[0.3, 0.5][..]), ("bernoulli", &[0.3])];
        let arms = arms.map(|(family, values)| Arm::new(family, values, &[], false).unwrap());
        let mut ends = [0; 3];
        for (arm, run) in (0..200).map(|run| (run % 2, run as u64)) {
            let [mut leaping, mut walking] = [(); 2].map(|()| Path::new(&arms, arm, 1, run).unwrap());
            let exit = |pulls| {
                let sum = walking.step();
                [sum <= floor.at(pulls), -sum <= ceiling.at(pulls), pulls > 20_000]
                    .iter()
                    .position(|&is| is)
                    .map(|end| (pulls, end))
            };
            let (pulls, end) = (1..).find_map(exit).unwrap();
            assert_eq!(follow(&mut leaping, leap, u64::MAX), pulls);
            ends[end] += 1;
        }
        assert!(ends.iter().all(|&count| count > 20), "{ends:?}");
    }
}
