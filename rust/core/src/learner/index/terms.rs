//! The parts of an index that depend on t alone, its terms, over a window of steps.

use super::code::CompiledIndex;
use crate::table::TABLE_CAP;
use std::sync::Arc;

#[derive(Default)]
pub struct TermWindow {
    start: u64,
    /// The first step after it.
    pub end: u64,
    /// A row for each term, with eight spare entries before and after those of the steps.
    rows: Vec<f64>,
    /// Each term's least and greatest value, and the ratio of their roots. All are NaN if it ever is.
    pub spans: Vec<[f64; 3]>,
}

impl TermWindow {
    /// Becomes the window that starts at `start`. A longer one has wider bounds, and costs less to keep up.
    pub fn open(&mut self, formula: &impl CompiledIndex, start: u64) {
        let terms = formula.terms();
        if terms == 0 {
            (self.start, self.end) = (start, u64::MAX);
            return;
        }
        let steps = (start / 80).clamp(24, 1024).next_multiple_of(8);
        (self.start, self.end) = (start, start + steps);
        let (width, mut block) = (self.width(), vec![[0.0; 8]; terms]);
        self.rows.resize(width * terms, 0.0);
        for step in (0..steps).step_by(8) {
            formula.fill_terms(start + step, &mut block);
            for (row, values) in self.rows.chunks_exact_mut(width).zip(&block) {
                row[8 + step as usize..][..8].copy_from_slice(values);
            }
        }
        self.spans.clear();
        for row in self.rows.chunks_exact(width) {
            let (mut low, mut high, mut nan) = (f64::INFINITY, f64::NEG_INFINITY, false);
            for &value in &row[8..width - 8] {
                (low, high, nan) = (low.min(value), high.max(value), nan | value.is_nan());
            }
            self.spans.push(if nan { [f64::NAN; 3] } else { [low, high, low.sqrt() / high.sqrt()] });
        }
    }

    #[inline(always)]
    pub fn covers(&self, t: u64) -> bool {
        (self.start..self.end).contains(&t)
    }

    #[inline(always)]
    fn width(&self) -> usize {
        ((self.end - self.start) as usize).saturating_add(16)
    }

    /// Each term at step `t`, in all lanes.
    #[inline(always)]
    pub fn at(&self, t: u64, terms: &mut [[f64; 8]]) {
        for (term, lanes) in terms.iter_mut().enumerate() {
            *lanes = [self.rows[term * self.width() + (t + 8 - self.start) as usize]; 8];
        }
    }

    /// Each term at eight steps in a row, of which `t` is the one in `lane`. Steps outside the window get any number.
    #[inline(always)]
    pub fn around(&self, t: u64, lane: u64, terms: &mut [[f64; 8]]) {
        for (term, lanes) in terms.iter_mut().enumerate() {
            lanes.copy_from_slice(
                &self.rows[term * self.width() + (t + 8 - self.start - lane) as usize..][..8],
            );
        }
    }
}

/// The windows that all runs share, from `start` until the horizon or a table's cap.
pub fn first_windows(formula: &impl CompiledIndex, mut start: u64, horizon: u64) -> Arc<[TermWindow]> {
    let (mut windows, mut entries) = (Vec::new(), 0);
    while start <= horizon && entries < TABLE_CAP {
        let mut window = TermWindow::default();
        window.open(formula, start);
        (start, entries) = (window.end, entries + window.rows.len());
        windows.push(window);
    }
    windows.into()
}
