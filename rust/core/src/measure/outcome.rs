//! What a range of runs comes to.

use super::ledger::{EVENTS, FINALS, Ledger, Stretch};
use super::measures::Measures;
use super::moments::{MergeTree, Moments};
use crate::{Error, Result, cpu::vectorized, memory::stats::Stats};
use fearless_simd::Simd;

/// Each table but `stretches` has a row for each run. [`super::columns`] names the columns.
pub struct Outcome {
    pub pulls: Vec<i64>,
    pub finals: Vec<f64>,
    pub events: Vec<i64>,
    /// Each run's curves are kept only if they are asked for.
    pub curves: Vec<f64>,
    pub stretches: Vec<Stretch>,
    /// The numbers in a compiled rule's fields at the end.
    pub fields: Vec<f64>,
    pub tree: MergeTree,
    runs: usize,
}

pub(crate) fn zeros<T: Clone + Default>(rows: usize, columns: usize) -> Result<Vec<T>> {
    let (mut table, len) = (Vec::new(), rows.checked_mul(columns).ok_or(Error::OutOfMemory)?);
    table.try_reserve_exact(len).map_err(|_| Error::OutOfMemory)?;
    table.resize(len, T::default());
    Ok(table)
}

pub(crate) fn paste<T: Copy>(table: &mut [T], row: usize, piece: &[T], rows: usize) {
    table[row * (piece.len() / rows)..][..piece.len()].copy_from_slice(piece);
}

/// Each checkpoint's measures, followed by its row of each of the `further` tables.
fn joined<const N: usize>(curve: Vec<[f64; N]>, further: [&[f64]; 2]) -> Vec<f64> {
    let widths = further.map(|table| if table.is_empty() { 0 } else { table.len() / curve.len() });
    if widths == [0; 2] {
        return curve.into_flattened();
    }
    let mut rows = Vec::with_capacity((N + widths[0] + widths[1]) * curve.len());
    for (row, measures) in curve.iter().enumerate() {
        rows.extend(measures);
        further.iter().zip(widths).for_each(|(table, width)| rows.extend(&table[row * width..][..width]));
    }
    rows
}

impl Outcome {
    pub(crate) fn new(measures: &Measures, runs: usize) -> Result<Self> {
        let kept = if measures.keep_curves { measures.curve_len() } else { 0 };
        Outcome::sized(runs, measures.world.arms(), measures.requested(), kept)
    }

    /// For so many regrets on request, and so many numbers that are `kept` of each run's curves.
    pub(crate) fn sized(runs: usize, arms: usize, requested: usize, kept: usize) -> Result<Self> {
        Ok(Outcome {
            pulls: zeros(runs, arms)?,
            finals: zeros(runs, FINALS + requested)?,
            events: zeros(runs, EVENTS.len())?,
            curves: zeros(runs, kept)?,
            stretches: Vec::new(),
            fields: Vec::new(),
            tree: MergeTree::default(),
            runs,
        })
    }

    /// Takes in a run that has reached the horizon.
    #[inline(never)]
    pub(crate) fn add_run<S: Simd>(
        &mut self,
        simd: S,
        row: usize,
        stats: &Stats,
        ledger: &mut Ledger,
        fields: &[f64],
    ) {
        let meters = ledger.meters.take();
        let (requested, latest) =
            meters.as_ref().map_or((&[][..], &[][..]), |meters| (&meters.curve, meters.latest()));
        let finals = &mut self.finals[row * (FINALS + latest.len())..];
        finals[..FINALS].copy_from_slice(&ledger.finals(stats));
        finals[FINALS..][..latest.len()].copy_from_slice(latest);
        for (slot, (_, event)) in self.events[row * EVENTS.len()..].iter_mut().zip(EVENTS) {
            *slot = event(ledger);
        }
        for (pulls, seen) in self.pulls[row * stats.arms()..].iter_mut().zip(stats.iter()) {
            *pulls = seen.n as i64;
        }
        let curve = joined(std::mem::take(&mut ledger.curve), [requested, fields]);
        if !self.curves.is_empty() {
            paste(&mut self.curves, row, &curve, 1);
        }
        self.stretches.append(&mut ledger.stretches);
        vectorized!(simd, self.tree.insert(row as u64, Moments::of(curve)));
    }

    /// Takes in the outcome of the runs from `row` on.
    pub(crate) fn add_outcome(&mut self, row: usize, mut piece: Outcome) -> Result<()> {
        if self.fields.is_empty() {
            self.fields = zeros(self.runs, piece.fields.len() / piece.runs)?;
        }
        paste(&mut self.fields, row, &piece.fields, piece.runs);
        paste(&mut self.pulls, row, &piece.pulls, piece.runs);
        paste(&mut self.finals, row, &piece.finals, piece.runs);
        paste(&mut self.events, row, &piece.events, piece.runs);
        paste(&mut self.curves, row, &piece.curves, piece.runs);
        self.stretches.append(&mut piece.stretches);
        self.tree.insert(row as u64, piece.tree.finish());
        Ok(())
    }
}
