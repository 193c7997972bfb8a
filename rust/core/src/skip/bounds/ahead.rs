//! An arm's next states under a compiled index, and how long their bounds keep it in the lead.

use crate::learner::{CompiledIndex, IndexGroup, index::terms::TermWindow};
use crate::{memory::Aim, skip::tape::Tape};
use fearless_simd::{f64x8, prelude::*};

/// A formula in one run.
pub struct Applied<'a, F> {
    formula: &'a F,
    aim: Aim,
}

impl<'a, F: CompiledIndex> Applied<'a, F> {
    #[inline(always)]
    pub fn new(formula: &'a F, aim: Aim) -> Self {
        Applied { formula, aim }
    }

    #[inline(always)]
    pub fn score(&self, terms: &[[f64; 8]], groups: &mut [IndexGroup]) {
        self.formula.score(&self.aim, terms, groups);
    }

    #[inline(always)]
    pub fn bound(&self, spans: &[[f64; 3]], groups: &mut [IndexGroup]) {
        self.formula.bound(&self.aim, spans, groups);
    }
}

#[repr(C)]
pub struct NextStates {
    /// The arm's state after each of the eight pulls that the tape is at.
    pub states: IndexGroup,
    /// The end of the window that their bounds are for.
    until: u64,
    pub tape: Tape,
}

#[derive(Clone, Copy)]
pub struct Lead {
    /// The highest bound of any other arm. If this one `trails`, it is the chosen arm's low bound.
    pub rival: f64,
    pub trails: bool,
    /// The lanes of the present states that are known to win, whatever their bounds.
    pub won: u64,
    /// The most pulls that the arm may reach.
    pub last: u64,
}

impl NextStates {
    pub fn new(arm: usize, tape: Tape) -> Self {
        NextStates { states: IndexGroup { arm: [arm as f64; 8], ..IndexGroup::SPARE }, until: 0, tape }
    }

    /// Whether the states are not those of the next pull and of this window, if that is at step `t`.
    #[inline(always)]
    pub fn is_stale(&self, window: &TermWindow, t: u64) -> bool {
        self.tape.pulls.is_multiple_of(8) | (self.until != window.end) | !self.tape.holds_at(t)
    }

    /// Works out the states of the next pulls and their bounds for this window, once the tape is ready.
    #[inline(always)]
    pub fn bound<S: Simd>(&mut self, simd: S, formula: &Applied<impl CompiledIndex>, window: &TermWindow) {
        let (n, mean) = self.tape.eight(simd);
        (self.states.n, self.states.mean) = (n.to_array(), mean.to_array());
        self.until = window.end;
        formula.bound(&window.spans, std::slice::from_mut(&mut self.states));
    }

    /// The count of the first state that is not sure to leave the choice as it is. The tape moves on to the eight that holds it.
    #[inline(always)]
    pub fn stay<S: Simd>(
        &mut self,
        simd: S,
        formula: &Applied<impl CompiledIndex>,
        window: &TermWindow,
        lead: Lead,
    ) -> u64 {
        let (mut first, mut won) = (self.tape.pulls / 8 * 8, lead.won | ((1 << (self.tape.pulls % 8)) - 1));
        loop {
            won |= match lead.trails {
                false => f64x8::load_array_ref(simd, &self.states.low).simd_gt(lead.rival).to_bitmask(),
                true => f64x8::load_array_ref(simd, &self.states.high).simd_lt(lead.rival).to_bitmask(),
            };
            // A branch that is foreseen lets the next eight start before these are done.
            if won != 0xff || first + 8 >= lead.last {
                return (first + u64::from(won.trailing_ones()) + 1).min(lead.last);
            }
            (first, won) = (first + 8, 0);
            self.tape.pulls = first;
            self.tape.ready(simd);
            self.tape.finish_block(simd);
            self.bound(simd, formula, window);
        }
    }
}
