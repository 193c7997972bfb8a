//! The best gain of the true MDP, and each pair's gap.

use super::chain::{Chain, Stay};
use super::planning::{Layout, MOVE, Planner};
use super::{guess::Guess, process::Mdp};
use crate::cpu::{Cpu, on_cpu};
use crate::{Result, job::Watch, job::pool::reporting_to};

const TOLERANCE: f64 = 1e-13;
/// What rounding leaves of the bounds, as a share of the largest value. It must not pass `LOOSEST`.
const NOISE: f64 = 32.0 * f64::EPSILON;
const LOOSEST: f64 = 1e-7;
/// A jump looks this far ahead.
const STEPS_AHEAD: f64 = 1e9;
const MOST_JUMPS: usize = 200;

pub enum Solution {
    /// A pair's gap is g* + h*(s) − r(s, a) − P h*(s, a), with the best gain g* and its bias h*.
    Found { gain: f64, gaps: Vec<f64> },
    /// The best states are too far from this one for floats to tell.
    TooFar { state: usize },
}

/// Value iteration gives bounds that prove the answer. Where it is slow, as round a long cycle, it jumps ahead.
pub fn solve(mdp: &Mdp, watch: Watch) -> Result<Solution> {
    let (layout, cpu) = (Layout { states: mdp.states, actions: mdp.actions }, Cpu::select()?);
    let (mut model, mut planner, mut report) =
        (Guess::new(layout), Planner::new(layout), reporting_to(watch));
    model.copy(mdp);
    let tolerance = |planner: &Planner| {
        let largest = planner.values[..mdp.states].iter().fold(0.0, |largest, value| value.max(largest));
        (NOISE * largest).clamp(TOLERANCE, LOOSEST)
    };
    for _ in 0..MOST_JUMPS {
        let wanted = tolerance(&planner);
        let (low, high) = on_cpu!(cpu, simd => planner.iterate(simd, &mut model, wanted, f64::NEG_INFINITY));
        if high - low < tolerance(&planner) {
            let gaps = (0..mdp.pairs()).map(|pair| planner.gap(pair / mdp.actions, pair % mdp.actions));
            return Ok(Solution::Found { gain: 0.5 * (low + high), gaps: gaps.collect() });
        }
        jump(mdp, &mut planner, 0.5 * (low + high));
        report(1)?;
    }
    let values = &planner.values[..mdp.states];
    Ok(Solution::TooFar { state: values.iter().position(|&value| value == 0.0).unwrap_or(0) })
}

/// Adds what the greedy policy would gain beyond this `gain`, if each step had a small chance of being the last. That is
/// a step of policy iteration which no closed class can make singular.
fn jump(mdp: &Mdp, planner: &mut Planner, gain: f64) {
    let (mut chain, end) = (Chain::default(), mdp.states);
    chain.explore(end + 1, 0..end, |state, row| {
        if state == end {
            return Stay::step(0.0);
        }
        let action = (0..mdp.actions).find(|&action| planner.gap(state, action) == 0.0);
        let (pair, values) = (state * mdp.actions + action.unwrap_or(0), &planner.values);
        row.extend(mdp.row(pair).chain([(end, 1.0 / STEPS_AHEAD)]));
        let rise: f64 = mdp.row(pair).map(|(to, chance)| chance * (values[to] - values[state])).sum();
        Stay::step(mdp.means[pair] + MOVE * rise - gain)
    });
    for (state, total) in chain.totals().filter(|&(state, _)| state != end) {
        planner.values[state] += total / MOVE;
    }
    let least = planner.values[..end].iter().fold(f64::INFINITY, |least, value| value.min(least));
    planner.values[..end].iter_mut().for_each(|value| *value -= least);
}
