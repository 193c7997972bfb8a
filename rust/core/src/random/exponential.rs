//! Exponential draws for policies, by the ziggurat of Marsaglia and Tsang (2000), "The ziggurat method for generating
//! random variables". Most draws are one look-up and one product.

use super::{SplitMix, Words, unit};
use libm::{exp, log};
use std::sync::LazyLock;

const LAYERS: usize = 256;
/// Where the tail starts, if the layers are to have equal areas.
const TAIL: f64 = 7.697_117_470_131_05;

/// The layers' corners on the curve, from the bottom up. The first width stands for a rectangle and the tail.
pub struct Exponentials {
    widths: [f64; LAYERS + 1],
    heights: [f64; LAYERS + 1],
}

static EXPONENTIALS: LazyLock<Exponentials> = LazyLock::new(|| {
    let (mut widths, area) = ([0.0; LAYERS + 1], (TAIL + 1.0) * exp(-TAIL));
    (widths[0], widths[1]) = (TAIL + 1.0, TAIL);
    for layer in 1..LAYERS - 1 {
        widths[layer + 1] = -log(exp(-widths[layer]) + area / widths[layer]);
    }
    Exponentials { widths, heights: widths.map(|width| exp(-width)) }
});

impl Exponentials {
    #[inline(always)]
    pub fn get() -> &'static Self {
        &EXPONENTIALS
    }

    /// It has mean 1, and is never 0.
    #[inline(always)]
    pub fn sample(&self, word: u64) -> f64 {
        let layer = word as usize % LAYERS;
        let x = (1.0 - unit(word)) * self.widths[layer];
        if x < self.widths[layer + 1] { x } else { self.beside(layer, x, SplitMix(word)) }
    }

    /// For a point that may lie above the curve.
    #[cold]
    fn beside(&self, layer: usize, x: f64, mut words: SplitMix) -> f64 {
        if layer == 0 {
            return TAIL - log(words.positive());
        }
        let height = self.heights[layer] + words.uniform() * (self.heights[layer + 1] - self.heights[layer]);
        if height < exp(-x) { x } else { self.sample(words.word()) }
    }
}

#[inline(always)]
pub fn standard_exponential(words: &mut impl Words) -> f64 {
    Exponentials::get().sample(words.word())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_layer_has_the_area_of_the_others() {
        let top = Exponentials::get().widths[LAYERS - 1];
        assert!((top * (1.0 - exp(-top)) / ((TAIL + 1.0) * exp(-TAIL)) - 1.0).abs() < 1e-9);
    }
}
