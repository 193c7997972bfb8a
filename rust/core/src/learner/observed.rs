//! The rewards that a rule is shown one by one: the latest, and the news.

use super::interface::Request;

#[derive(Clone, Default)]
pub struct Observed {
    last: Option<(usize, f64)>,
    /// In the agent, each arm's latest reward with its number among all rewards, from 1.
    by_arm: Option<Vec<(u64, f64)>>,
    count: u64,
    /// The count at the last choice.
    chosen_at: Option<u64>,
    /// The rewards that it has not been shown, if the rule reads them.
    pub news: Option<Vec<(usize, f64)>>,
}

impl Observed {
    pub fn new(reads_news: bool) -> Self {
        Observed { news: reads_news.then(Vec::new), ..Observed::default() }
    }

    /// The agent often leaves out the arm that replied last. A rule that has had its opening counts on a reward all the same.
    pub fn go_live(&mut self) {
        self.by_arm = Some(Vec::new());
    }

    #[inline(always)]
    pub fn add(&mut self, (arm, reward): (usize, f64)) {
        (self.last, self.count) = (Some((arm, reward)), self.count + 1);
        self.news.iter_mut().for_each(|news| news.push((arm, reward)));
        if let Some(by_arm) = &mut self.by_arm {
            by_arm.resize(by_arm.len().max(arm + 1), (0, 0.0));
            by_arm[arm] = (self.count, reward);
        }
    }

    /// For a choice: shows the news of the eligible arms, by their places. In the agent the rest waits until its arm is back.
    /// Returns whether the latest reward is the only one since the last choice, or since the opening.
    #[inline(always)]
    pub fn take_news(
        &mut self,
        request: Request,
        has_opening: bool,
        mut show: impl FnMut(usize, f64),
    ) -> bool {
        if let Some(news) = &mut self.news {
            news.retain(|&(arm, reward)| {
                request.place_of(arm).map(|place| show(place, reward)).is_none() && self.by_arm.is_some()
            });
        }
        let before = self.chosen_at.replace(self.count);
        before.map_or(has_opening || self.count == 1, |before| self.count == before + 1)
    }

    /// The place of an eligible arm among those, and its reward.
    #[inline(always)]
    pub fn latest(&self, request: Request) -> Option<(usize, f64)> {
        self.last.and_then(|(arm, reward)| Some((request.place_of(arm)?, reward))).or_else(|| {
            let by_arm = self.by_arm.as_ref()?;
            let known = request.eligible.iter().map_while(|&arm| by_arm.get(arm)).enumerate();
            let (place, &(number, reward)) = known.max_by_key(|(_, (number, _))| *number)?;
            (number > 0).then_some((place, reward))
        })
    }

    /// The later arms move up.
    pub fn retire(&mut self, arm: usize) {
        self.last = None;
        for news in self.news.iter_mut() {
            news.retain(|pull| pull.0 != arm);
            news.iter_mut().for_each(|pull| pull.0 -= usize::from(pull.0 > arm));
        }
        self.by_arm.iter_mut().filter(|by_arm| arm < by_arm.len()).for_each(|by_arm| _ = by_arm.remove(arm));
    }
}
