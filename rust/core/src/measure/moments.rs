//! Means and spreads over runs, merged in a fixed tree so that no schedule changes a bit.

use std::collections::btree_map::{BTreeMap, Entry};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Moments {
    pub count: u64,
    pub mean: Vec<f64>,
    /// Sums of squared deviations from the mean.
    pub squares: Vec<f64>,
}

impl Moments {
    pub fn of(values: Vec<f64>) -> Self {
        Moments { count: 1, squares: vec![0.0; values.len()], mean: values }
    }

    /// Chan, Golub and LeVeque (1979).
    #[inline(always)]
    fn merge(mut self, later: Moments) -> Self {
        let share = later.count as f64 / (self.count + later.count) as f64;
        let weight = self.count as f64 * share;
        let ours = self.mean.iter_mut().zip(&mut self.squares);
        for ((mean, squares), (other_mean, other_squares)) in ours.zip(later.mean.iter().zip(&later.squares))
        {
            let difference = other_mean - *mean;
            *mean += difference * share;
            *squares += other_squares + difference * difference * weight;
        }
        self.count += later.count;
        self
    }
}

/// Takes pieces in any order. All but the last must hold 2ᵏ runs and start at a multiple of 2ᵏ.
#[derive(Default)]
pub struct MergeTree(BTreeMap<u64, Moments>);

impl MergeTree {
    #[inline(always)]
    pub fn insert(&mut self, mut start: u64, mut piece: Moments) {
        while piece.count.is_power_of_two() {
            let other = start ^ piece.count;
            let sibling = match self.0.entry(other) {
                Entry::Occupied(entry) if entry.get().count == piece.count => entry.remove(),
                _ => break,
            };
            piece = if other < start { sibling.merge(piece) } else { piece.merge(sibling) };
            start = start.min(other);
        }
        self.0.insert(start, piece);
    }

    pub fn finish(self) -> Moments {
        self.0.into_values().rev().reduce(|later, earlier| earlier.merge(later)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reduce(values: &[f64], size: usize) -> Moments {
        let mut tree = MergeTree::default();
        for (index, piece) in values.chunks(size).enumerate().rev() {
            let moments = if size == 1 { Moments::of(piece.to_vec()) } else { reduce(piece, 1) };
            tree.insert((index * size) as u64, moments);
        }
        tree.finish()
    }

    #[test]
    fn the_size_of_the_pieces_changes_no_bit() {
        for count in 1..70 {
            let values: Vec<f64> = (0..count).map(|i| f64::from(i).sin()).collect();
            for size in [2, 4, 16, 64] {
                assert_eq!(reduce(&values, size), reduce(&values, 1));
            }
        }
    }

    #[test]
    fn a_large_mean_does_not_swamp_the_spread() {
        let moments = reduce(&[1e12 + 1.0, 1e12 + 3.0, 1e12 + 5.0, 1e12 + 7.0], 1);
        assert_eq!((moments.mean[0], moments.squares[0]), (1e12 + 4.0, 20.0));
    }
}
