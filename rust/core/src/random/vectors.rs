//! The draws of a rule's `rng` whose entries depend on each other: samples from a population, and shares of a whole.
//!
//! Each function returns what it needs of its arguments if they are refused, and has then drawn nothing.

use super::continuous::log_gamma_draw;
use super::exponential::{Exponentials, standard_exponential};
use super::laws::{MOST_WHOLE, exactly_below, standard_gamma, successes};
use super::{PolicyRng, Words};

pub type Drawn = Result<(), &'static str>;

/// How far chances may be from summing to 1, as in NumPy.
const SLACK: f64 = 1.5e-8;

fn require(holds: bool, needs: &'static str) -> Drawn {
    if holds { Ok(()) } else { Err(needs) }
}

/// Fills `out` with places among `count`, which are equally likely unless they have `chances`.
#[inline(always)]
pub fn choice(
    rng: &mut PolicyRng,
    count: u64,
    replace: bool,
    chances: Option<&[f64]>,
    out: &mut [u64],
) -> Drawn {
    require(count > 0 || out.is_empty(), "something to choose from")?;
    require(count < MOST_WHOLE as u64, "fewer than 2**53 things to choose from")?;
    require(
        replace || out.len() as u64 <= count,
        "a size of at most the population's, unless it may replace",
    )?;
    let Some(chances) = chances else {
        match replace {
            true => out.fill_with(|| exactly_below(rng, count)),
            false => distinct(rng, count, out),
        }
        return Ok(());
    };
    require(chances.len() as u64 == count, "a p with one chance for each thing to choose from")?;
    require(chances.iter().all(|&chance| chance >= 0.0), "chances of at least 0, and no NaN")?;
    let total = chances.iter().fold(0.0, |total, chance| total + chance);
    require((total - 1.0).abs() <= SLACK, "chances that sum to 1; pass p / p.sum()")?;
    let running = chances.iter().scan(0.0, |sum, chance| Some(*sum + chance).inspect(|&next| *sum = next));
    match out {
        // A draw lies below the last sum, and never picks a place whose chance is 0.
        [only] => {
            let draw = rng.uniform() * total;
            *only = running.filter(|&sum| sum <= draw).count() as u64;
        }
        _ if replace => {
            let sums: Vec<_> = running.collect();
            let place = |draw| sums.partition_point(|&sum| sum <= draw) as u64;
            out.fill_with(|| place(rng.uniform() * total));
        }
        _ => return distinct_by_chances(rng, chances, out),
    }
    Ok(())
}

/// The time and the memory go by the size of the sample, however large the population is.
fn distinct(rng: &mut PolicyRng, count: u64, out: &mut [u64]) {
    if count <= 8 * out.len() as u64 {
        let mut left: Vec<_> = (0..count).collect();
        out.fill_with(|| left.swap_remove(exactly_below(rng, left.len() as u64) as usize));
        return;
    }
    // The places are random, so their last bits serve as a hash.
    let mut taken = vec![u64::MAX; (4 * out.len()).next_power_of_two()];
    let mask = taken.len() - 1;
    out.fill_with(|| {
        loop {
            let place = exactly_below(rng, count);
            let mut slot = place as usize & mask;
            while taken[slot] != u64::MAX && taken[slot] != place {
                slot = (slot + 1) & mask;
            }
            if std::mem::replace(&mut taken[slot], place) != place {
                break place;
            }
        }
    });
}

/// Clocks that ring at these rates do so in the order in which one draw after another would take their places.
fn distinct_by_chances(rng: &mut PolicyRng, chances: &[f64], out: &mut [u64]) -> Drawn {
    let possible = (0..).zip(chances).filter(|(_, chance)| **chance > 0.0);
    require(possible.clone().count() >= out.len(), "as many chances above 0 as its size")?;
    let mut rings: Vec<_> = possible
        .map(|(place, &chance)| (libm::log(standard_exponential(rng)) - libm::log(chance), place))
        .collect();
    rings.sort_by(|a, b| a.0.total_cmp(&b.0));
    out.iter_mut().zip(rings).for_each(|(slot, (_, place))| *slot = place);
    Ok(())
}

/// Fills `out` with one draw after another.
#[inline(always)]
pub fn dirichlet(rng: &mut PolicyRng, alpha: &[f64], out: &mut [f64]) -> Drawn {
    // The compiler makes vectors of a count, and not of a search.
    let count = |test: fn(f64) -> bool| alpha.iter().filter(|&&shape| test(shape)).count();
    let is_flat = !alpha.is_empty() && count(|shape| shape == 1.0) == alpha.len();
    require(
        is_flat
            || (count(|shape| (0.0..=1e100).contains(&shape)) == alpha.len()
                && count(|shape| shape >= 1e-100) > 0),
        "an alpha of numbers from 0 to 1e100, of which some are at least 1e-100",
    )?;
    for shares in out.chunks_exact_mut(alpha.len()) {
        if is_flat {
            let exponentials = Exponentials::get();
            rng.fill_by_words(shares, |word| exponentials.sample(word));
        } else if count(|shape| shape >= 1.0) > 0 {
            shares.iter_mut().zip(alpha).for_each(|(share, &shape)| *share = standard_gamma(rng, shape));
        } else {
            // All of the gamma draws could underflow, and their logarithms cannot.
            for (share, &shape) in shares.iter_mut().zip(alpha) {
                *share = if shape > 0.0 { log_gamma_draw(shape, rng) } else { f64::NEG_INFINITY };
            }
            let top = shares.iter().fold(f64::NEG_INFINITY, |top, &share| top.max(share));
            shares.iter_mut().for_each(|share| *share = libm::exp(*share - top));
        }
        let scale = 1.0 / total(shares);
        shares.iter_mut().for_each(|share| *share *= scale);
    }
    Ok(())
}

/// Eight sums go side by side, so that no addition waits for the one before.
#[inline(always)]
fn total(values: &[f64]) -> f64 {
    let ((eights, rest), mut sums) = (values.as_chunks::<8>(), [0.0; 8]);
    for eight in eights {
        sums.iter_mut().zip(eight).for_each(|(sum, value)| *sum += value);
    }
    sums.iter().chain(rest).sum()
}

/// Fills `out` with one draw after another.
pub fn multinomial(rng: &mut PolicyRng, n: f64, chances: &[f64], out: &mut [u64]) -> Drawn {
    require((0.0..=1e12).contains(&n), "an n from 0 to 1e12")?;
    require(chances.iter().all(|&chance| chance >= 0.0), "chances of at least 0, and no NaN")?;
    // Each is the sum of the chances from its place on, so that no small one is lost to a subtraction.
    let mut rests = chances.to_vec();
    (1..rests.len()).rev().for_each(|place| rests[place - 1] += rests[place]);
    require(
        rests.first().is_some_and(|total| (total - 1.0).abs() <= SLACK),
        "chances that sum to 1; pass pvals / pvals.sum()",
    )?;
    for counts in out.chunks_exact_mut(chances.len()) {
        let mut left = n as u64;
        for ((count, chance), rest) in counts.iter_mut().zip(chances).zip(&rests) {
            *count = if left > 0 { successes(rng, left, chance / rest) as u64 } else { 0 };
            left -= *count;
        }
    }
    Ok(())
}
