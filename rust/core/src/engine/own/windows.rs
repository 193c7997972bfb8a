//! The parts of an index that depend on t alone, its terms, over a window of steps.

use super::Formula;
use crate::table::TABLE_CAP;

#[derive(Default)]
pub struct Window {
    start: u64,
    /// The first step after it.
    pub end: u64,
    /// A row of terms for each step.
    rows: Vec<f64>,
    /// Each term's least and greatest value. Both are NaN if it ever is.
    pub spans: Vec<f64>,
}

impl Window {
    /// Becomes the window that starts at `start`. A longer one has wider bounds, and costs less to keep up.
    pub fn open(&mut self, formula: &impl Formula, start: u64) {
        let terms = formula.terms();
        if terms == 0 {
            (self.start, self.end) = (start, u64::MAX);
            return;
        }
        let steps = (start / 32).clamp(8, 1024).next_multiple_of(8);
        (self.start, self.end) = (start, start + steps);
        self.rows.resize(steps as usize * terms, 0.0);
        formula.fill_terms(start, &mut self.rows);
        self.spans.clear();
        for term in 0..terms {
            let values = self.rows[term..].iter().step_by(terms);
            let span = values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &value| {
                if value.is_nan() || low.is_nan() { [f64::NAN; 2] } else { [low.min(value), high.max(value)] }
            });
            self.spans.extend(span);
        }
    }

    #[inline(always)]
    pub fn terms_at(&self, t: u64) -> &[f64] {
        let terms = self.spans.len() / 2;
        &self.rows[(t - self.start) as usize * terms..][..terms]
    }
}

/// The windows that all runs share, from `start` until the horizon or a table's cap.
pub fn first_windows(formula: &impl Formula, mut start: u64, horizon: u64) -> Vec<Window> {
    let (mut windows, mut entries) = (Vec::new(), 0);
    while start <= horizon && entries < TABLE_CAP {
        let mut window = Window::default();
        window.open(formula, start);
        (start, entries) = (window.end, entries + window.rows.len());
        windows.push(window);
    }
    windows
}
