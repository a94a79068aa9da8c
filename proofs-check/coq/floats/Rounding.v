(** [cwtm] and [cwmed] in floating point: the robustness inequality holds but for a term that the
    attackers have no say in, and that term is within the slack of the certificate. *)

From Flocq Require Import Core.
From Byzopt Require Export MeanError Trimming.

Theorem trimming_column_error W F n f q S t y :
  honest n f S -> (f <= q)%nat -> (2 * q < n)%nat -> can_average W F (n - 2 * q) ->
  rounded_mean W F (kept_rows n q t) t y ->
  Rabs (y - average (kept_rows n q t) t)
  <= relative_error W F (n - 2 * q) * sqrt (sum S (fun i => t i * t i) / INR (n - f - q))
     + underflow_error F (n - 2 * q).
Proof.
  intros HS Hf Hq Fits E%rounded_mean_error; rewrite kept_length in *; [|easy].
  apply (Rle_trans _ _ _ E), Rplus_le_compat_r, Rmult_le_compat_l.
  - now apply relative_error_bounds.
  - now apply kept_magnitudes.
Qed.

Lemma trimming_rounding W F n f q d x output S :
  (f <= q)%nat -> (2 * q < n)%nat -> can_average W F (n - 2 * q) ->
  rounded_trimming W F n q d x output -> honest n f S ->
  dist d output (mean S x) <= rounding_bound W F (n - 2 * q) d (INR q / INR (n - f - q)) S x.
Proof.
  intros Hf Hq Fits Output HS. pose proof (trimming_robust n f d q Hf Hq x S HS) as Exact.
  apply dist_le in Exact; [|apply over_nonneg; apply pos_INR|apply variance_nonneg].
  rewrite <- sqrt_mult_alt in Exact by (apply over_nonneg; apply pos_INR).
  assert (HL : length S = (n - f - q + q)%nat) by (destruct HS as (_ & _ & ->); lia).
  assert (P : 0 < INR (n - f - q)) by (apply lt_0_INR; lia). unfold rounding_bound.
  replace (1 + _) with (size S / INR (n - f - q)) by (rewrite HL, plus_INR; field; lra).
  eapply Rle_trans; [apply (triangle d _ (cwtm n q x))|].
  rewrite Rplus_comm, Rplus_assoc. apply Rplus_le_compat; [easy|].
  apply dist_by_column_errors; [lia|easy|now apply relative_error_bounds| |].
  - unfold underflow_error. pose proof (least_subnormal_pos F).
    pose proof (pos_INR (n - 2 * q)). nra.
  - intros j Hj. now apply (trimming_column_error W F n f q S (fun i => x i j)), Output.
Qed.

(** The output is a trimmed mean of x as floating point may give it: summed in the format W, and
    returned in the format F of the rows. *)
Theorem cwtm_rounding W F n f d x output S :
  (2 * f < n)%nat -> can_average W F (n - 2 * f) ->
  rounded_trimming W F n f d x output -> honest n f S ->
  dist d output (mean S x) <= rounding_bound W F (n - 2 * f) d (cwtm_kappa n f) S x.
Proof.
  intros Hn. unfold cwtm_kappa. at_reals.
  replace (INR (n - 2 * f)) with (INR (n - f - f)) by (f_equal; lia). now apply trimming_rounding.
Qed.

(** The median drops (n - 1)/2 values from each end, and so averages one value or two. *)
Theorem cwmed_rounding W F n f d x output S :
  (2 * f < n)%nat -> can_average W F (2 - n mod 2) ->
  rounded_trimming W F n ((n - 1) / 2) d x output -> honest n f S ->
  dist d output (mean S x) <= rounding_bound W F (2 - n mod 2) d (cwmed_kappa n f) S x.
Proof.
  intros Hn. unfold cwmed_kappa. destruct (halves n) as (q & -> & ?); [lia|].
  replace (2 - n mod 2)%nat with (n - 2 * q)%nat by (pose proof (Nat.div_mod n 2); lia).
  apply trimming_rounding; lia.
Qed.

Theorem rounding_within_slack W F n m d kappa largest S x :
  (m <= n)%nat -> can_average W F m -> 0 <= kappa -> (0 < length S)%nat ->
  (forall i, In i S -> dist d (x i) origin <= largest) ->
  rounding_bound W F m d kappa S x <= certified_bound F n d kappa largest S x.
Proof.
  intros Hm%le_INR Fits Hk HS Norms%rms_norm_at_most; [|easy].
  destruct (relative_error_bounds W F m Fits) as [Linear _]. destruct Fits as (Finer & _ & _ & Few).
  pose proof (unit_roundoff_pos W). pose proof (unit_roundoff_pos F). pose proof (pos_INR m).
  unfold roundoffs in *. rewrite plus_INR in *. cbn [INR] in *.
  assert (machine_epsilon W <= machine_epsilon F) by (apply bpow_le; lia).
  assert (Relative : relative_error W F m <= (INR n + 4) * machine_epsilon F)
    by (unfold unit_roundoff in *; nra).
  assert (Underflow : underflow_error F m <= (INR n + 4) * least_normal F).
  { assert (Bits : (1 - precision F < 0)%Z).
    { apply (lt_bpow radix2). change (machine_epsilon F < 1). unfold unit_roundoff in *. nra. }
    assert (2 * least_subnormal F <= least_normal F).
    { unfold least_subnormal. rewrite <- (bpow_plus radix2 1). apply bpow_le. lia. }
    unfold underflow_error. pose proof (least_subnormal_pos F). nra. }
  pose proof (sqrt_pos kappa). pose proof (sqrt_pos (INR d)).
  assert (Root : sqrt (1 + kappa) <= 1 + sqrt kappa).
  { apply le_of_squares; [lra|]. rewrite sqrt_sqrt by lra. pose proof (sqrt_sqrt kappa Hk). lra. }
  assert (relative_error W F m * sqrt (1 + kappa) * rms_norm d S x
          <= (INR n + 4) * machine_epsilon F * (1 + sqrt kappa) * largest).
  { apply Rmult_le_compat; [apply Rmult_le_pos|apply sqrt_pos|apply Rmult_le_compat|];
      easy || apply sqrt_pos. }
  apply (Rmult_le_compat_r (sqrt (INR d))) in Underflow; [|easy].
  assert (0 <= (INR n + 4) * sqrt kappa * sqrt (INR d) * least_normal F).
  { repeat apply Rmult_le_pos; try apply bpow_ge_0; lra. }
  unfold rounding_bound, certified_bound. lra.
Qed.

(** The library sums up to 8192 rows in their own format, and more in [f64]. *)
Definition summing_format (F : float_format) (n : nat) : float_format :=
  if Rle_dec (INR n) 8192 then F else f64.

Lemma library_can_average F n m :
  F = f32 \/ F = f64 -> (m <= n)%nat -> INR n <= 2 ^ 51 -> can_average (summing_format F n) F m.
Proof.
  intros HF Hm%le_INR Hn. unfold can_average, roundoffs, summing_format. rewrite plus_INR.
  destruct Rle_dec, HF as [-> | ->]; repeat split; try easy;
    unfold unit_roundoff, machine_epsilon; cbn; lra.
Qed.

(** The inequality that the manual states and the certificate tests, for both rules. *)
Theorem trimming_is_certified F n f d q kappa x output S largest :
  F = f32 \/ F = f64 -> (2 * f < n)%nat -> INR n <= 2 ^ 51 ->
  q = f /\ kappa = cwtm_kappa n f \/ q = ((n - 1) / 2)%nat /\ kappa = cwmed_kappa n f ->
  rounded_trimming (summing_format F n) F n q d x output -> honest n f S ->
  (forall i, In i S -> dist d (x i) origin <= largest) ->
  dist d output (mean S x) <= certified_bound F n d kappa largest S x.
Proof.
  intros HF Hf Hn Rule Output HS Norms. pose proof HS as (_ & _ & HL).
  assert ((f <= q)%nat /\ (2 * q < n)%nat /\ kappa = INR q / INR (n - f - q)) as (Hq & Hq' & ->).
  { destruct Rule as [[-> ->]|[-> ->]]; [|destruct (halves n) as (q & ? & ?)];
      repeat split; try lia.
    unfold cwtm_kappa. at_reals. do 2 f_equal. lia. }
  assert (Fits := library_can_average F n (n - 2 * q) HF ltac:(lia) Hn).
  eapply Rle_trans; [now apply (trimming_rounding _ F n f q d x output S Hq Hq' Fits)|].
  apply rounding_within_slack; try easy; try lia. apply over_nonneg; apply pos_INR.
Qed.
