//! The least sum of distances along a line that starts at the anchor.

use crate::error::Error;
use crate::floats::Magnitude;
use crate::memory;
use crate::passes::Direction;

/// The number of rows that coincide with the anchor, each taken as many times as it `counts`.
pub(super) fn copies(lengths: &[Magnitude], counts: &[f64]) -> f64 {
    lengths.iter().zip(counts).filter(|(length, _)| length.is_zero()).map(|(_, count)| count).sum()
}

/// The offset along `direction` at which the slope is within `tolerance` of zero or
/// changes sign. None if the sum does not fall that way. `distances` are those from the current
/// estimate, and only set the first guess.
pub(super) fn minimise(
    lengths: &[Magnitude],
    distances: &[Magnitude],
    counts: &[f64],
    direction: &Direction,
    tolerance: f64,
) -> Result<Option<Magnitude>, Error> {
    if copies(lengths, counts) >= direction.cosines.iter().zip(counts).map(|(a, b)| a * b).sum() {
        return Ok(None);
    }
    // Weiszfeld's step is the unit. Rows beyond 1e±140 of it act as if at infinity or at the anchor.
    let inverses = distances
        .iter()
        .zip(counts)
        .filter(|(d, _)| !d.is_zero())
        .map(|(&d, &count)| Magnitude::new(count) / d);
    let unit = Magnitude::new(direction.norm) / inverses.sum();
    let place = |(&length, &cosine): (&Magnitude, &f64)| {
        let length = (length / unit).to_f64().min(1e140);
        (length * cosine, length * length * (1.0 - cosine * cosine) + 1e-280)
    };
    let rows = memory::collect(lengths.iter().zip(&direction.cosines).map(place))?;

    // Newton's method on the slope, kept inside a bracket.
    let (mut low, mut high, mut offset, mut growth) = (0.0, f64::INFINITY, 1.0, 2.0_f64);
    for attempt in 0..100 {
        let (slope, curvature) = derivatives(&rows, counts, offset);
        *(if slope < 0.0 { &mut low } else { &mut high }) = offset;
        if slope.abs() <= tolerance || high - low <= 1e-9 * low {
            break;
        }
        let newton = offset - slope / curvature;
        let is_inside = newton > low.max(offset / growth) && newton < high.min(offset * growth);
        // Next to a row the slope jumps and Newton stalls, so later attempts alternate with halving.
        offset = if is_inside && (attempt < 6 || attempt % 2 == 1) {
            newton
        } else if low > 0.0 && high.is_finite() {
            (low * high).sqrt()
        } else {
            growth = (growth * growth).min(1e20);
            if low > 0.0 { low * growth } else { high / growth }.clamp(1e-100, 1e100)
        };
    }
    Ok(Some(unit * offset))
}

/// The first two derivatives of the sum of distances at `offset`, for rows given by their
/// coordinate along the line and their squared distance from it.
fn derivatives(rows: &[(f64, f64)], counts: &[f64], offset: f64) -> (f64, f64) {
    rows.iter().zip(counts).fold((0.0, 0.0), |(slope, curvature), (&(along, across), count)| {
        let gap = offset - along;
        let inverse = 1.0 / (gap * gap + across).sqrt();
        (slope + count * gap * inverse, curvature + across * inverse * inverse * inverse * count)
    })
}
