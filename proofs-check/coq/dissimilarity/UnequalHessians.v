(** Under (ζ,B)-dissimilarity the error of BR-FedBi with [cwtm] does not vanish with ζ. Two honest
    clients differ only in the scale of g. An attacker makes the rule take z's direction from one of
    them and x's from the other. *)

From Byzopt Require Export Scalar Aggregation.
From Byzopt Require Import Scenarios LowerBound.

(** g = γ(x + y)²/2 and f = x²/2 + y. *)
Definition valley (gamma : R) : client R := {|
  upper x y := x * x / 2 + y; upper_x x _ := x; upper_y _ _ := 1;
  lower x y := gamma * ((x + y) * (x + y)) / 2;
  lower_x x y := gamma * (x + y); lower_y x y := gamma * (x + y);
  lower_xy _ _ := gamma; lower_yy _ _ := gamma;
|}.

Lemma valley_regular gamma : 0 < gamma ->
  truthful (valley gamma) /\ assumption_1 (valley gamma) /\ assumption_2 (valley gamma).
Proof.
  intros H. split; [|split; [split|]].
  - repeat split; intros z;
      [apply (parabola_slope _ _ (/ 2))|apply (parabola_slope _ _ 0)
      |apply (parabola_slope _ _ (gamma / 2))|apply (parabola_slope _ _ (gamma / 2))
      |apply (parabola_slope _ _ 0)..]; intros; cbn; lra.
  - exists 1. intros. cbn. rewrite Rmult_1_l. right. f_equal. lra.
  - repeat apply Forall_cons; [| apply (lipschitz_through (fun v => v) 0 0)
      |apply (lipschitz_through (fun v => v) (- gamma) (-1))
      |apply (lipschitz_through (fun v => v) (- gamma) (-1))
      |apply (lipschitz_through (fun v => v) 0 0)|apply (lipschitz_through (fun v => v) 0 0)|easy];
      try (intros; cbn; lra).
    exists 1. intros. cbn. pose proof (Rabs_pos (y - y')). lra.
  - exists gamma. split; [easy|]. intros. cbn. lra.
Qed.

Lemma middle_of_three (x : rows) j :
  (x 0%nat j <= x 1%nat j <= x 2%nat j -> cwtm 3 1 x j = x 1%nat j) /\
  (x 2%nat j <= x 0%nat j <= x 1%nat j -> cwtm 3 1 x j = x 0%nat j).
Proof.
  unfold cwtm, ranking. rewrite stored_eq. cbn.
  repeat (destruct Rle_dec; cbn); split; intros; lra.
Qed.

Section Counterexample.
  Variable B : R.
  Hypothesis HB : 0 < B < 1.

  Definition valleys (i : nat) : client R := valley (if i then 1 + B else 1 - B).
  Let S := [0; 1]%nat.

  (** y* = -x, z* = -1 and ∇Φ = x - 1. *)
  Definition valley_problem (radius : option R) : problem :=
    scalar_problem valleys S radius Ropp (fun _ => -1) (fun x => x - 1).

  Definition stuck : point :=
    fun p _ => by_part ((1 - B) / (1 + B)) (- (1 - B) / (1 + B)) (- 1 / (1 + B)) p.

  Lemma valleys_solved : lower_solution valleys S Ropp.
  Proof.
    intros x y Hy%Rminus_eq_contra%Rsqr_pos_lt. unfold Rsqr in Hy. unfold average. cbn. lra.
  Qed.

  (** The problem has ζ_f = B_f = ζ_g = 0, and δ = 1/3 is below its breakdown point. *)
  Theorem valleys_admissible :
    honest 3 1 S /\ admissible valleys S 0 0 0 B /\ is_hypergradient valleys S (fun x => x - 1) /\
    0 < headroom 3 1 B.
  Proof.
    assert (Slopes : forall i, has_slope (fun x => upper (valleys i) x (- x)) (fun x => x - 1))
      by (intros; apply (parabola_slope _ _ (/ 2)); intros; cbn; lra).
    split; [apply (honest_run 3 1 0); lia|]. split; [split; [|split]|split].
    - intros i. apply valley_regular. destruct i; lra.
    - exists Ropp, (fun _ x => x - 1). split; [apply valleys_solved|]. split; [easy|]. intros x.
      apply dissimilar_one. unfold spread, average. cbn. lra.
    - intros x y. repeat split; [apply dissimilar_two|apply dissimilar_one..];
        unfold spread, average; cbn; lra.
    - exists Ropp. split; [apply valleys_solved|].
      apply (parabola_slope _ _ (/ 2)). intros. unfold average. cbn. lra.
    - unfold headroom. cbn. nra.
  Qed.

  (** The attacker sends what the library's attack [far] does at that point: the honest mean, plus a
      bias for x and y, and less it for z. The ball may be any that holds z*. *)
  Theorem floor_without_zeta radius eta bias K : wider 1 radius -> 1 <= bias -> (0 < K)%nat ->
    let P := valley_problem radius in
    let far (_ : round unit) (_ : nat) p j :=
      direction P stuck p j + by_part bias bias (- bias) p in
    let position := solver P eta (latest (fun _ => message P)) far (fun _ => cwtm 3 1) stuck in
    (forall draws, position draws = stuck) /\
    mean_error P surely K position = 4 * B ^ 2 / (1 + B) ^ 2.
  Proof.
    intros Hradius Hbias HK P far position. set (t := / (1 + B)).
    assert (Ht : 0 < t /\ t + B * t = 1) by (split; [apply Rinv_0_lt_compat|unfold t; field]; lra).
    assert (Small : 0 < B * t) by nra.
    assert (Stays : forall draws, position draws = stuck).
    { induction draws as [|a before IH]; [easy|].
      rewrite (solver_follows P _ eta _ far stuck (before, a) : position (a :: before) = _).
      change (solver _ _ _ _ _ _ _) with (position before). set (d := aggregated _ _ _ _ _ _ _).
      assert (Zero : forall p j, d p j = 0).
      { intros p j. unfold d, aggregated. rewrite seen_next.
        change (solver _ _ _ _ _ _ _) with (position before). rewrite IH.
        destruct p; [rewrite (proj1 (middle_of_three _ _))|rewrite (proj1 (middle_of_three _ _))
                    |rewrite (proj2 (middle_of_three _ _))];
          unfold received, far, direction, mean, average; cbn; unfold Rdiv; fold t; lra. }
      assert (Same : forall p, (fun j => stuck p j - eta p * d p j) = stuck p)
        by (intros; extensionality j; rewrite Zero; lra).
      rewrite IH, step_parts. cbv zeta. rewrite !Same. extensionality p. destruct p; try easy.
      cbn [by_part P valley_problem scalar_problem ball dim_y]. destruct radius as [r|]; [|easy].
      apply Clipping.shorten_inside. rewrite dist_scalar. cbn in Hradius |- *. unfold origin, Rdiv.
      fold t. apply Rabs_le. lra. }
    split; [easy|]. unfold mean_error.
    rewrite <- (expect_const _ (over_rounds_expectation _ surely_expectation K HK) (_ / _)).
    apply expect_ext. intros r. rewrite Stays. unfold stationarity, origin. cbn. field. lra.
  Qed.
End Counterexample.
