//! An arm's running sums as a lazily drawn binary tree.
//!
//! Blocks of doubling length get their total first, and a block's midpoint is drawn given its ends. Each
//! position is drawn from its own key, so the sums do not depend on which of them are ever looked at.

use crate::random::{Key, Purpose, Words, Ziggurat, binomial, split};
use crate::world::arms::{Arm, Shape};
use crate::{Error, Result, table::Table};
use crate::{memory::stats::ArmStats, world::Streak};
use std::f64::consts::LN_2;

/// −ln(2.5·10⁻²⁶), the chance that is allowed for each pull of a block and each of a corridor's two lines.
const SURE: f64 = 59.0;

/// After `pulls` pulls: the standard Brownian motion of a Gaussian arm, or a Bernoulli arm's successes.
#[derive(Clone, Copy, Default)]
struct Node {
    pulls: u64,
    x: f64,
}

pub struct Path {
    key: Key,
    /// The chance of a success, or `None` for a Gaussian arm.
    p: Option<f64>,
    offset: f64,
    factor: f64,
    streak: Streak,
    here: Node,
    /// The end of the next block, and the ends of the larger blocks around it, nearest last.
    next: Node,
    beyond: Vec<Node>,
}

impl Path {
    pub fn new(arms: &[Arm], arm: usize, seed: u64, run: u64) -> Result<Self> {
        let (p, offset, factor) = match arms.get(arm) {
            Some(&Arm { shape: Shape::Gaussian, offset, factor }) => (None, offset, factor),
            Some(&Arm { shape: Shape::Bernoulli { p }, offset, factor }) => (Some(p), offset, factor),
            _ => return Err(Error::Invalid("the leap engine needs Gaussian or Bernoulli arms".into())),
        };
        let (key, (here, next, beyond)) =
            (Key::new(seed, run, Purpose::Tree).child(arm as u64), Default::default());
        let mut path = Path { key, p, offset, factor, streak: arms[arm].streak(), here, next, beyond };
        path.next = path.extend();
        Ok(path)
    }

    #[inline(always)]
    pub fn seen(&self, widths: &Table) -> ArmStats {
        ArmStats::after(self.here.pulls, self.sum(), self.streak, widths.at(self.here.pulls))
    }

    #[inline(always)]
    fn sum_at(&self, node: Node) -> f64 {
        self.offset * node.pulls as i64 as f64 + self.factor * node.x
    }

    #[inline(always)]
    pub fn sum(&self) -> f64 {
        self.sum_at(self.here)
    }

    /// The next block's length, and the sum at its end.
    #[inline(always)]
    pub fn block(&self) -> (u64, f64) {
        (self.next.pulls - self.here.pulls, self.sum_at(self.next))
    }

    /// The block that doubles the pulls so far.
    #[inline]
    fn extend(&self) -> Node {
        let length = self.here.pulls.max(1);
        let (pulls, h) = (self.here.pulls + length, length as f64);
        let mut words = self.key.child(pulls).words();
        let gain = match self.p {
            None => h.sqrt() * Ziggurat::get().sample(words.word()),
            Some(p) => binomial(h, p, &mut words),
        };
        Node { pulls, x: self.here.x + gain }
    }

    /// Halves the next block, which must be longer than one pull.
    #[inline(always)]
    pub fn halve(&mut self) {
        let half = (self.next.pulls - self.here.pulls) / 2;
        let (pulls, h, total) = (self.here.pulls + half, half as i64 as f64, self.next.x - self.here.x);
        let mut words = self.key.child(pulls).words();
        let gain = match self.p {
            None => 0.5 * total + (0.5 * h).sqrt() * Ziggurat::get().sample(words.word()),
            Some(_) => split(h, total, &mut words),
        };
        self.beyond.push(std::mem::replace(&mut self.next, Node { pulls, x: self.here.x + gain }));
    }

    /// Moves to the end of the next block.
    #[inline(always)]
    pub fn take(&mut self) {
        self.here = self.next;
        self.next = self.beyond.pop().unwrap_or_else(|| self.extend());
    }

    /// Pulls once.
    #[inline(always)]
    pub fn step(&mut self) -> f64 {
        while self.block().0 > 1 {
            self.halve();
        }
        self.take();
        self.sum()
    }

    /// Whether the sum all but surely stays above a line that it clears by `first` and `last` at the block's ends.
    #[inline(always)]
    pub fn stays_above(&self, first: f64, last: f64) -> bool {
        let (h, least) = (self.block().0 as i64 as f64, first.min(last));
        // h is a power of two.
        let ln_h = LN_2 * f64::from(self.block().0.trailing_zeros());
        least > 0.0
            && match self.p {
                // A Brownian bridge touches the line with chance exp(−2 first last / (sd² h)).
                None => 2.0 * first * last > (SURE - ln_h) * self.factor * self.factor * h,
                Some(_) => {
                    // No order of the wins and losses strays further than this from a straight line.
                    let wins = self.next.x - self.here.x;
                    let spread = wins * (h - wins) * (1.0 / h);
                    // Independent coins with the block's own rate have its total with a chance of 1/√(2h) or more. Bernstein's
                    // martingales bound their way to the line, and the way back.
                    let variance = spread + first.max(last) * (2.0 / 3.0);
                    (least > spread) | (2.0 * first * last > (SURE - 0.5 * (ln_h - LN_2)) * variance)
                }
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The chance that so many `wins` among `h` pulls, in random order, ever touch a line that their ends clear so.
    fn chance_to_touch(h: usize, wins: usize, [first, last]: [f64; 2]) -> f64 {
        let (mut chances, mut touched) = (vec![0.0; wins + 2], 0.0);
        chances[0] = 1.0;
        for pulls in 1..=h {
            for had in (0..=wins).rev() {
                let won = chances[had] * ((wins - had) as f64 / (h - pulls + 1) as f64).min(1.0);
                (chances[had], chances[had + 1]) = (chances[had] - won, chances[had + 1] + won);
            }
            let line = (wins as f64 + first - last) * pulls as f64 / h as f64 - first;
            touched += (0..=wins)
                .filter(|&had| had as f64 <= line)
                .map(|had| std::mem::take(&mut chances[had]))
                .sum::<f64>();
        }
        touched
    }

    #[test]
    fn a_coins_block_is_taken_only_within_its_chance_of_error() {
        let mut path = Path::new(&[Arm::new("bernoulli", &[0.5], &[], false).unwrap()], 0, 1, 0).unwrap();
        for (h, wins) in [(2, 1), (64, 3), (256, 128), (4096, 60), (4096, 400), (4096, 2048), (2048, 1900)] {
            path.next = Node { pulls: h as u64, x: wins as f64 };
            let (allowed, ends) =
                (2.5e-26 * h as f64, |x: u32, by: [f64; 2]| by.map(|by| by * f64::from(x) / 4.0));
            for by in [[1.0, 1.0], [1.0, 1.5], [4.0, 1.0], [1.0, 4.0]] {
                let least = (1..).find(|&x| path.stays_above(ends(x, by)[0], ends(x, by)[1])).unwrap();
                assert!(chance_to_touch(h, wins, ends(least, by)) < allowed, "{wins} in {h}, {by:?}");
                assert!(
                    by != [1.0; 2] || chance_to_touch(h, wins, ends(least / 2, by)) > allowed,
                    "{wins} in {h}"
                );
            }
        }
    }
}
