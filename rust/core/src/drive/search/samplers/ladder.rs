//! The largest of mean + c·width among many arms, and a pick among those that tie for it, without a pass over them.
//!
//! It is a kinetic tournament: each match also knows up to which c its result stands, and how many arms share it.

use crate::{policies::slack, random::PolicyRng};

/// With fewer arms, a pass over all of them is as quick.
pub const MANY_ARMS: usize = 1500;

#[derive(Clone, Copy, PartialEq)]
struct Match {
    /// The winner's mean and width.
    mean: f64,
    width: f64,
    /// No arm of this match has a larger score than the winner while c is at most this.
    until: f64,
    /// How many have the winner's mean and width, or 0 if rounding could make yet another arm tie with them.
    equals: usize,
}

impl Match {
    fn of_arm((mean, width): (f64, f64)) -> Self {
        let width = if mean > f64::NEG_INFINITY { width } else { 0.0 };
        Match { mean, width, until: f64::INFINITY, equals: 1 }
    }

    fn score(&self, c: f64) -> f64 {
        self.mean + self.width * c
    }

    fn between(a: &Match, b: &Match, c: f64) -> Self {
        let until = a.until.min(b.until);
        if (a.mean, a.width) == (b.mean, b.width) {
            return Match {
                until,
                equals: if a.equals.min(b.equals) > 0 { a.equals + b.equals } else { 0 },
                ..*a
            };
        }
        let (winner, loser) = if (a.score(c), a.mean) > (b.score(c), b.mean) { (a, b) } else { (b, a) };
        let margin = if c > 0.0 { slack(winner.score(c).abs() + 8.0 * c) } else { 0.0 };
        let (lead, gain) = (winner.score(c) - loser.score(c) - margin, loser.width - winner.width);
        let stands = match lead > 0.0 {
            // Rounding can make such a loser level with the winner, but never put it ahead.
            is_clear if gain <= 0.0 && (is_clear || loser.mean <= winner.mean) => f64::INFINITY,
            true => c + lead / gain,
            false => c,
        };
        Match { until: until.min(stands), equals: if lead > 0.0 { winner.equals } else { 0 }, ..*winner }
    }
}

/// Widths are at most 1. Either c is always 0, or it is positive and grows less than sevenfold. An arm with a mean of
/// −∞ takes no part.
pub struct Ladder {
    /// Match i is between the winners of 2i and 2i + 1, and the second half are the arms.
    matches: Vec<Match>,
    c: f64,
    tied: Vec<usize>,
}

impl Ladder {
    /// `arm` gives each one's mean and width.
    #[cold]
    pub fn new(arms: usize, c: f64, arm: impl Fn(usize) -> (f64, f64)) -> Box<Self> {
        let first = arms.next_power_of_two();
        let mut matches = vec![Match::of_arm((f64::NEG_INFINITY, 0.0)); 2 * first];
        (0..arms).for_each(|place| matches[first + place] = Match::of_arm(arm(place)));
        let mut ladder = Box::new(Ladder { matches, c, tied: Vec::new() });
        (1..first).rev().for_each(|node| ladder.matches[node] = ladder.played(node));
        ladder
    }

    #[inline(always)]
    fn played(&self, node: usize) -> Match {
        Match::between(&self.matches[2 * node], &self.matches[2 * node + 1], self.c)
    }

    #[inline(never)]
    pub fn enter(&mut self, arm: usize, mean: f64, width: f64) {
        let (mut node, mut result) = (self.matches.len() / 2 + arm, Match::of_arm((mean, width)));
        while std::mem::replace(&mut self.matches[node], result) != result && node > 1 {
            node /= 2;
            result = self.played(node);
        }
    }

    /// Plays again the matches that do not stand at this c, which is no smaller than the last.
    pub fn raise(&mut self, c: f64) {
        self.c = c;
        self.replay(1);
    }

    fn replay(&mut self, node: usize) {
        if self.matches[node].until < self.c {
            self.replay(2 * node);
            self.replay(2 * node + 1);
            self.matches[node] = self.played(node);
        }
    }

    pub fn top(&self) -> f64 {
        self.matches[1].score(self.c)
    }

    /// The largest score of the other arms.
    pub fn rival(&self, arm: usize) -> f64 {
        let (mut node, mut rival) = (self.matches.len() / 2 + arm, f64::NEG_INFINITY);
        while node > 1 {
            (rival, node) = (rival.max(self.matches[node ^ 1].score(self.c)), node / 2);
        }
        rival
    }

    /// One of the arms with the largest score, uniformly: the one that a pass over them would pick with the same draw.
    pub fn pick(&mut self, rng: &mut PolicyRng) -> usize {
        self.select(|count| rng.index(count))
    }

    /// The first of the arms with the largest score.
    pub fn first(&mut self) -> usize {
        self.select(|_| 0)
    }

    #[inline(never)]
    fn select(&mut self, rank: impl FnOnce(usize) -> usize) -> usize {
        self.tied.clear();
        let count = self.gather(1, self.top());
        let (mut rank, mut tied) = (rank(count), &self.tied[..]);
        while rank >= self.matches[tied[0]].equals {
            (rank, tied) = (rank - self.matches[tied[0]].equals, &tied[1..]);
        }
        let (mut node, top) = (tied[0], self.top());
        while node < self.matches.len() / 2 {
            let left = &self.matches[2 * node];
            let before = if left.score(self.c) == top { left.equals } else { 0 };
            (node, rank) = if rank < before { (2 * node, rank) } else { (2 * node + 1, rank - before) };
        }
        node - self.matches.len() / 2
    }

    /// Lists the matches that hold the arms with this score and know their number, and returns the sum of those.
    fn gather(&mut self, node: usize, top: f64) -> usize {
        match self.matches[node] {
            found if found.score(self.c) < top => 0,
            Match { equals: 0, .. } => self.gather(2 * node, top) + self.gather(2 * node + 1, top),
            Match { equals, .. } => {
                self.tied.push(node);
                equals
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learner::argmax::scalar_argmax;

    #[test]
    fn it_picks_what_a_pass_over_the_arms_would() {
        // Some means differ only in their last bit, and some lines cross at values that c takes.
        let means = [f64::NEG_INFINITY, 0.0, -0.0, 0.25, 0.3, 0.1 + 0.2, 0.5, 0.5f64.next_up(), 0.75, 1.0];
        for (seed, arms) in (0..400).zip([1, 2, 5, 16, 70].into_iter().cycle()) {
            let (mut dice, is_still) = (PolicyRng::new(seed, 0), seed % 4 == 0);
            let draw = |dice: &mut PolicyRng| (means[dice.index(10)], [1.0, 0.5, 0.25, 0.3][dice.index(4)]);
            let (mut lines, mut c) = (vec![(0.5, 1.0); arms], if is_still { 0.0 } else { 0.5 });
            let mut ladder = Ladder::new(arms, c, |arm| lines[arm]);
            let (mut ours, mut theirs) = (PolicyRng::new(seed, 1), PolicyRng::new(seed, 1));
            for _ in 0..300 {
                c += if is_still { 0.0 } else { dice.index(2) as f64 / 128.0 };
                ladder.raise(c);
                let mut scores: Vec<_> = lines.iter().map(|(mean, width)| mean + width * c).collect();
                let mut arm = dice.index(arms);
                if ladder.top() > f64::NEG_INFINITY {
                    let best = scalar_argmax(scores.iter().copied(), &mut theirs).unwrap();
                    assert_eq!((ladder.pick(&mut ours), ladder.top()), (best, scores.remove(best)));
                    arm = [arm, best][dice.index(2)];
                    assert_eq!(ladder.rival(best), scores.iter().fold(f64::NEG_INFINITY, |a, &b| a.max(b)));
                } else {
                    assert!(scores.iter().all(|&score| score == f64::NEG_INFINITY));
                }
                lines[arm] = draw(&mut dice);
                ladder.enter(arm, lines[arm].0, lines[arm].1);
            }
        }
    }
}
