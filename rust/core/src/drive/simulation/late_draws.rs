//! In a world with bars: what a cohort is to be shown of the draws whose rewards are on their way.

use crate::cpu::Row;
use crate::world::{Bar, Bars, Draws};
use fearless_simd::{f64x8, prelude::*};
use std::sync::Arc;

#[derive(Clone)]
pub struct LateDraws {
    bars: Arc<Bars>,
    /// A ring with a row for each step that may be unseen.
    shown: Vec<Row>,
    /// The next step, and the oldest one that is unseen.
    head: Place,
    tail: Place,
}

/// A step's row in the ring, and its place in the list of bars.
#[derive(Clone, Copy, Default)]
struct Place {
    row: usize,
    turn: usize,
}

impl LateDraws {
    pub fn new(bars: &Arc<Bars>, rows: usize) -> Self {
        LateDraws {
            bars: bars.clone(),
            shown: vec![Row([0.0; 8]); rows],
            head: Place::default(),
            tail: Place::default(),
        }
    }

    #[inline(always)]
    pub fn next_bar(&self) -> Bar {
        *self.bars.in_turn(self.head.turn)
    }

    /// Takes the draws of the next step.
    #[inline(always)]
    pub fn send<S: Simd>(&mut self, draws: f64x8<S>) {
        self.shown[self.head.row].0 = self.bars.shown(self.next_bar(), draws).to_array();
        self.head = self.after(self.head);
    }

    /// Hands over the draws behind the oldest `pulls`.
    #[inline(always)]
    pub fn take_oldest<'a>(&'a mut self, pulls: &'a [(usize, f64)]) -> Draws<'a> {
        let Place { row, turn } = self.tail;
        self.tail = self.after(self.tail);
        Draws { bar: self.bars.in_turn(turn), pulls, shown: &self.shown[row].0 }
    }

    #[inline(always)]
    fn after(&self, Place { row, turn }: Place) -> Place {
        let next = |place: usize, count| if place + 1 == count { 0 } else { place + 1 };
        Place { row: next(row, self.shown.len()), turn: next(turn, self.bars.period()) }
    }
}
