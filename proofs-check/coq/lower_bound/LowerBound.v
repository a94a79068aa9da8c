(** Theorem 1 and Corollary 1 of the paper, on the repaired instances, and what happens past the
    breakdown point. *)

From Byzopt Require Import Scenarios.

Section Bound.
  Variables (shape : form) (n f : nat) (zeta_f B_f zeta_g B_g : R) (radius : option R).
  Hypotheses (Zf : 0 <= zeta_f) (Zg : 0 <= zeta_g).
  Let G := gap n f zeta_f B_f zeta_g B_g.
  Let least := least_error shape n f zeta_f B_f zeta_g B_g.

  (** ‖∇Φ(x)‖² in a scenario, by [hypergradient_is_right]. *)
  Definition error (scenario : bool) (x : R) : R :=
    square (hypergradient shape n f zeta_f B_f zeta_g B_g radius scenario x).

  Lemma shift_nonneg zeta B : 0 <= zeta -> 0 <= shift n f zeta B.
  Proof. intros. apply Rmult_le_pos; [easy|apply sqrt_pos]. Qed.

  Lemma gap_nonneg : 0 <= G.
  Proof. apply Rplus_le_le_0_compat; now apply shift_nonneg. Qed.

  (** The radius of [huber_radius] is wide enough. *)
  Hypothesis Hradius : wider (3 / 2 * G) radius.

  Lemma errors_add_up x : 2 * least <= error true x + error false x.
  Proof.
    pose proof (shift_nonneg zeta_f B_f Zf) as PU. pose proof (shift_nonneg zeta_g B_g Zg) as PL.
    unfold error, hypergradient, best_y, least, least_error, G, gap in *. cbn [outer sign].
    in_reals.
    set (U := shift n f zeta_f B_f) in *. set (L := shift n f zeta_g B_g) in *.
    set (p := x - _). set (q := x - _).
    assert (Apart : q = p + (1 - coupling shape) * L) by (unfold p, q; lra).
    set (a := clip radius p - _). set (b := clip radius q - _).
    assert (Cases : b - a = (1 - coupling shape) * (U + L) \/ a <= - (3 / 2 * (U + L)) \/ 3 / 2 *
      (U + L) <= b).
    { unfold a, b. clearbody p q. destruct radius as [r|]; [|left; cbn [clip]; lra].
      cbn [wider] in Hradius. assert (Hr : 0 <= r) by lra. revert Apart.
      unfold coupling. by_clip r p Hr; by_clip r q Hr; destruct shape; in_reals; lra. }
    assert (PG : 0 <= U + L) by lra. revert Cases PG. generalize (U + L) a b. clear.
    intros G a b Cases PG. pose proof (pow2_ge_0 (a + b)). pose proof (pow2_ge_0 a).
    pose proof (pow2_ge_0 b).
    unfold coupling in Cases. destruct shape; in_reals; destruct Cases as [|[|]]; nra.
  Qed.

  Theorem bilevel_lower_bound x : exists scenario, least <= error scenario x.
  Proof.
    pose proof (errors_add_up x).
    destruct (Rle_dec least (error true x)); [exists true|exists false]; lra.
  Qed.

  (** An output that is [output k] with probability [chance k]. *)
  Theorem bilevel_lower_bound_randomised draws chance output :
    (forall k, 0 <= chance k) -> sum draws chance = 1 ->
    exists scenario, least <= sum draws (fun k => chance k * error scenario (output k)).
  Proof.
    intros Hc Total. pose (expected s := sum draws (fun k => chance k * error s (output k))).
    assert (2 * least * sum draws chance <= expected true + expected false) as H.
    { unfold expected. rewrite <- sum_plus, <- sum_scale. apply sum_le. intros k _.
      pose proof (Rmult_le_compat_l _ _ _ (Hc k) (errors_add_up (output k))). lra. }
    rewrite Total in H.
    destruct (Rle_dec least (expected true)); [exists true|exists false]; unfold expected in *; lra.
  Qed.

  (** The instances force no more than the bound. *)
  Theorem bilevel_lower_bound_tight : exists x, forall scenario, error scenario x = least.
  Proof.
    pose proof (shift_nonneg zeta_f B_f Zf) as PU. pose proof (shift_nonneg zeta_g B_g Zg) as PL.
    assert (Inside : forall v, - G <= v <= G -> clip radius v = v).
    { intros v Hv. destruct radius as [r|]; [|easy]. cbn [wider] in Hradius.
      assert (Hr : 0 <= r) by lra. by_clip r v Hr; lra. }
    exists (if shape then G / 2 else 0). intros scenario.
    unfold error, hypergradient, least, least_error.
    rewrite Inside; unfold best_y, sign, coupling, G, gap; destruct shape, scenario; cbn [outer];
      in_reals;
      try field; lra.
  Qed.
End Bound.

Lemma bound_is_forced shape n f zeta_f B_f zeta_g B_g :
  (0 < f)%nat -> (2 * f < n)%nat -> 0 <= zeta_f -> 0 <= zeta_g -> 0 < margin n f B_f ->
    0 < margin n f B_g ->
  forced n f zeta_f B_f zeta_g B_g (least_error shape n f zeta_f B_f zeta_g B_g).
Proof.
  intros Hf Hn Zf Zg Df Dg algorithm. pose proof (gap_nonneg n f zeta_f B_f zeta_g B_g Zf Zg).
  set (radius := huber_radius n f zeta_f B_f zeta_g B_g).
  assert (Hr : radius = 1 + 3 / 2 * gap n f zeta_f B_f zeta_g B_g)
    by (unfold radius, huber_radius; in_reals; field).
  set (clients := instance shape n f zeta_f B_f zeta_g B_g (Some radius)).
  destruct (bilevel_lower_bound shape n f zeta_f B_f zeta_g B_g (Some radius) Zf Zg)
    with (x := algorithm clients)
    as [scenario Errs]; [cbn [wider]; lra|].
  exists clients, (honest_in n f scenario),
    (hypergradient shape n f zeta_f B_f zeta_g B_g (Some radius) scenario).
  split; [apply honest_in_honest; lia|]. split; [apply instances_admissible; auto; lra|].
  split; [apply hypergradient_is_right; auto; cbn [wider]; lra|exact Errs].
Qed.

(** 1 - δ(2 + B²), which is positive below the breakdown point. *)
Definition headroom (n f : nat) (B : R) : R := 1 - INR f / INR n * (2 + B * B).

Lemma margin_by_headroom n f B : (0 < n)%nat -> 0 < headroom n f B ->
  (2 * f < n)%nat /\ 0 < margin n f B /\ margin n f B = headroom n f B * (INR n / INR (n - 2 * f)).
Proof.
  intros Pn%lt_0_INR H.
  assert (Room : 0 < INR n - INR f * (2 + B * B)).
  { replace (_ - _) with (INR n * headroom n f B) by (unfold headroom; field; lra).
    now apply Rmult_lt_0_compat. }
  pose proof (Rmult_le_pos _ _ (pos_INR f) (pow2_ge_0 B)).
  assert (Hn : (2 * f < n)%nat) by (apply INR_lt; rewrite mult_INR; simpl; lra).
  assert (Hm : INR (n - 2 * f) = INR n - 2 * INR f)
    by (rewrite minus_INR, mult_INR by lia; simpl; lra).
  assert (E : margin n f B = headroom n f B * (INR n / INR (n - 2 * f)))
    by (unfold margin, odds, headroom; in_reals; rewrite Hm; field; lra).
  repeat split; [easy| |easy]. rewrite E. apply Rmult_lt_0_compat, Rdiv_lt_0_compat; lra.
Qed.

(** k, the weight of ζ_g, is 1 if B_f = B_g. The one-sided bound is then the paper's (57). *)
Theorem bound_formula shape n f zeta_f B_f zeta_g B_g :
  (0 < n)%nat -> 0 < headroom n f B_f -> 0 < headroom n f B_g ->
  let k := sqrt (headroom n f B_f / headroom n f B_g) in
  least_error shape n f zeta_f B_f zeta_g B_g
  = (if shape then / 4 else 1) * (INR f / INR n * (zeta_f + k * zeta_g) ^ 2 / headroom n f B_f).
Proof.
  intros Pn Hf Hg k. destruct (margin_by_headroom n f B_f Pn Hf) as (Hn & Df & Ef).
  destruct (margin_by_headroom n f B_g Pn Hg) as (_ & Dg & Eg). apply lt_0_INR in Pn.
  assert (Hm : 0 < INR (n - 2 * f)) by (apply lt_0_INR; lia).
  set (c := INR f / INR n / headroom n f B_f).
  assert (Pc : 0 <= c) by (repeat apply over_nonneg; try apply pos_INR; lra).
  assert (G : gap n f zeta_f B_f zeta_g B_g = sqrt c * (zeta_f + k * zeta_g)).
  { unfold gap, shift. at_reals. rewrite Ef, Eg. unfold odds. at_reals.
    replace (_ / (headroom n f B_f * _)) with c by (unfold c; field; lra).
    replace (_ / (headroom n f B_g * _)) with (c * (headroom n f B_f / headroom n f B_g))
      by (unfold c; field; lra).
    rewrite sqrt_mult_alt by easy. fold k. lra. }
  assert (Square : square (gap n f zeta_f B_f zeta_g B_g) = c * (zeta_f + k * zeta_g) ^ 2).
  { rewrite G. rewrite <- (sqrt_sqrt c Pc) at 2. at_reals. ring. }
  unfold least_error. rewrite Square. unfold c. destruct shape; in_reals; field; lra.
Qed.

(** The symmetric instance for ζ_g/k, with every g scaled by k. That cancels the weight k of
    [bound_formula]. *)
Theorem theorem_1 n f zeta_f B_f zeta_g B_g :
  (0 < f < n)%nat -> 0 <= zeta_f -> 0 <= zeta_g -> 0 < headroom n f B_f -> 0 < headroom n f B_g ->
  forced n f zeta_f B_f zeta_g B_g (INR f / INR n * (zeta_f + zeta_g) ^ 2 / headroom n f B_f).
Proof.
  intros Hn Zf Zg Hf Hg. assert (Pn : (0 < n)%nat) by lia.
  destruct (margin_by_headroom n f B_f Pn Hf) as (? & ? & _).
  destruct (margin_by_headroom n f B_g Pn Hg) as (_ & ? & _).
  set (k := sqrt (headroom n f B_f / headroom n f B_g)).
  assert (Hk : 0 < k) by now apply sqrt_lt_R0, Rdiv_lt_0_compat.
  apply (forced_scale k Hk), (forced_less _ _ _ _ _ _
    (least_error Symmetric n f zeta_f B_f (zeta_g / k) B_g)).
  - rewrite bound_formula by easy. fold k. right. field.
    repeat split; try lra. apply not_0_INR. lia.
  - apply bound_is_forced; try easy. apply over_nonneg; lra.
Qed.

(** The paper's (3), with 1 for the constant in its Ω. *)
Theorem theorem_1_as_printed n f zeta_f B_f zeta_g B_g :
  (0 < f < n)%nat -> 0 <= zeta_f -> 0 <= zeta_g -> 0 < headroom n f B_f -> 0 < headroom n f B_g ->
  forced n f zeta_f B_f zeta_g B_g (INR f / INR n * (zeta_f ^ 2 + zeta_g ^ 2) / headroom n f B_f).
Proof.
  intros Hn Zf Zg Hf Hg. eapply forced_less; [|now apply theorem_1].
  apply Rmult_le_compat_r; [now apply Rlt_le, Rinv_0_lt_compat|].
  apply Rmult_le_compat_l; [apply over_nonneg; apply pos_INR|nra].
Qed.

Theorem corollary_1 n f zeta_f zeta_g : (0 < f)%nat -> (2 * f < n)%nat -> 0 <= zeta_f ->
  0 <= zeta_g ->
  let delta := INR f / INR n in
  forced n f zeta_f 0 zeta_g 0 (delta * (zeta_f + zeta_g) ^ 2 / (1 - 2 * delta)).
Proof.
  intros Hf Hn Zf Zg delta.
  assert (E : headroom n f 0 = 1 - 2 * delta) by (unfold headroom, delta; lra).
  assert (P : 0 < headroom n f 0).
  { apply lt_INR in Hn. rewrite mult_INR in Hn. simpl in Hn. pose proof (pos_INR f).
    replace (headroom n f 0) with ((INR n - 2 * INR f) / INR n) by (unfold headroom; field; lra).
    apply Rdiv_lt_0_compat; lra. }
  rewrite <- E. apply theorem_1; auto. lia.
Qed.

Lemma margin_at_0 n f : margin n f 0 = 1.
Proof. unfold margin. in_reals. lra. Qed.

Lemma headroom_by_odds n f B : (2 * f < n)%nat -> 0 < headroom n f B <-> odds n f * (B * B) < 1.
Proof.
  intros Hn. assert (Hm : 0 < INR (n - 2 * f)) by (apply lt_0_INR; lia).
  assert (Pn : INR n = INR (n - 2 * f) + 2 * INR f)
    by (rewrite minus_INR, mult_INR by lia; simpl; lra).
  pose proof (pos_INR f).
  assert (0 < INR (n - 2 * f) / INR n) by (apply Rdiv_lt_0_compat; lra).
  replace (headroom n f B) with (INR (n - 2 * f) / INR n * (1 - odds n f * (B * B)))
    by (unfold headroom, odds; at_reals; rewrite Pn; field; lra).
  split; nra.
Qed.

(** At or past the breakdown point of B, some smaller B' lies just below its own, and shifts the
    hypergradient as far as one likes. *)
Lemma shift_unbounded n f zeta B error :
  (0 < f)%nat -> (2 * f < n)%nat -> 0 < zeta -> headroom n f B <= 0 -> exists B',
  B' * B' <= B * B /\ 0 < margin n f B' /\ error <= shift n f zeta B' * shift n f zeta B'.
Proof.
  intros Hf Hn Hz Past. destruct (odds_spec n f Hf Hn) as [Hr _].
  pose proof (headroom_by_odds n f B Hn) as Room. set (r := odds n f) in *.
  assert (Least : 0 < zeta * zeta * r) by (apply Rmult_lt_0_compat; nra).
  pose proof (Rabs_pos error). pose proof (Rle_abs error).
  set (D := zeta * zeta * r / (zeta * zeta * r + Rabs error)).
  assert (HD : 0 < D <= 1) by (split; [apply Rdiv_lt_0_compat|apply over_le]; lra).
  pose proof (sqrt_sqrt ((1 - D) / r) ltac:(apply over_nonneg; lra)) as Square.
  exists (sqrt ((1 - D) / r)).
  assert (Margin : margin n f (sqrt ((1 - D) / r)) = D)
    by (unfold margin; in_reals; fold r; rewrite Square; field; lra).
  unfold shift. rewrite Margin, Square. at_reals. fold r. split; [apply over_le; lra|].
  split; [easy|]. pose proof (sqrt_sqrt (r / D) ltac:(apply over_nonneg; lra)) as Root.
  replace (_ * _) with (zeta * zeta * (sqrt (r / D) * sqrt (r / D))) by ring.
  rewrite Root. replace (_ * (r / D)) with (zeta * zeta * r + Rabs error); [lra|].
  unfold D. field. lra.
Qed.

(** The instances keep the curvature of the honest means. But the Huber radius, and so C_f,
    grows without bound with the error. So does 1/μ_g of the middle clients, if the lower level is
    the one past its breakdown point. *)
Theorem past_breakdown_every_error_forced n f zeta_f B_f zeta_g B_g error :
  (0 < f)%nat -> (2 * f < n)%nat -> 0 <= zeta_f -> 0 <= zeta_g ->
  headroom n f B_f <= 0 /\ 0 < zeta_f \/ headroom n f B_g <= 0 /\ 0 < zeta_g ->
  forced n f zeta_f B_f zeta_g B_g error.
Proof.
  intros Hf Hn Zf Zg Past. pose proof (margin_at_0 n f) as Flat.
  assert (exists B_f' B_g', B_f' * B_f' <= B_f * B_f /\ B_g' * B_g' <= B_g * B_g /\
            0 < margin n f B_f' /\ 0 < margin n f B_g' /\
            error <= least_error Symmetric n f zeta_f B_f' zeta_g B_g')
    as (B_f' & B_g' & Lf & Lg & Df & Dg & Errs).
  { destruct Past as [[Past Z]|[Past Z]];
      destruct (shift_unbounded n f _ _ error Hf Hn Z Past) as (B & ? & ? & Far);
      [exists B, 0|exists 0, B]; repeat split; try easy; try lra;
      try (rewrite Rmult_0_l; apply Rle_0_sqr);
      (eapply Rle_trans; [apply Far|]); unfold least_error, gap.
    - pose proof (shift_nonneg n f _ B Zf). pose proof (shift_nonneg n f _ 0 Zg).
      at_reals. nra.
    - pose proof (shift_nonneg n f _ 0 Zf). pose proof (shift_nonneg n f _ B Zg).
      at_reals. nra. }
  now apply (forced_larger _ _ _ _ _ _ _ _ _ Lf Lg), (forced_less _ _ _ _ _ _ _ _ Errs),
    bound_is_forced.
Qed.

(** [forced] fixes none of the constants of Assumptions 1 and 2, so it cannot say that a bound is
    tight. With ζ_g > 0 a flat enough g forces any error, even far below the breakdown point. *)
Theorem flat_lower_loss_forces_every_error n f zeta_g error :
  (0 < f)%nat -> (2 * f < n)%nat -> 0 < zeta_g -> forced n f 0 0 zeta_g 0 error.
Proof.
  intros Hf Hn Zg. destruct (odds_spec n f Hf Hn) as [Hr%sqrt_lt_R0 _].
  pose proof (Rabs_pos error). pose proof (Rle_abs error). pose proof (margin_at_0 n f) as Flat.
  set (c := zeta_g * sqrt (odds n f) / (Rabs error + 1)).
  assert (Hc : 0 < c) by (apply Rdiv_lt_0_compat; nra).
  apply (forced_scale c Hc),
    (forced_less _ _ _ _ _ _ (least_error Symmetric n f 0 0 (zeta_g / c) 0)).
  - unfold least_error. replace (gap _ _ _ _ _ _) with (Rabs error + 1); [at_reals; nra|].
    unfold gap, shift. rewrite Flat. at_reals. replace (odds n f / 1) with (odds n f) by lra.
    unfold c. field. lra.
  - apply bound_is_forced; try easy; try apply over_nonneg; lra.
Qed.
