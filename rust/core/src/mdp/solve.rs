//! The best gain of the true MDP, and each pair's gap.

use super::chain::{Chain, Stay};
use super::planning::{Layout, MOVE, Planner};
use super::{process::Mdp, process::TIE, tabular::TabularModel};
use crate::cpu::{Cpu, on_cpu};
use crate::{Result, job::Watch, job::pool::reporting_to};

const TOLERANCE: f64 = 1e-13;
/// What rounding leaves between the bounds, as a share of the largest value. It must not pass `LOOSEST`.
const NOISE: f64 = 32.0 * f64::EPSILON;
const LOOSEST: f64 = 1e-6;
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
    let (mut model, mut planner) = (TabularModel::new(layout), Planner::new(layout));
    let (mut report, mut previous) = (reporting_to(watch), Vec::new());
    model.copy(mdp);
    let tolerance = |planner: &Planner| {
        planner.values[..mdp.states].iter().fold(TOLERANCE, |most, value| most.max(NOISE * value))
    };
    for _ in 0..MOST_JUMPS {
        let wanted = tolerance(&planner).min(LOOSEST);
        let (low, high) = on_cpu!(cpu, simd => planner.iterate(simd, &mut model, wanted, f64::NEG_INFINITY));
        let gaps: Vec<_> =
            (0..mdp.pairs()).map(|pair| planner.gap(pair / mdp.actions, pair % mdp.actions)).collect();
        let mut greedy: Vec<_> = (0..mdp.pairs()).filter(|&pair| gaps[pair] == 0.0).collect();
        greedy.dedup_by_key(|pair| *pair / mdp.actions);
        match tolerance(&planner) {
            noise @ ..=LOOSEST if high - low < noise => {
                // The policy's own gain has more right digits than the bounds do.
                let gain = gains(mdp, &greedy).into_iter().fold(0.0, f64::max);
                let gaps = gaps.into_iter().map(|gap| if gap > TIE { gap } else { 0.0 }).collect();
                return Ok(Solution::Found { gain, gaps });
            }
            LOOSEST.. if greedy == previous => break,
            _ => jump(mdp, &greedy, &mut planner.values[..mdp.states], 0.5 * (low + high)),
        }
        previous = greedy;
        report(1)?;
    }
    let values = &planner.values[..mdp.states];
    Ok(Solution::TooFar { state: values.iter().position(|&value| value == 0.0).unwrap_or(0) })
}

/// The gain from each state, if each plays its one of the `pairs`.
pub fn gains(mdp: &Mdp, pairs: &[usize]) -> Vec<f64> {
    let (mut chain, mut gains) = (Chain::default(), vec![0.0; mdp.states]);
    chain.explore(mdp.states, 0..mdp.states, |state, row| {
        row.extend(mdp.row(pairs[state]));
        Stay::step(mdp.means[pairs[state]])
    });
    chain.gains().for_each(|(state, gain)| gains[state] = gain);
    gains
}

/// Adds what those pairs would earn beyond this `gain`, if each step had a small chance of being the last. That is a step of
/// policy iteration which no closed class can make singular.
fn jump(mdp: &Mdp, pairs: &[usize], values: &mut [f64], gain: f64) {
    let (mut chain, end) = (Chain::default(), mdp.states);
    chain.explore(end + 1, 0..end, |state, row| {
        let Some(&pair) = pairs.get(state) else { return Stay::step(0.0) };
        row.extend(mdp.row(pair).chain([(end, 1.0 / STEPS_AHEAD)]));
        let rise: f64 = mdp.row(pair).map(|(to, chance)| chance * (values[to] - values[state])).sum();
        Stay::step(mdp.means[pair] + MOVE * rise - gain)
    });
    chain
        .totals()
        .filter(|&(state, _)| state != end)
        .for_each(|(state, total)| values[state] += total / MOVE);
    let least = values.iter().fold(f64::INFINITY, |least, value| value.min(least));
    values.iter_mut().for_each(|value| *value -= least);
}
