use num_rational::BigRational;

use crate::claims::helpers::appendix_e::Printed;
use crate::claims::types::{Below, Claim, Equal, Evidence, Fallible, Trial, Verdict};
use crate::rational::whole;

pub(super) const CLAIM: Claim = Claim {
    id: "lemma-1",
    title: "Lemma 1's optimality gap, as printed",
    statement: "On the instance (17)–(18), every output has in one of the two scenarios an \
        optimality gap of at least δ²α₁²(C_x+C_y)² / (8(1−δ)(α₁δ+α₂(1−2δ))). This fails as printed \
        in our text of the paper, by a slip of one factor: the optimum (27) lacks 1−δ on C_y. With \
        that factor the bound is exact on the cases checked. The statement of Theorem 1 \
        survives.",
    method: "With α = γ = 1, the lower-level solution, both objectives and the best output are \
        computed from the clients' losses, at (n,f) = (3,1) and (25,7).",
    negative_control: "The term in x·y divided by 1−δ, which makes the printed bound true.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Exact,
    theorems: &[],
    run,
};

/// Equation (35) with `factor` on C_y.
pub(super) fn bound(instance: &Printed, factor: &BigRational) -> BigRational {
    let (delta, [centre_x, centre_y]) = (instance.delta(), &instance.centre);
    (&delta * &instance.alpha[0] * (centre_x + factor * centre_y)).pow(2)
        / (whole(8) * (whole(1) - &delta) * instance.weighted_sum(&instance.alpha))
}

fn run(trial: &mut Trial) -> Fallible {
    let instances = [Printed::uniform(3, 1, [0, 2]), Printed::uniform(25, 7, [1, 1])]
        .map(|printed| trial.pick(printed.clone(), printed.rescaled()));
    for instance in &instances {
        let (gap, Printed { n, f, .. }) = (instance.best_answer().gap, instance);
        let what = |against: &str| format!("n={n}, f={f}: min-max gap against the {against} bound");
        let corrected = bound(instance, &(whole(1) - instance.delta()));
        trial.expect(&what("printed"), &gap, Below, &bound(instance, &whole(1)));
        trial.expect(&what("corrected"), &gap, Equal, &corrected);
    }
    let x = instances[0].best_answer().x;
    trial.witness(&format!("n=3, f=1, α = γ = 1, C_x=0, C_y=2, and the output x={x}"));
    Ok(())
}
