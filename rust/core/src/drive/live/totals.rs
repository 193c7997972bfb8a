//! What an arm's calls have come to since the agent was made. Nothing is forgotten here, and a log's rows are left out.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Totals {
    pub calls: u64,
    hits: u64,
    /// A sum and its rounding error. Workers add the same prices in different orders, and must not differ by a last bit,
    /// which Prometheus would take for a counter that has started again.
    spend: (f64, f64),
}

impl Totals {
    #[inline]
    pub fn add(&mut self, is_hit: bool, price: Option<f64>) {
        (self.calls, self.hits) = (self.calls + 1, self.hits + u64::from(is_hit));
        if let Some(price) = price {
            let (sum, error) = self.spend;
            let next = sum + price;
            let added = next - sum;
            self.spend = (next, error + ((sum - (next - added)) + (price - added)));
        }
    }

    pub fn is_valid(&self) -> bool {
        let (sum, error) = self.spend;
        self.hits <= self.calls && self.calls < 1 << 62 && (0.0..1e120).contains(&sum) && error.abs() <= sum
    }
}
