//! All that a learner knows.

use super::process::Mdp;

pub struct Counts<'a> {
    /// How many steps have been played, and the state that they have led to.
    pub steps: u64,
    pub state: usize,
    /// For each pair: its plays, and the sums of its rewards and of their squares.
    pub plays: Vec<f64>,
    pub sums: Vec<f64>,
    pub squares: Vec<f64>,
    /// How often each transition has been taken. A step counts only this, and the rest follows after the episode.
    pub(super) taken: Vec<u64>,
    /// Each pair's successors so far with their counts, in order.
    seen: Vec<Vec<(usize, f64)>>,
    mdp: &'a Mdp,
}

impl<'a> Counts<'a> {
    pub(super) fn new(mdp: &'a Mdp, state: usize) -> Self {
        let [plays, sums, squares] = [0.0; 3].map(|zero| vec![zero; mdp.pairs()]);
        let (taken, seen) = (vec![0; mdp.transitions.len()], vec![Vec::new(); mdp.pairs()]);
        Counts { steps: 0, state, plays, sums, squares, taken, seen, mdp }
    }

    #[inline(always)]
    pub(super) fn successors(&self, pair: usize) -> &[(usize, f64)] {
        &self.seen[pair]
    }

    /// The state, the action, the successor and the count of each move that has been seen.
    pub fn moves(&self) -> impl Iterator<Item = [usize; 4]> {
        let actions = self.mdp.actions;
        self.seen.iter().enumerate().flat_map(move |(pair, seen)| {
            seen.iter().map(move |&(to, count)| [pair / actions, pair % actions, to, count as usize])
        })
    }

    /// Brings a pair's totals up to date.
    pub(super) fn add_up(&mut self, pair: usize) {
        let (span, seen) = (self.mdp.span(pair), &mut self.seen[pair]);
        let (mut plays, mut sum, mut squares) = (0.0, 0.0, 0.0);
        seen.clear();
        for (transition, &taken) in self.mdp.transitions[span.clone()].iter().zip(&self.taken[span]) {
            let (count, reward) = (taken as i64 as f64, transition.reward);
            (plays, sum, squares) = (plays + count, sum + count * reward, squares + count * reward * reward);
            match seen.last_mut() {
                Some((successor, total)) if *successor == transition.successor => *total += count,
                _ if taken > 0 => seen.push((transition.successor, count)),
                _ => {}
            }
        }
        (self.plays[pair], self.sums[pair], self.squares[pair]) = (plays, sum, squares);
    }
}
