//! The Markov chain of one policy, and its exact gain from each state.
//!
//! States are removed one by one, and each passes its transitions, reward and duration on to those that enter it
//! (Grassmann, Taksar and Heyman, 1985). Nothing is subtracted, so periodic and multichain policies are exact too.

use super::scatter::{Rows, Scatter, dot};

/// A long river holds play for more steps than a float can count. These two keep all products in range, and change
/// a gain only if two parts of one class each hold play for over 10⁸⁰ steps.
const LEAST_CHANCE: f64 = 1e-150;
const MOST_STEPS: f64 = 1e100;
/// The work of so many sweeps goes into removing states before any sweep is tried.
const HEAD_START: usize = 32;
const AGREED: f64 = 1e-13;
const UNSEEN: usize = usize::MAX;

/// The reward and the steps from a state until it is left.
#[derive(Clone, Copy, Default)]
pub(super) struct Stay {
    pub reward: f64,
    pub steps: f64,
}

impl Stay {
    pub fn step(reward: f64) -> Self {
        Stay { reward, steps: 1.0 }
    }

    #[inline(always)]
    fn plus(self, share: f64, other: Stay) -> Self {
        Stay { reward: self.reward + share * other.reward, steps: self.steps + share * other.steps }
    }

    fn rate(self) -> f64 {
        self.reward / self.steps
    }
}

#[derive(Default)]
pub(super) struct Chain {
    /// The states that can be reached, the nearest first. All below goes by their places here.
    states: Vec<usize>,
    places: Vec<usize>,
    rows: Rows,
    stays: Vec<Stay>,
    /// These are in the order of removal, which is the farthest first, since that keeps a grid's rows short. A row leads
    /// only to nearer states, and to the last state of each closed class, whose own row is empty.
    removed: Rows,
    passed: Vec<Stay>,
    values: Vec<f64>,
    work: Scatter,
}

impl Chain {
    /// Finds what can be reached from the `starts`, among so many states. `describe` lists a state's successors with their
    /// chances.
    pub fn explore(
        &mut self,
        states: usize,
        starts: impl Iterator<Item = usize>,
        mut describe: impl FnMut(usize, &mut Vec<(usize, f64)>) -> Stay,
    ) {
        self.states.clear();
        self.stays.clear();
        self.rows.clear();
        self.places.clear();
        self.places.resize(states, UNSEEN);
        let Chain { states, places, rows, stays, .. } = self;
        let mut place = |state: usize, states: &mut Vec<usize>| {
            if places[state] == UNSEEN {
                places[state] = states.len();
                states.push(state);
            }
            places[state]
        };
        for start in starts {
            place(start, states);
            while let Some(&state) = states.get(stays.len()) {
                let first = rows.entries.len();
                stays.push(describe(state, &mut rows.entries));
                rows.entries[first..].iter_mut().for_each(|entry| entry.0 = place(entry.0, states));
                rows.end_row();
            }
        }
    }

    /// Each state that was found, the start first, with the gain from there.
    ///
    /// Removing states fills in the rows of a chain that is well connected, but such a chain mixes quickly. So sweeps race
    /// against the removal, and get as much of the work.
    pub fn gains(&mut self) -> impl Iterator<Item = (usize, f64)> {
        let sweep = self.rows.entries.len();
        let (mut work, mut swept, mut ahead) = (0, HEAD_START * sweep, Vec::new());
        self.begin();
        for place in (0..self.states.len()).rev() {
            work += self.remove(place);
            while swept < work {
                swept += sweep;
                if let Some(gain) = self.sweep(&mut ahead) {
                    self.values.fill(gain);
                    return self.by_state();
                }
            }
        }
        for place in 0..self.states.len() {
            if self.reduced(place).is_empty() {
                self.values[place] = self.passed[place].rate();
            }
        }
        self.substitute(|_| 0.0);
        self.by_state()
    }

    /// Each state that was found, with the reward from there until a closed class is reached.
    pub fn totals(&mut self) -> impl Iterator<Item = (usize, f64)> {
        self.begin();
        (0..self.states.len()).rev().for_each(|place| _ = self.remove(place));
        self.substitute(|stay| stay.reward);
        self.by_state()
    }

    fn by_state(&self) -> impl Iterator<Item = (usize, f64)> {
        self.states.iter().copied().zip(self.values.iter().copied())
    }

    fn begin(&mut self) {
        self.removed.clear();
        self.passed.clone_from(&self.stays);
        self.values.clear();
        self.values.resize(self.states.len(), 0.0);
        self.work.resize(self.states.len());
    }

    fn reduced(&self, place: usize) -> &[(usize, f64)] {
        self.removed.row(self.states.len() - 1 - place)
    }

    /// All later places have been removed. It returns how many entries it went through.
    fn remove(&mut self, place: usize) -> usize {
        let Chain { rows, removed, passed, work, .. } = self;
        let (count, mut stay, mut touched) = (passed.len(), passed[place], 0);
        rows.row(place).iter().for_each(|&(to, chance)| work.add(to, chance));
        let mut end = count;
        while let Some(gone) = work.last_before(end).filter(|&to| to > place) {
            if let onward @ [_, ..] = removed.row(count - 1 - gone) {
                let share = work.take(gone).max(LEAST_CHANCE);
                onward.iter().for_each(|&(to, chance)| work.add(to, share * chance));
                (stay, touched) = (stay.plus(share, passed[gone]), touched + onward.len());
            }
            end = gone;
        }
        work.take(place);
        let first = removed.entries.len();
        work.drain_into(&mut removed.entries);
        if let row @ [_, ..] = &mut removed.entries[first..] {
            let visits = 1.0 / row.iter().map(|entry| entry.1.max(LEAST_CHANCE)).sum::<f64>();
            row.iter_mut().for_each(|entry| entry.1 = entry.1.max(LEAST_CHANCE) * visits);
            stay = Stay::default().plus(visits.min(MOST_STEPS / stay.steps), stay);
        }
        removed.end_row();
        passed[place] = stay;
        touched
    }

    /// Each removed state gets what it earns of its `own`, and the values of the states that it leads to.
    fn substitute(&mut self, own: impl Fn(Stay) -> f64) {
        for place in 0..self.states.len() {
            if let row @ [_, ..] = self.reduced(place) {
                self.values[place] = own(self.passed[place]) + dot(row, &self.values);
            }
        }
    }

    /// Looks one step further `ahead`, lazily so that no period remains. Every gain lies among the rates that it finds,
    /// so it is known once they agree.
    fn sweep(&self, ahead: &mut Vec<Stay>) -> Option<f64> {
        let before = if ahead.is_empty() { &self.stays } else { &*ahead };
        let lazily = |place: usize| {
            let moves = self.rows.row(place).iter();
            moves.fold(Stay::default().plus(0.25, before[place]), |sum, x| sum.plus(0.75 * x.1, before[x.0]))
        };
        *ahead = (0..before.len()).map(lazily).collect();
        let gain = ahead[0].rate();
        ahead.iter().all(|stay| (stay.rate() - gain).abs() < AGREED).then_some(gain)
    }
}
