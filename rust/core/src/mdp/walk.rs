//! The steps of an episode.
//!
//! Step t turns a random word, which depends on the seed, the run and t alone, into a transition. The word's first byte nearly
//! always settles that, through a table for each state. The other bytes are drawn only if it does not.

use super::{counts::Counts, process::Mdp};
use crate::cpu::{Cpu, on_cpu};
use crate::random::{Key, Lanes};
use fearless_simd::{prelude::*, u8x64};

const CELLS: usize = 256;
const BYTES: usize = 4096;
const IN_DOUBT: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Cell {
    transition: u32,
    /// The successor's first cell.
    next: u32,
}

/// A state under the policy in force.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub pair: usize,
    /// How many more plays its pair may have in this episode.
    pub quota: u64,
    /// The last step that was played here.
    pub visited: u64,
    /// How far its mean reward is below the floor.
    debt: f64,
}

pub(super) struct Walk<'a> {
    mdp: &'a Mdp,
    floor: f64,
    pub stops: Vec<Stop>,
    cells: Vec<Cell>,
    /// The sum of the debts so far, and its highest value.
    owed: f64,
    pub deficit: f64,
    bytes: Box<[u8; BYTES]>,
    /// The step up to which bytes have been drawn.
    drawn: u64,
    lanes: Lanes,
    rests: Key,
    cpu: Cpu,
}

impl<'a> Walk<'a> {
    pub fn new(mdp: &'a Mdp, floor: f64, key: Key, cpu: Cpu) -> Self {
        Walk {
            mdp,
            floor,
            stops: vec![Stop { pair: usize::MAX, quota: 0, visited: 0, debt: 0.0 }; mdp.states],
            cells: vec![Cell { transition: 0, next: 0 }; CELLS * mdp.states],
            owed: 0.0,
            deficit: 0.0,
            bytes: Box::new([0; BYTES]),
            drawn: 0,
            lanes: Lanes::new(key.child(0)),
            rests: key.child(1),
            cpu,
        }
    }

    /// From now on `state` plays this pair.
    pub fn set(&mut self, state: usize, pair: usize) {
        if std::mem::replace(&mut self.stops[state].pair, pair) == pair {
            return;
        }
        self.stops[state].debt = self.floor - self.mdp.means[pair];
        let (cells, mut first) = (&mut self.cells[CELLS * state..][..CELLS], 0);
        for transition in self.mdp.span(pair) {
            let (edge, cell) = (self.mdp.edges[transition], cell_of(self.mdp, transition));
            let last = (edge >> 56) as usize;
            if first <= last {
                cells[first..=last].fill(cell);
                cells[last].transition = if edge == u64::MAX { cell.transition } else { IN_DOUBT };
                first = last + 1;
            }
        }
    }

    /// Plays up to step `end`, and returns false if a quota ends the episode before that. It tells `record` each transition.
    #[inline(always)]
    pub fn advance(&mut self, counts: &mut Counts, end: u64, mut record: impl FnMut(usize)) -> bool {
        while counts.steps < end {
            if counts.steps == self.drawn {
                self.draw();
            }
            if !self.play(counts, end.min(self.drawn), &mut record) {
                return false;
            }
        }
        true
    }

    #[inline(never)]
    fn draw(&mut self) {
        let Walk { bytes, lanes, .. } = self;
        on_cpu!(self.cpu, simd => {
            // Going through `Lanes::block` makes a settled run 8% slower.
            let mut copy = lanes.clone();
            for bytes in bytes.as_chunks_mut().0 {
                *bytes = copy.next(simd).bitcast::<u8x64<_>>().to_array();
            }
            *lanes = copy;
        });
        self.drawn += BYTES as u64;
    }

    /// `advance` for steps whose bytes are at hand.
    #[inline(never)]
    fn play(&mut self, counts: &mut Counts, end: u64, record: &mut impl FnMut(usize)) -> bool {
        let (stops, cells, taken) = (&mut self.stops[..], &self.cells[..], &mut counts.taken[..]);
        let (mut t, mut at, mut owed, mut deficit) =
            (counts.steps, CELLS * counts.state, self.owed, self.deficit);
        for &byte in &self.bytes[t as usize % BYTES..][..(end - t) as usize] {
            let stop = &mut stops[at / CELLS];
            if stop.quota == 0 {
                break;
            }
            (t, owed) = (t + 1, owed + stop.debt);
            (stop.quota, stop.visited) = (stop.quota - 1, t);
            deficit = if owed > deficit { owed } else { deficit };
            // With the byte added first, a step waits for one load alone.
            let mut cell = cells[byte as usize..][at];
            if cell.transition as usize >= taken.len() {
                cell = settle(self.mdp, stop.pair, byte, self.rests, t);
            }
            taken[cell.transition as usize] += 1;
            record(cell.transition as usize);
            at = cell.next as usize;
        }
        (counts.steps, counts.state, self.owed, self.deficit) = (t, at / CELLS, owed, deficit);
        t == end
    }
}

fn cell_of(mdp: &Mdp, transition: usize) -> Cell {
    Cell { transition: transition as u32, next: (CELLS * mdp.transitions[transition].successor) as u32 }
}

/// Finds the transition of step `t` by its whole word, where the first byte leaves it in doubt.
#[cold]
#[inline(never)]
fn settle(mdp: &Mdp, pair: usize, byte: u8, rests: Key, t: u64) -> Cell {
    let (word, span) = (u64::from(byte) << 56 | rests.word_at(t) >> 8, mdp.span(pair));
    cell_of(mdp, span.start + mdp.edges[span].partition_point(|&edge| edge < word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mdp::Transition;

    #[test]
    fn the_table_gives_what_the_whole_word_would() {
        for chances in [&[1.0][..], &[0.5, 0.5], &[1e-3, 1e-3, 0.3, 1e-18, 0.698], &[1.0, 1e-30]] {
            let rows = chances.iter().map(|&chance| Transition { successor: 0, chance, reward: 0.0 });
            let mdp = Mdp::new(1, vec![0.0], vec![0, chances.len()], rows.collect()).unwrap();
            let mut walk = Walk::new(&mdp, 0.0, Key::of_rewards(1, 0), Cpu::PORTABLE);
            walk.set(0, 0);
            let sure = (0..=255).zip(&walk.cells).filter(|(_, cell)| cell.transition != IN_DOUBT);
            assert!(sure.clone().count() > CELLS - chances.len());
            for (byte, cell) in sure {
                for word in [byte << 56, byte << 56 | u64::MAX >> 8] {
                    assert_eq!(cell.transition as usize, mdp.edges.partition_point(|&edge| edge < word));
                }
            }
        }
    }
}
