use num_rational::BigRational;

use crate::claims::helpers::appendix_e::Printed;
use crate::claims::helpers::polynomial::{Y, dissimilarity};
use crate::claims::types::{AtMost, Claim, Evidence, Exceeds, Fallible, Trial, Verdict};
use crate::rational::{fraction, whole};

pub(super) const CLAIM: Claim = Claim {
    id: "lemma-2",
    title: "Lemma 2's conditions, as printed",
    statement: "The lower-level gradients of the instance are (ζ_g,B_g)-dissimilar exactly when A₁ \
        ≤ 0, A₃ ≤ 0 and A₂² ≤ A₁A₃. This fails as printed in our text of the paper, by a slip of \
        one sign: A₂ has γ₁δ − γ₂(1−2δ) where the sum is needed. The statement of Theorem 1 \
        survives.",
    method: "At n=4, f=1, B_g=1, γ=(2, 1/2) and C_y=3/2, the least ζ_g² is computed from the \
        clients' losses, over all x and y and both scenarios. It is 1, yet the printed conditions \
        reject ζ_g=1.",
    negative_control: "The sum in place of the printed difference.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Exact,
    theorems: &[],
    run,
};

/// The lemma's A_y1, A_y2 and A_y3, with `sign` on γ₂(1 − 2δ) in A_y2.
pub(super) fn coefficients(
    instance: &Printed,
    b_squared: &BigRational,
    zeta_squared: &BigRational,
    sign: &BigRational,
) -> [BigRational; 3] {
    let (delta, [outer, middle]) = (instance.delta(), &instance.gamma);
    let (margin, scale) = (whole(1) - whole(2) * &delta, (whole(1) - &delta).pow(-2));
    let (step, offset) = (outer - middle, outer * &instance.centre[Y]);
    let unsigned = instance.weighted_sum(&instance.gamma);
    let signed = outer * &delta + sign * middle * &margin;
    [
        (&delta * &margin * step.pow(2) - b_squared * unsigned.pow(2)) * &scale,
        (&margin * step - b_squared * signed) * &delta * &scale * &offset,
        (margin - b_squared * &delta) * delta * scale * offset.pow(2) - zeta_squared,
    ]
}

fn run(trial: &mut Trial) -> Fallible {
    let (gamma, centre) = ([whole(2), fraction(1, 2)], [whole(0), fraction(3, 2)]);
    let instance = Printed { gamma, centre, ..Printed::uniform(4, 1, [0, 0]) };
    let (b_squared, zeta_squared) = (whole(1), whole(1));
    for (honest, scenario) in instance.scenarios().into_iter().zip(1..) {
        let least = dissimilarity(&instance.lower(honest), &[Y], &b_squared)
            .ok_or("the dissimilarity of the lower-level gradients is unbounded")?;
        trial.expect(&format!("least ζ_g² in scenario {scenario}"), &least, AtMost, &zeta_squared);
    }
    let signs = [
        ("as printed", trial.pick(-whole(1), whole(1)), Exceeds),
        ("with the sum", whole(1), AtMost),
    ];
    for (form, sign, relation) in signs {
        let [first, second, third] = coefficients(&instance, &b_squared, &zeta_squared, &sign);
        let (what, discriminant) = (format!("A₂² − A₁A₃ {form}"), second.pow(2) - first * third);
        trial.expect(&what, &discriminant, relation, &whole(0));
    }
    trial.witness("n=4, f=1, B_g=1, ζ_g=1, γ=(2, 1/2), C_y=3/2");
    Ok(())
}
