(** The honest clients of an instance: their solution, their hypergradient and Assumption 8. *)

From Byzopt Require Export Scaling.

Lemma honest_in_honest n f scenario : (f <= n)%nat -> honest n f (honest_in n f scenario).
Proof. intros. apply honest_run. destruct scenario; lia. Qed.

Lemma dissimilar_one S zeta B t :
  spread S t <= zeta * zeta + B * B * (average S t * average S t) -> dissimilar S zeta B [t].
Proof. apply dissimilar_scalar. Qed.

Lemma dissimilar_two S zeta B t u :
  spread S t <= zeta * zeta + B * B * (average S t * average S t) ->
  spread S u <= 0 * 0 + B * B * (average S u * average S u) -> dissimilar S zeta B [t; u].
Proof.
  unfold dissimilar. rewrite variance_by_columns. unfold dist2, mean.
  cbn [length seq nth sum fold_right].
  change (fun i => t i) with t. change (fun i => u i) with u. lra.
Qed.

Lemma average_slope S t slopes :
  (forall i, has_slope (t i) (slopes i)) ->
  has_slope (fun x => average S (fun i => t i x)) (fun x => average S (fun i => slopes i x)).
Proof.
  intros H x. apply (derivable_pt_lim_scal_right (fun x => sum S (fun i => t i x))).
  induction S as [|i S IH]; [apply derivable_pt_lim_const|].
  apply (derivable_pt_lim_plus (t i)); [apply H|apply IH].
Qed.

Section Scenario.
  Variables (shape : form) (n f : nat) (scenario : bool).
  Hypotheses (Hf : (0 < f)%nat) (Hn : (2 * f < n)%nat).
  Let S := honest_in n f scenario.
  Let E : R := sign shape (outer scenario).
  Let r : R := odds n f.

  Lemma odds_spec : 0 < r /\ INR (n - f) = INR f * (1 + r) / r.
  Proof.
    pose proof (lt_0_INR f Hf). assert (0 < INR (n - 2 * f)) by (apply lt_0_INR; lia).
    unfold r, odds. at_reals. split; [now apply Rdiv_lt_0_compat|].
    replace (n - f)%nat with (n - 2 * f + f)%nat by lia. rewrite plus_INR. field. lra.
  Qed.

  Lemma over_groups (t : group -> R) :
    let w := r / (1 + r) in let p := t (outer scenario) in let q := t Middle in
    average S (fun i => t (group_of n f i)) = w * p + (1 - w) * q /\
    spread S (fun i => t (group_of n f i)) = w * (1 - w) * ((p - q) * (p - q)).
  Proof.
    destruct odds_spec as [Hr Hh]. pose proof (lt_0_INR f Hf). unfold S, honest_in.
    destruct scenario; cbn [outer].
    - destruct (two_runs 0 (n - f) f (fun i => t (group_of n f i)) (t First) (t Middle)) as [-> ->];
        try lia; try (unfold group_of; now in_run). rewrite Hh. split; field; lra.
    - destruct (two_runs f (n - f) (n - f - f) (fun i => t (group_of n f i)) (t Middle) (t Last))
        as [-> ->];
        try lia; try (unfold group_of; now in_run).
      rewrite (minus_INR (n - f)), Hh by lia. split; field; lra.
  Qed.

  (** Every gradient and Hessian has the form curvature·v - tilt. *)
  Lemma gradients zeta B v (t : group -> R) : 0 < margin n f B ->
    (forall g, t g = curvature n f B g * v - tilt shape n f zeta B g) ->
    let u i := t (group_of n f i) in
    average S u = v - E * shift n f zeta B /\
    spread S u <= zeta * zeta + B * B * (average S u * average S u).
  Proof.
    intros HD Ht u. destruct (over_groups t) as [M V]. fold u in M, V.
    destruct odds_spec as [Hr Hh]. pose proof (lt_0_INR f Hf).
    assert (HE : E * E <= 1) by (unfold E; destruct scenario, shape; cbn; lra).
    assert (HP : zeta * zeta = shift n f zeta B * shift n f zeta B * margin n f B / r).
    { unfold shift. at_reals. fold r. set (s := sqrt _).
      replace (zeta * s * (zeta * s)) with (zeta * zeta * (s * s)) by lra.
      unfold s. rewrite sqrt_sqrt by (apply over_nonneg; lra). field. lra. }
    rewrite !Ht in M, V. replace (curvature n f B (outer scenario)) with (1 + B * B) in M, V
      by now destruct scenario.
    unfold tilt in M, V. fold E in M, V. cbn [curvature sign] in M, V. at_reals. rewrite Hh in M, V.
    set (P := shift n f zeta B) in *.
    assert (Mean : average S u = v - E * P)
      by (rewrite M; unfold margin; in_reals; fold r; field; lra).
    split; [easy|]. apply Rminus_le, Ropp_le_cancel. rewrite Ropp_0.
    replace (- _) with (zeta * zeta * (1 - E * E) + margin n f B * (B * v) ^ 2)
      by (rewrite Mean, V, HP; unfold margin; in_reals; fold r; field; lra).
    apply Rplus_le_le_0_compat; apply Rmult_le_pos; try lra; [apply Rle_0_sqr|apply pow2_ge_0].
  Qed.

  Lemma untilted B g : tilt shape n f 0 B g = 0.
  Proof. unfold tilt, shift. at_reals. lra. Qed.

  Variables (zeta_f B_f zeta_g B_g : R) (radius : option R).
  Hypotheses (Df : 0 < margin n f B_f) (Dg : 0 < margin n f B_g) (Hradius : wider 0 radius).
  Let of_group := client_of shape n f zeta_f B_f zeta_g B_g radius.
  Let clients := instance shape n f zeta_f B_f zeta_g B_g radius.
  Let best := best_y shape n f zeta_g B_g scenario.

  Lemma best_y_solves : lower_solution clients S best.
  Proof.
    intros x y Hy. set (lambda := coupling (T := R) shape).
    assert (Mean : forall y, average S (fun i => lower (clients i) x y)
                             = (y - lambda * x) * (y - lambda * x) / 2 - E * shift n f (zeta_g * y)
                               B_g).
    { intros z. apply (gradients _ _ _ (fun g => lower (of_group g) x z) Dg). intros g.
      unfold of_group, client_of, member, tilt, shift. cbn [lower]. in_reals. fold lambda. lra. }
    rewrite !Mean. apply Rminus_eq_contra, Rsqr_pos_lt in Hy.
    unfold Rsqr, best, best_y, shift in *. at_reals. fold E lambda in Hy |- *. lra.
  Qed.

  Let slope_of (g : group) (x : R) : R :=
    curvature n f B_f g * clip radius (x - best x) - tilt shape n f zeta_f B_f g.

  Lemma client_slope g : has_slope (fun x => upper (of_group g) x (best x)) (slope_of g).
  Proof.
    assert (Gap : forall x, x - best x = (1 - coupling shape) * x + - (E * shift n f zeta_g B_g))
      by (intros; unfold best, best_y; at_reals; fold E; lra).
    apply (huber_slope radius _ _ (upper_scale shape * curvature n f B_f g) (1 - coupling shape)
             (- (E * shift n f zeta_g B_g)) (- tilt shape n f zeta_f B_f g) 0 Hradius);
      intros x; rewrite <- Gap.
    - unfold of_group, client_of, member. cbn [upper]. at_reals. lra.
    - unfold slope_of, upper_scale, coupling. destruct shape; in_reals; field.
  Qed.

  Theorem hypergradient_is_right :
    is_hypergradient clients S (hypergradient shape n f zeta_f B_f zeta_g B_g radius scenario).
  Proof.
    exists best. split; [apply best_y_solves|]. intros x.
    destruct (gradients zeta_f B_f (clip radius (x - best x)) (fun g => slope_of g x) Df)
      as [M _]; [easy|].
    change (hypergradient _ _ _ _ _ _ _ _ _ x)
      with (clip radius (x - best x) - E * shift n f zeta_f B_f).
    rewrite <- M. apply (average_slope S (fun i x => upper (clients i) x (best x))
      (fun i => slope_of (group_of n f i))).
    intros i. apply client_slope.
  Qed.

  Theorem instances_dissimilar : assumption_8 clients S zeta_f B_f zeta_g B_g.
  Proof.
    split.
    { exists best, (fun i => slope_of (group_of n f i)). split; [apply best_y_solves|].
      split; [intros; apply client_slope|]. intros x.
      now apply dissimilar_one,
        (gradients _ _ (clip radius (x - best x)) (fun g => slope_of g x)). }
    intros x y. set (v := upper_scale shape * clip radius (x - y)).
    assert (Weaken : forall t, spread S t <= 0 * 0 + B_g * B_g * (average S t * average S t) ->
                               dissimilar S zeta_g B_g [t])
      by (intros; apply dissimilar_one; pose proof (pow2_ge_0 zeta_g); lra).
    repeat split;
      [apply dissimilar_two;
        [apply (gradients _ _ v (fun g => upper_x (of_group g) x y) Df)
        |apply (gradients _ _ (- v) (fun g => upper_y (of_group g) x y) Df)]
      |apply dissimilar_one,
        (gradients _ _ (y - coupling shape * x) (fun g => lower_y (of_group g) x y) Dg)
      |apply Weaken, (gradients _ _ (- coupling shape) (fun g => lower_xy (of_group g) x y) Dg)
      |apply Weaken, (gradients _ _ 1 (fun g => lower_yy (of_group g) x y) Dg)];
      intros g; rewrite ?untilted; unfold v, of_group, client_of, member;
      cbn [upper_x upper_y lower_y lower_xy lower_yy]; at_reals; lra.
  Qed.
End Scenario.

Theorem instances_admissible shape n f scenario zeta_f B_f zeta_g B_g radius :
  (0 < f)%nat -> (2 * f < n)%nat -> 0 < margin n f B_f -> 0 < margin n f B_g -> 0 <= radius ->
  admissible (instance shape n f zeta_f B_f zeta_g B_g (Some radius)) (honest_in n f scenario)
    zeta_f B_f zeta_g B_g.
Proof.
  intros Hf Hn Df Dg Hr. split; [|now apply instances_dissimilar]. intros i.
  split; [now apply member_truthful|]. split; [now apply member_assumption_1|].
  apply member_assumption_2. pose proof (pow2_ge_0 B_g).
  destruct (group_of n f i); unfold curvature; in_reals; lra.
Qed.
