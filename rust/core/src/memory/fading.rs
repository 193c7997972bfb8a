//! [`super::Tally::faded`] for eight arms at a time, with the columns that follow from n.

use super::{LEAST_N, Needs, fading_factor};
use crate::stats::{Group, Row};
use fearless_simd::{f64x8, prelude::*};

pub struct Fading {
    factor: f64,
}

impl Fading {
    pub fn new(half_life: f64) -> Self {
        Fading { factor: fading_factor(half_life) }
    }

    /// `squares` may be empty.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, groups: &mut [Group], squares: &mut [Row], needs: &Needs) {
        for (index, group) in groups.iter_mut().enumerate() {
            let before = f64x8::load_array_ref(simd, &group.n);
            let played = before.simd_gt(0.0);
            let n = played.select((before * self.factor).max(LEAST_N), before);
            (group.n, group.sum) = (n.to_array(), (f64x8::load_array_ref(simd, &group.mean) * n).to_array());
            if let Some(Row(squares)) = squares.get_mut(index) {
                *squares =
                    played.select(f64x8::load_array_ref(simd, squares) * (n / before), before).to_array();
            }
            if needs.roots {
                group.root = n.sqrt().to_array();
            }
            if let Some((width, _)) = needs.widths {
                group.width = width.of_eight(n).to_array();
            }
        }
    }
}
