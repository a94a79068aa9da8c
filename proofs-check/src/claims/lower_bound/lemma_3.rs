use num_rational::BigRational;

use crate::claims::helpers::appendix_e::Printed;
use crate::claims::helpers::polynomial::{Polynomial, X, Y, dissimilarity};
use crate::claims::types::{Below, Claim, Equal, Evidence, Exceeds, Fallible, Trial, Verdict};
use crate::rational::{fraction, whole};

pub(super) const CLAIM: Claim = Claim {
    id: "lemma-3",
    title: "Lemma 3's constant, as printed",
    statement: "With the constants (52)–(53), the instance (17)–(18) meets the dissimilarity \
        assumption, and every output has ‖∇Φ‖² ≥ δ(ζ_f+ζ_g)² / (4(1−δ(2+B_f²))) in one of its two \
        scenarios. Both parts fail as printed in our text of the paper. The first is a real error, \
        which takes another instance to mend: ∇f is dissimilar by ζ_f²+ζ_g², not ζ_f², because the \
        proof leaves out its y part. The second inherits the slip of `lemma-1`: at B=0 the least \
        error has (1−δ)ζ_g in place of ζ_g. The statement of Theorem 1 survives.",
    method: "With B=0, μ_f=1 and γ=α, the lower-level solution, the dissimilarities over all x and \
        y, and the min-max error are computed from the clients' losses, at (n,f) = (3,1) and \
        (25,7). C_x and C_y are chosen and (53) gives ζ_f and ζ_g, so that no root is needed.",
    negative_control: "The term in x·y divided by 1−δ, which makes the printed constant come out.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Exact,
    theorems: &[],
    run,
};

/// For an instance with B = 0 and C_y > 0.
pub(super) fn compare(trial: &mut Trial, instance: &Printed) -> Fallible {
    let Printed { n, f, alpha, centre: [centre_x, centre_y], .. } = instance;
    let (delta, margin) = (instance.delta(), fraction(n - 2 * f, *n));
    let honest_share = whole(1) - &delta;
    // Equation (53), solved for ζ²/C².
    let unit = &delta * &margin * &alpha[0] * &alpha[1] / honest_share.pow(2);
    let [upper, lower] = [centre_x, centre_y].map(|centre| &unit * centre.pow(2));
    let bound = |factor: &BigRational| {
        &delta * &unit * (centre_x + factor * centre_y).pow(2) / (whole(4) * &margin)
    };

    let least = |losses: fn(&Printed, _) -> Vec<Polynomial>, variables: &[usize]| {
        let [first, second] = instance
            .scenarios()
            .map(|honest| dissimilarity(&losses(instance, honest), variables, &whole(0)));
        first.zip(second).map(|(a, b)| a.max(b)).ok_or("a dissimilarity is unbounded")
    };
    let of_upper = least(Printed::upper, &[X, Y])?;
    let error = instance.best_answer().squared_gradient;

    let comparisons = [
        ("min-max ‖∇Φ‖² against the printed bound", &error, Below, &bound(&whole(1))),
        ("min-max ‖∇Φ‖² against the corrected bound", &error, Equal, &bound(&honest_share)),
        ("dissimilarity of ∇Φ against ζ_f²", &least(Printed::reduced, &[X])?, Equal, &upper),
        ("dissimilarity of ∇_y g against ζ_g²", &least(Printed::lower, &[Y])?, Equal, &lower),
        ("dissimilarity of ∇f against ζ_f²", &of_upper, Exceeds, &upper),
        ("dissimilarity of ∇f against ζ_f²+ζ_g²", &of_upper, Equal, &(&upper + &lower)),
    ];
    for (what, observed, relation, predicted) in comparisons {
        trial.expect(&format!("n={n}, f={f}: {what}"), observed, relation, predicted);
    }
    Ok(())
}

fn run(trial: &mut Trial) -> Fallible {
    let [small, large] = [Printed::uniform(3, 1, [0, 2]), Printed::uniform(25, 7, [2, 2])]
        .map(|printed| trial.pick(printed.clone(), printed.rescaled()));
    let x = small.best_answer().x;
    trial.witness(&format!(
        "n=3, f=1, α = γ = 1, ζ_f=0, ζ_g=1, so C_x=0 and C_y=2, and the output x={x}"
    ));
    compare(trial, &small)?;
    compare(trial, &large)
}
