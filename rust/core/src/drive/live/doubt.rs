//! What a target may have left unsaid. It shows only when a call's own time is reported as its reward.

use crate::{Error, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Doubt {
    /// The target may be in another unit than the clock's, and a time under this shows that it is.
    Units(f64),
    /// Higher is better merely by default.
    Direction,
    /// The level was taken for a share merely because it is small.
    Share,
}

/// How a reward stands to the clock.
#[derive(Clone, Copy)]
pub enum Timing {
    /// It is a duration, or the very number that the call gave as its time.
    Same,
    /// Its call took so long.
    Elapsed(f64),
}

impl Doubt {
    /// `bar` is what a call must achieve, with its option's name.
    pub fn check(self, value: f64, timing: Timing, (name, bar): (&str, f64)) -> Result<()> {
        let is_near = match timing {
            Timing::Same => true,
            // The caller may have a timer of its own.
            Timing::Elapsed(time) => value <= 1.1 * time && time - value <= (time / 2.0).max(0.01),
        };
        let cause = match (self, timing) {
            (Doubt::Units(least), _) if is_near && value < least => format!(
                "{name}={bar} seems to be in another unit; if it is in seconds, give it as a timedelta. If it is in \
                 milliseconds, report 1000 * call.elapsed, and keep any deadline in seconds"
            ),
            // A score in [0, 1] is often near a call's time by chance, so these two must be sure.
            (Doubt::Direction, Timing::Same) => "no direction was stated, so the slowest arm would win; say \
                minimize=True, and for a share of calls say with within how long each may take"
                .into(),
            (Doubt::Share, Timing::Same) => format!(
                "level={bar} was taken for a share; for a mean, give it as a timedelta or use sat-route:target=mean"
            ),
            _ => return Ok(()),
        };
        Err(Error::Invalid(format!("the reward {value:.3} is a time in the clock's units, but {cause}")))
    }
}
