//! The built-in learners: three explorers, and the gate that can stand in front of each.

use super::chain::{Chain, Stay};
use super::planning::{Layout, Model, Planner};
use super::tabular::{TabularModel, empirical};
use super::{counts::Counts, optimism::Intervals, process::TIE};
use crate::cpu::{Cpu, on_cpu};
use crate::{Result, random::PolicyRng};
use serde::Deserialize;

pub trait EpisodeLearner {
    /// Sets each state's action for the next episode, and returns the most steps that this may take.
    fn plan(&mut self, counts: &Counts, policy: &mut [usize]) -> Result<u64>;
}

#[derive(Deserialize)]
pub struct LearnerSpec {
    explorer: ExplorerSpec,
    /// The level of its gate, if it has one.
    gate: Option<f64>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "name", rename_all = "lowercase")]
enum ExplorerSpec {
    Ucrl2b { delta: f64 },
    Psrl,
    Tsde,
}

impl LearnerSpec {
    pub fn parse(json: &str) -> Result<Self> {
        crate::parse(json)
    }
}

enum Explorer {
    Ucrl2b(Intervals),
    Psrl(TabularModel),
    /// It has the length of its last episode, and the step at which one began that it has not yet measured.
    Tsde {
        draw: TabularModel,
        length: u64,
        began: Option<u64>,
    },
}

pub(super) struct BuiltInMdpLearner {
    gate: Option<Gate>,
    explorer: Explorer,
    planner: Planner,
    rng: PolicyRng,
    cpu: Cpu,
}

impl BuiltInMdpLearner {
    pub fn new(spec: &LearnerSpec, layout: Layout, rng: PolicyRng, cpu: Cpu) -> Self {
        let explorer = match spec.explorer {
            ExplorerSpec::Ucrl2b { delta } => Explorer::Ucrl2b(Intervals::new(layout, delta)),
            ExplorerSpec::Psrl => Explorer::Psrl(TabularModel::new(layout)),
            ExplorerSpec::Tsde => Explorer::Tsde { draw: TabularModel::new(layout), length: 0, began: None },
        };
        let gate = spec.gate.map(|level| Gate {
            level: level - TIE,
            estimate: TabularModel::new(layout),
            planner: Planner::new(layout),
            chain: Chain::default(),
        });
        BuiltInMdpLearner { gate, explorer, planner: Planner::new(layout), rng, cpu }
    }
}

impl EpisodeLearner for BuiltInMdpLearner {
    fn plan(&mut self, counts: &Counts, policy: &mut [usize]) -> Result<u64> {
        let BuiltInMdpLearner { gate, explorer, planner, rng, cpu } = self;
        if let Explorer::Tsde { length, began, .. } = explorer {
            *length = began.take().map_or(*length, |began| counts.steps - began);
        }
        if gate.as_mut().is_some_and(|gate| gate.passes(*cpu, counts, rng, policy)) {
            return Ok(u64::MAX);
        }
        match explorer {
            Explorer::Psrl(draw) | Explorer::Tsde { draw, .. } => {
                draw.draw(counts, rng);
                iterate(*cpu, planner, draw, counts, f64::NEG_INFINITY);
            }
            Explorer::Ucrl2b(intervals) => {
                intervals.update(counts);
                iterate(*cpu, planner, intervals, counts, f64::NEG_INFINITY);
            }
        }
        planner.greedy(counts, rng, policy);
        let Explorer::Tsde { length, began, .. } = explorer else { return Ok(u64::MAX) };
        *began = Some(counts.steps);
        Ok(*length + 1)
    }
}

/// Plans to a tolerance of 1/√(t + 1), and returns a bound on every gain.
#[inline(never)]
fn iterate(cpu: Cpu, planner: &mut Planner, model: &mut impl Model, counts: &Counts, floor: f64) -> f64 {
    let tolerance = 1.0 / (counts.steps as f64 + 1.0).sqrt();
    on_cpu!(cpu, simd => planner.iterate(simd, model, tolerance, floor).1)
}

struct Gate {
    level: f64,
    estimate: TabularModel,
    planner: Planner,
    chain: Chain,
}

impl Gate {
    /// Whether the greedy `policy` of the empirical MDP reaches the level there, from the current state.
    fn passes(&mut self, cpu: Cpu, counts: &Counts, rng: &mut PolicyRng, policy: &mut [usize]) -> bool {
        self.estimate.estimate(counts);
        if iterate(cpu, &mut self.planner, &mut self.estimate, counts, self.level) < self.level {
            return false;
        }
        self.planner.greedy(counts, rng, policy);
        // Unplayed pairs share one row to all states, as a further state that takes no time.
        let (anywhere, actions) = (policy.len(), counts.plays.len() / policy.len());
        self.chain.explore(anywhere + 1, [counts.state].into_iter(), |state, row| {
            let Some(action) = policy.get(state) else {
                row.extend((0..anywhere).map(|to| (to, 1.0 / anywhere as f64)));
                return Stay::default();
            };
            let pair = state * actions + action;
            row.extend((counts.plays[pair] == 0.0).then_some((anywhere, 1.0)));
            Stay::step(empirical(counts, pair, row))
        });
        self.chain.gains().next().is_some_and(|(_, gain)| gain >= self.level)
    }
}
