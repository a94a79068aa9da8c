//! Arithmetic on slices.

use byzopt::Real;

/// `target += factor * other`.
pub(crate) fn add_scaled<T: Real>(target: &mut [T], factor: f64, other: &[T]) {
    let factor = T::narrow(factor);
    target.iter_mut().zip(other).for_each(|(target, &other)| *target += factor * other);
}

pub(crate) fn scale<T: Real>(values: &mut [T], factor: f64) {
    let factor = T::narrow(factor);
    values.iter_mut().for_each(|value| *value = factor * *value);
}

pub(crate) fn difference<T: Real>(left: &[T], right: &[T]) -> Vec<T> {
    left.iter().zip(right).map(|(&left, &right)| left - right).collect()
}

pub(crate) fn dot<T: Real>(left: &[T], right: &[T]) -> f64 {
    // Separate sums let the loop be vectorised.
    let mut sums = [0.0; 8];
    for (left, right) in left.chunks(sums.len()).zip(right.chunks(sums.len())) {
        let products = left.iter().zip(right).map(|(left, right)| left.widen() * right.widen());
        sums.iter_mut().zip(products).for_each(|(sum, product)| *sum += product);
    }
    sums.iter().sum()
}

pub(crate) fn is_finite<T: Real>(values: &[T]) -> bool {
    is_within(values, T::max_value())
}

pub(crate) fn is_within<T: Real>(values: &[T], limit: T) -> bool {
    // Without an early exit the loop is vectorised.
    values.iter().fold(true, |all, value| all & (value.abs() <= limit))
}

/// The Euclidean norm of finite values as a product `scale * rest`, neither of which overflows.
fn split_norm<T: Real>(values: &[T]) -> (f64, f64) {
    let scale = values.iter().fold(0.0, |largest: f64, value| largest.max(value.widen().abs()));
    if scale == 0.0 {
        return (0.0, 0.0);
    }
    (scale, values.iter().map(|value| (value.widen() / scale).powi(2)).sum::<f64>().sqrt())
}

/// Projects `z` on the ball of `radius`, and tells whether it was outside.
pub(crate) fn project<T: Real>(z: &mut [T], radius: f64) -> bool {
    let (scale, rest) = split_norm(z);
    let outside = scale * rest > radius;
    if outside {
        z.iter_mut().for_each(|value| *value = T::narrow(value.widen() / scale * (radius / rest)));
    }
    outside
}

pub(crate) fn norm<T: Real>(values: &[T]) -> f64 {
    let (scale, rest) = split_norm(values);
    scale * rest
}
