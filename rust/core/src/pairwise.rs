//! The sum of floats that lie in order, added up as NumPy does. Its own loop allows for gaps, and so takes no vectors.

const LANES: usize = 8;
/// More than so many are cut in two.
const LEAF: usize = 128;

type Row = [f64; LANES];

pub fn sum(values: &[f64]) -> f64 {
    if values.len() <= LEAF { finish([-0.0; LANES], values) } else { halves(values) }
}

fn halves(values: &[f64]) -> f64 {
    let (left, right) = values.split_at(values.len() / 2 / LANES * LANES);
    if right.len() > LEAF {
        return sum(left) + halves(right);
    }
    // Each addition waits for the one before it, so two leaves side by side take little longer than one.
    let (mut first, mut second) = ([-0.0; LANES], [-0.0; LANES]);
    for (one, other) in left.as_chunks().0.iter().zip(right.as_chunks().0) {
        (first, second) = (add(first, one), add(second, other));
    }
    finish(first, &[]) + finish(second, &right[left.len()..])
}

#[inline(always)]
fn add(lanes: Row, row: &Row) -> Row {
    std::array::from_fn(|lane| lanes[lane] + row[lane])
}

#[inline(always)]
fn finish(lanes: Row, values: &[f64]) -> f64 {
    let (rows, rest) = values.as_chunks();
    let [a, b, c, d, e, f, g, h] = rows.iter().fold(lanes, add);
    rest.iter().fold(((a + b) + (c + d)) + ((e + f) + (g + h)), |total, value| total + value)
}
