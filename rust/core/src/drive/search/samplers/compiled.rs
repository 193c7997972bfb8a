//! A user's compiled policy as a sampler. A failure names only its run, which plain Python then plays to say why.

use super::borrowed::Seat;
use crate::learner::{Aim, IndexGroup, Latest, RuleStats, argmax::scalar_argmax};
use crate::memory::{Knowledge, News};
use crate::skip::{bounds::CompiledIndex, rule::Batch, rule::CompiledRule};
use crate::{Error, Result, random::PolicyRng};
use crate::{drive::search::Search, job::Control};

/// It scores all arms, and the best in play is pulled.
pub struct Index<'a, F> {
    formula: &'a F,
    level: f64,
    groups: Vec<IndexGroup>,
    /// The terms of the eight steps from `start`, and those of one step in all lanes.
    start: u64,
    ahead: Vec<[f64; 8]>,
    terms: Vec<[f64; 8]>,
    scores: Vec<f64>,
}

impl<'a, F: CompiledIndex> Index<'a, F> {
    pub fn new(formula: &'a F, search: &Search) -> Self {
        let (job, terms) = (&search.setup.job, vec![[0.0; 8]; formula.terms()]);
        let (level, groups) = (job.aim(search.run), IndexGroup::numbered(job.arms));
        Index { formula, level, groups, start: 0, ahead: terms.clone(), terms, scores: Vec::new() }
    }
}

impl<F: CompiledIndex> Seat for Index<'_, F> {
    fn choose(&mut self, search: &mut Search, knowledge: &Knowledge) -> Result<usize> {
        knowledge
            .for_changed(0, |arm, tally| self.groups[arm / 8].show(arm % 8, tally.shown_count(), tally.mean));
        if self.start == 0 || knowledge.t >= self.start + 8 {
            self.start = knowledge.t;
            self.formula.fill_terms(self.start, &mut self.ahead);
        }
        for (term, ahead) in self.terms.iter_mut().zip(&self.ahead) {
            *term = [ahead[(knowledge.t - self.start) as usize]; 8];
        }
        self.formula.score(
            &Aim { level: self.level, noise: knowledge.noise[0] },
            &self.terms,
            &mut self.groups,
        );
        self.scores.clear();
        self.scores.extend(search.in_play.iter().map(|&arm| self.groups[arm / 8].score_of(arm % 8)));
        Ok(search.in_play[scalar_argmax(&self.scores, &mut search.rng).ok_or(Error::FailedIn(search.run))?])
    }
}

/// It is shown only the arms in play, and starts afresh when one leaves, but for its lists of one entry for each arm.
pub struct Rule<'a, R: CompiledRule> {
    rule: &'a R,
    rows: &'a [usize],
    control: &'a Control,
    known: RuleStats,
    state: Vec<u64>,
    /// It has no room, so that each choice comes back unplayed.
    batch: Batch,
}

impl<'a, R: CompiledRule> Rule<'a, R> {
    pub fn new(rule: &'a R, rows: &'a [usize], control: &'a Control, search: &Search) -> Self {
        let (job, state) = (&search.setup.job, rule.first_state().to_vec());
        Rule { rule, rows, control, known: RuleStats::new(job, search.run), state, batch: Batch::new(job) }
    }
}

impl<R: CompiledRule> Seat for Rule<'_, R> {
    fn opening(&self) -> u64 {
        self.rule.opening()
    }

    fn choose(&mut self, search: &mut Search, knowledge: &Knowledge) -> Result<usize> {
        let (known, (arm, reward)) = (&mut self.known, knowledge.last[0]);
        let last = search.in_play.binary_search(&arm).ok().filter(|_| knowledge.rewards > 0);
        match last.filter(|_| knowledge.news == News::One && search.setup.job.options.is_steady()) {
            Some(place) => known.show(place, knowledge.tally(0, arm), false),
            None => {
                for (place, &arm) in search.in_play.iter().enumerate() {
                    known.show(place, knowledge.tally(0, arm), knowledge.fades());
                }
            }
        }
        let (last_arm, last_reward) = last.map_or((-1, f64::NAN), |place| (place as i64, reward));
        (known.now, known.aim.noise) =
            (Latest { t: knowledge.t as i64, last_arm, last_reward }, knowledge.noise[0]);
        let place =
            self.rule.choose(known, &mut self.state, &mut search.rng, &search.sources, &mut self.batch);
        // Nothing is known of how long a choice takes.
        if self.control.is_stopped() {
            return Err(Error::Stopped);
        }
        search.in_play.get(place as usize).copied().ok_or(Error::FailedIn(search.run))
    }

    fn part_with(&mut self, search: &mut Search, place: usize) {
        let (mut state, arms) = (self.rule.first_state().to_vec(), search.in_play.len());
        for &row in self.rows {
            state[row..][..=arms].copy_from_slice(&self.state[row..][..=arms]);
            state[row + place..=row + arms].rotate_left(1);
        }
        self.rule.finish(&mut self.known, &mut std::mem::replace(&mut self.state, state), &mut search.rng);
        self.known.counts.pop();
        self.known.sums.pop();
        self.known.means.pop();
    }
}

impl<R: CompiledRule> Drop for Rule<'_, R> {
    /// Frees the lists in its state.
    fn drop(&mut self) {
        self.rule.finish(&mut self.known, &mut self.state, &mut PolicyRng::new(0, 0));
    }
}
