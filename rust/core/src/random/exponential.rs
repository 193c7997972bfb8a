//! Exponential draws for policies, by the ziggurat of Marsaglia and Tsang (2000), "The ziggurat method for generating
//! random variables". It takes no logarithm in 99% of draws.

use super::{Words, unit};
use libm::{exp, log};
use std::sync::LazyLock;

const LAYERS: usize = 256;
/// Where the tail starts, if the layers are to have equal areas.
const TAIL: f64 = 7.697_117_470_131_05;

/// Each layer's width, from the bottom up. The first stands for its rectangle and the tail.
static WIDTHS: LazyLock<[f64; LAYERS + 1]> = LazyLock::new(|| {
    let (mut widths, area) = ([0.0; LAYERS + 1], (TAIL + 1.0) * exp(-TAIL));
    (widths[0], widths[1]) = (TAIL + 1.0, TAIL);
    for layer in 1..LAYERS - 1 {
        widths[layer + 1] = -log(exp(-widths[layer]) + area / widths[layer]);
    }
    widths
});

/// It has mean 1, and is never 0.
#[inline(always)]
pub fn standard_exponential(words: &mut impl Words) -> f64 {
    let widths = &*WIDTHS;
    loop {
        let word = words.word();
        let layer = word as usize % LAYERS;
        let x = (1.0 - unit(word)) * widths[layer];
        if x < widths[layer + 1] {
            return x;
        }
        if layer == 0 {
            return TAIL - log(words.positive());
        }
        let (floor, ceiling) = (exp(-widths[layer]), exp(-widths[layer + 1]));
        if floor + words.uniform() * (ceiling - floor) < exp(-x) {
            return x;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_layer_has_the_area_of_the_others() {
        let top = WIDTHS[LAYERS - 1];
        assert!((top * (1.0 - exp(-top)) / ((TAIL + 1.0) * exp(-TAIL)) - 1.0).abs() < 1e-9);
    }
}
