//! A function of a count, tabulated only as far as some run gets: a search is mostly far shorter than its cap.

use crate::world::arms::BLOCK;
use std::sync::OnceLock;

const PAGE: usize = 512;
/// 18 MiB of pages, which takes in the default cap. Beyond it each value is computed.
const MOST: u64 = 1 << 21;

pub struct LazyTable {
    /// They overlap, so that any block of values is on one page.
    pages: Vec<OnceLock<Box<[f64; PAGE + BLOCK]>>>,
    formula: Box<dyn Fn(f64) -> f64 + Send + Sync>,
}

impl LazyTable {
    pub fn new(longest: u64, formula: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        let pages = (0..longest.min(MOST) as usize / PAGE + 2).map(|_| OnceLock::new()).collect();
        LazyTable { pages, formula: Box::new(formula) }
    }

    #[inline(always)]
    fn page(&self, count: u64) -> Option<&[f64; PAGE + BLOCK]> {
        let first = count as usize / PAGE * PAGE;
        let fill = || Box::new(std::array::from_fn(|offset| self.compute((first + offset) as u64)));
        Some(self.pages.get(count as usize / PAGE)?.get_or_init(fill))
    }

    #[inline(always)]
    pub fn at(&self, count: u64) -> f64 {
        match self.page(count) {
            Some(page) => page[count as usize % PAGE],
            None => self.compute(count),
        }
    }

    /// Up to a block of values from `count` on. Those that are on no page are put into `spare`.
    #[inline(always)]
    pub fn row<'a, const N: usize>(&'a self, count: u64, spare: &'a mut Option<[f64; N]>) -> &'a [f64; N] {
        match self.page(count).and_then(|page| page[count as usize % PAGE..].first_chunk()) {
            Some(values) => values,
            None => crate::cpu::seldom(move || {
                spare.insert(std::array::from_fn(|k| self.compute(count + k as u64)))
            }),
        }
    }

    #[cold]
    #[inline(never)]
    fn compute(&self, count: u64) -> f64 {
        (self.formula)(count as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_the_same_on_a_page_across_two_and_beyond_all() {
        let table = LazyTable::new(u64::MAX, |count| 2.0 * count);
        for count in (500..520).chain(MOST - 10..MOST + 2000) {
            assert_eq!(table.at(count), 2.0 * count as f64);
            assert_eq!(
                *table.row::<BLOCK>(count, &mut None),
                std::array::from_fn(|k| 2.0 * (count + k as u64) as f64)
            );
        }
    }
}
