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
    /// The highest bound of any other arm.
    pub rival: f64,
    /// The lanes of the present states that are known to win, whatever their bounds.
    pub won: u64,
    /// The most pulls that the arm may reach.
    pub last: u64,
}

impl NextStates {
    pub fn new(arm: usize, tape: Tape) -> Self {
        NextStates { states: IndexGroup { arm: [arm as f64; 8], ..IndexGroup::SPARE }, until: 0, tape }
    }

    /// Makes the states those of the next pull and of this window. Returns whether that took work.
    #[inline(always)]
    pub fn refresh<S: Simd>(
        &mut self,
        simd: S,
        formula: &Applied<impl CompiledIndex>,
        window: &TermWindow,
    ) -> bool {
        let stale = self.tape.pulls.is_multiple_of(8) | (self.until != window.end);
        if stale {
            self.bound(simd, formula, window);
            self.until = window.end;
        }
        stale
    }

    #[inline(always)]
    fn bound<S: Simd>(&mut self, simd: S, formula: &Applied<impl CompiledIndex>, window: &TermWindow) {
        let (n, mean) = self.tape.eight(simd);
        (self.states.n, self.states.mean) = (n.to_array(), mean.to_array());
        formula.bound(&window.spans, std::slice::from_mut(&mut self.states));
    }

    /// The count of the first state that is not sure to win. The tape moves on to the eight that holds it.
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
            won |= f64x8::load_array_ref(simd, &self.states.low).simd_gt(lead.rival).to_bitmask();
            // A branch that is foreseen lets the next eight start before these are done.
            if won != 0xff || first + 8 >= lead.last {
                return (first + u64::from(won.trailing_ones()) + 1).min(lead.last);
            }
            (first, won) = (first + 8, 0);
            self.tape.pulls = first;
            self.bound(simd, formula, window);
        }
    }
}
