//! Walker's alias method, built as in Vose (1991): a weighted choice from one word.

use super::scale;

#[derive(Clone, Debug)]
struct Slot<T> {
    threshold: u64,
    /// The slot's own item, and the one that fills the rest of it.
    items: [T; 2],
}

#[derive(Clone, Debug)]
pub struct Alias<T>(Vec<Slot<T>>);

impl<T: Copy> Alias<T> {
    /// `weights` are as many as `items`, none negative and not all zero.
    pub fn new(items: &[T], weights: &[f64]) -> Self {
        let total: f64 = weights.iter().sum();
        let mut fill: Vec<f64> = weights.iter().map(|weight| weight / total * items.len() as f64).collect();
        let mut slots: Vec<_> = items.iter().map(|&item| Slot { threshold: 0, items: [item; 2] }).collect();
        let (mut small, mut large): (Vec<_>, Vec<_>) = (0..items.len()).partition(|&i| fill[i] < 1.0);
        while let (Some(&short), Some(&tall)) = (small.last(), large.last()) {
            small.pop();
            slots[short].threshold = (fill[short] * 2f64.powi(64)) as u64;
            slots[short].items[1] = items[tall];
            fill[tall] = (fill[tall] + fill[short]) - 1.0;
            if fill[tall] < 1.0 {
                small.extend(large.pop());
            }
        }
        Alias(slots)
    }

    #[inline(always)]
    pub fn sample(&self, word: u64) -> T {
        let (index, fraction) = scale(word, self.0.len() as u64);
        let slot = &self.0[index as usize];
        slot.items[usize::from(fraction >= slot.threshold)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_even_grid_of_words_gives_the_weights() {
        let alias = Alias::new(&[0, 1, 2, 3], &[1.0, 0.0, 5.0, 2.0]);
        let mut counts = [0; 4];
        for word in 0..1024u64 {
            counts[alias.sample(word << 54)] += 1;
        }
        assert_eq!(counts, [128, 0, 640, 256]);
    }
}
