//! The latest reward that a rule is shown.

use super::interface::Request;

#[derive(Clone, Default)]
pub struct Observed {
    last: Option<(usize, f64)>,
    /// In the agent, each arm's latest reward with its number among all rewards, from 1.
    by_arm: Option<Vec<(u64, f64)>>,
    count: u64,
}

impl Observed {
    /// The agent often leaves out the arm that replied last. A rule that has had its opening counts on a reward all the same.
    pub fn live() -> Self {
        Observed { by_arm: Some(Vec::new()), ..Observed::default() }
    }

    #[inline(always)]
    pub fn add(&mut self, (arm, reward): (usize, f64)) {
        self.last = Some((arm, reward));
        if let Some(by_arm) = &mut self.by_arm {
            self.count += 1;
            by_arm.resize(by_arm.len().max(arm + 1), (0, 0.0));
            by_arm[arm] = (self.count, reward);
        }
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
        self.by_arm.iter_mut().filter(|by_arm| arm < by_arm.len()).for_each(|by_arm| _ = by_arm.remove(arm));
    }
}
