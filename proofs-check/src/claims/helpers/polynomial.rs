//! Polynomials of degree at most 2 in the scalars x and y, with rational coefficients.

use nalgebra::{Matrix3, Vector3};
use num_rational::BigRational;
use num_traits::{Signed, Zero};

use crate::rational::{fraction, whole};

/// The coefficients of x, y and 1.
pub(crate) type Affine = Vector3<BigRational>;

/// The polynomial uᵀAu with u = (x, y, 1), as its symmetric matrix A.
pub(crate) type Polynomial = Matrix3<BigRational>;

// The indices of the three parts of u.
pub(crate) const X: usize = 0;
pub(crate) const Y: usize = 1;
pub(crate) const ONE: usize = 2;

/// `variable` − `centre`.
pub(crate) fn offset(variable: usize, centre: &BigRational) -> Affine {
    let mut form = Affine::zeros();
    (form[variable], form[ONE]) = (whole(1), -centre);
    form
}

pub(crate) fn product(a: &Affine, b: &Affine) -> Polynomial {
    Polynomial::from_fn(|i, j| (&a[i] * &b[j] + &a[j] * &b[i]) / whole(2))
}

pub(crate) fn derivative(function: &Polynomial, variable: usize) -> Affine {
    function.column(variable) * whole(2)
}

pub(crate) fn mean(functions: &[Polynomial]) -> Polynomial {
    functions.iter().sum::<Polynomial>() * fraction(1, functions.len())
}

/// `function`, with `variable` set to where the derivative of `objective` in it is zero.
/// The objective's curvature in that variable must not be zero.
pub(crate) fn at_stationary(
    function: &Polynomial,
    objective: &Polynomial,
    variable: usize,
) -> Polynomial {
    let mut substitution = Polynomial::identity();
    for j in [X, Y, ONE] {
        substitution[(variable, j)] -= &objective[(variable, j)] / &objective[(variable, variable)];
    }
    substitution.transpose() * function * substitution
}

/// The greatest value over all x and y. None if there is no upper bound.
pub(crate) fn supremum(function: &Polynomial) -> Option<BigRational> {
    let maximise = |function: Polynomial, variable: usize| {
        if function[(variable, variable)].is_negative() {
            Some(at_stationary(&function, &function, variable))
        } else {
            let is_absent = function.column(variable).iter().all(Zero::is_zero);
            is_absent.then_some(function)
        }
    };
    [Y, X].into_iter().try_fold(function.clone(), maximise).map(|rest| rest[(ONE, ONE)].clone())
}

/// The least ζ² with which the gradients of `functions` in `variables` meet the paper's
/// Assumption 8 everywhere. None if no ζ does.
pub(crate) fn dissimilarity(
    functions: &[Polynomial],
    variables: &[usize],
    b_squared: &BigRational,
) -> Option<BigRational> {
    let squared_gradient = |function: &Polynomial| -> Polynomial {
        let slopes = variables.iter().map(|&variable| derivative(function, variable));
        slopes.map(|slope| product(&slope, &slope)).sum()
    };
    let average = mean(functions);
    let gaps: Vec<Polynomial> =
        functions.iter().map(|function| squared_gradient(&(function - &average))).collect();
    supremum(&(mean(&gaps) - squared_gradient(&average) * b_squared.clone()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_supremum_is_found_or_unbounded() {
        let (x, y) = (offset(X, &whole(1)), offset(Y, &whole(2)));
        let square = |form: &Affine| product(form, form);
        let seven = product(&Affine::z(), &Affine::z()) * whole(7);
        assert_eq!(supremum(&(&seven - square(&x) - square(&(&x + &y)))), Some(whole(7)));
        assert_eq!(supremum(&(&seven - square(&(&x - &y)))), Some(whole(7)));
        assert_eq!(supremum(&(product(&x, &y) * whole(3) - square(&x) - square(&y))), None);
        assert_eq!(supremum(&(product(&y, &Affine::z()) - square(&x))), None);
    }
}
