//! A sparse row that is being added up.

#[derive(Default)]
pub(super) struct Scatter {
    values: Vec<f64>,
    /// A bit for each entry that exists, even if it has underflowed to 0.
    marks: Vec<u64>,
}

impl Scatter {
    /// It must be empty.
    pub fn resize(&mut self, len: usize) {
        self.values.resize(len, 0.0);
        self.marks.resize(len.div_ceil(64), 0);
    }

    #[inline(always)]
    pub fn add(&mut self, at: usize, value: f64) {
        self.values[at] += value;
        self.marks[at / 64] |= 1 << (at % 64);
    }

    #[inline(always)]
    pub fn take(&mut self, at: usize) -> f64 {
        self.marks[at / 64] &= !(1 << (at % 64));
        std::mem::take(&mut self.values[at])
    }

    /// The last entry before `end`, which is at least 1.
    #[inline(always)]
    pub fn last_before(&self, end: usize) -> Option<usize> {
        let mut word = (end - 1) / 64;
        let mut marks = self.marks[word] & u64::MAX >> (63 - (end - 1) % 64);
        while marks == 0 {
            word = word.checked_sub(1)?;
            marks = self.marks[word];
        }
        Some(64 * word + marks.ilog2() as usize)
    }

    /// Moves all entries to the end of `entries`, in order.
    #[inline(always)]
    pub fn drain_into(&mut self, entries: &mut Vec<(usize, f64)>) {
        for (word, marks) in self.marks.iter_mut().enumerate() {
            while *marks != 0 {
                let at = 64 * word + marks.trailing_zeros() as usize;
                entries.push((at, std::mem::take(&mut self.values[at])));
                *marks &= *marks - 1;
            }
        }
    }
}

/// Sparse rows, one after another.
#[derive(Default)]
pub(super) struct Rows {
    pub entries: Vec<(usize, f64)>,
    ends: Vec<usize>,
}

impl Rows {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.ends.clear();
    }

    /// Makes a row of the entries since the last one.
    #[inline(always)]
    pub fn end_row(&mut self) {
        self.ends.push(self.entries.len());
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[(usize, f64)] {
        &self.entries[if row == 0 { 0 } else { self.ends[row - 1] }..self.ends[row]]
    }
}

/// It adds in order, as the twins do.
#[inline(always)]
pub(super) fn dot(row: &[(usize, f64)], values: &[f64]) -> f64 {
    row.iter().fold(0.0, |sum, &(at, weight)| sum + weight * values[at])
}
