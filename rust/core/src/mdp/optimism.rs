//! UCRL2B's model: the best MDP within empirical Bernstein intervals (Fruit, Pirotta and Lazaric, 2020).

use super::counts::Counts;
use super::planning::{Layout, Model};
use super::scatter::{Rows, dot};
use crate::cpu::Row;
use fearless_simd::Simd;
use libm::{log, sqrt};

const UNSEEN: f64 = -1.0;

pub(super) struct Intervals {
    layout: Layout,
    delta: f64,
    rewards: Vec<Row>,
    /// The lower ends of the successors that each pair has had, and how far those may rise.
    lows: Rows,
    rooms: Rows,
    /// For each pair, the mass that the lower ends leave, and the most that any other successor may get.
    spares: Vec<(f64, f64)>,
    /// The states in falling order of their values.
    order: Vec<usize>,
    /// One pair's rooms, by successor.
    room: Vec<f64>,
}

impl Intervals {
    pub fn new(layout: Layout, delta: f64) -> Self {
        let (order, room) = ((0..layout.states).collect(), vec![UNSEEN; layout.states]);
        let (lows, rooms, spares) = Default::default();
        Intervals { layout, delta, rewards: layout.table(), lows, rooms, spares, order, room }
    }

    pub fn update(&mut self, counts: &Counts) {
        self.lows.clear();
        self.rooms.clear();
        self.spares.clear();
        let events = 18.0 * counts.plays.len() as f64;
        for (pair, plays) in counts.plays.iter().map(|plays| plays.max(1.0)).enumerate() {
            let rate = log(events * plays / self.delta) / plays;
            let width = |variance: f64| 2.0 * sqrt(variance * rate) + 6.0 * rate;
            let mean = counts.sums[pair] / plays;
            let variance = (counts.squares[pair] / plays - mean * mean).max(0.0);
            let (state, action) = (pair / self.layout.actions, pair % self.layout.actions);
            self.rewards[self.layout.vector(state, action)].0[state % 8] = (mean + width(variance)).min(1.0);
            let mut placed = 0.0;
            for &(to, count) in counts.successors(pair) {
                let share = count / plays;
                let width = width(share * (1.0 - share));
                let low = (share - width).max(0.0);
                self.lows.entries.push((to, low));
                self.rooms.entries.push((to, (share + width).min(1.0) - low));
                placed += low;
            }
            self.lows.end_row();
            self.rooms.end_row();
            self.spares.push((1.0 - placed, width(0.0).min(1.0)));
        }
    }

    /// From the lower ends, the spare mass goes to the best states first.
    fn best_mean(&mut self, pair: usize, values: &[f64]) -> f64 {
        let ((mut spare, unseen), mut mean) = (self.spares[pair], dot(self.lows.row(pair), values));
        self.rooms.row(pair).iter().for_each(|&(to, room)| self.room[to] = room);
        for &to in &self.order {
            let mass = spare.min(if self.room[to] == UNSEEN { unseen } else { self.room[to] });
            (mean, spare) = (mean + mass * values[to], spare - mass);
            if spare <= 0.0 {
                break;
            }
        }
        self.rooms.row(pair).iter().for_each(|&(to, _)| self.room[to] = UNSEEN);
        mean
    }
}

impl Model for Intervals {
    fn look_ahead<S: Simd>(&mut self, _: S, values: &[f64], ahead: &mut [Row]) {
        self.order.sort_by(|&a, &b| values[b].total_cmp(&values[a]).then(a.cmp(&b)));
        let Layout { states, actions } = self.layout;
        for state in 0..states {
            for action in 0..actions {
                ahead[self.layout.vector(state, action)].0[state % 8] =
                    self.best_mean(state * actions + action, values);
            }
        }
    }

    #[inline(always)]
    fn rewards(&self) -> &[Row] {
        &self.rewards
    }
}
