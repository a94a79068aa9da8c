(** The error of one mean in floating point. *)

From Flocq Require Import Core Plus_error Relative.
From Byzopt Require Export RoundedMean.

#[export] Existing Instance precision_positive.
#[export] Instance exponents_valid F : Valid_exp (exponents F) := FLT_exp_valid _ _.

Notation representable F := (generic_format radix2 (exponents F)).

Lemma unit_roundoff_pos F : 0 < unit_roundoff F.
Proof. apply Rdiv_lt_0_compat; [apply bpow_gt_0|lra]. Qed.

Lemma least_subnormal_pos F : 0 < least_subnormal F.
Proof. apply bpow_gt_0. Qed.

Lemma unit_roundoff_flocq F : unit_roundoff F = u_ro radix2 (precision F).
Proof. unfold unit_roundoff, machine_epsilon, u_ro. rewrite Z.add_comm. apply Rmult_comm. Qed.

Lemma rounded_representable F y : representable F (rounded F y).
Proof. apply generic_format_round; typeclasses eauto. Qed.

Lemma rounded_exact F y : representable F y -> rounded F y = y.
Proof. apply round_generic. typeclasses eauto. Qed.

Lemma rounded_error F y :
  Rabs (rounded F y - y) <= unit_roundoff F * Rabs y + least_subnormal F / 2.
Proof.
  unfold rounded, exponents, least_subnormal. rewrite unit_roundoff_flocq.
  destruct (error_N_FLT radix2 (least_exponent F) _ (precision_positive F)
              (fun k => negb (Z.even k)) y) as (e & tiny & He & Htiny & _ & ->).
  replace (_ - y) with (e * y + tiny) by lra. eapply Rle_trans; [apply Rabs_triang|].
  rewrite Rabs_mult. apply Rplus_le_compat; [|lra]. auto using Rmult_le_compat_r, Rabs_pos.
Qed.

(** A sum that is too small to be normal is exact. *)
Lemma addition_error F a b : representable F a -> representable F b ->
  Rabs (rounded F (a + b) - (a + b)) <= unit_roundoff F * Rabs (a + b) + 0.
Proof.
  intros Ha Hb. unfold rounded, exponents. rewrite unit_roundoff_flocq, Rplus_0_r.
  destruct (FLT_plus_error_N_ex radix2 _ _ (fun k => negb (Z.even k)) a b Ha Hb) as (e & He & ->).
  replace (_ - _) with (e * (a + b)) by lra. rewrite Rabs_mult.
  apply Rmult_le_compat_r; [apply Rabs_pos|]. apply (Rle_trans _ _ _ He), u_rod1pu_ro_le_u_ro.
Qed.

(** We follow the error plus the [magnitude] of the terms. That also bounds the value, so one more
    rounding only multiplies it by 1 + u. *)
Lemma one_more_rounding exact magnitude y z bound u tiny :
  0 <= u -> Rabs exact <= magnitude -> Rabs (z - y) <= u * Rabs y + tiny ->
  Rabs (y - exact) + magnitude <= bound -> Rabs (z - exact) + magnitude <= (1 + u) * bound + tiny.
Proof.
  intros Hu Hexact Hz Hy. pose proof (Rabs_triang_inv y exact).
  pose proof (Rabs_triang (z - y) (y - exact)) as T.
  replace (z - y + (y - exact)) with (z - exact) in T by lra. nra.
Qed.

Lemma sum_magnitudes A t : Rabs (sum A t) <= sum A (fun i => Rabs (t i)).
Proof.
  induction A as [|i A IH]; [cbn; rewrite Rabs_R0; lra|]. rewrite !sum_cons.
  pose proof (Rabs_triang (t i) (sum A t)). lra.
Qed.

Lemma rounded_sum_shape W t A a : rounded_sum W t A a -> representable W a /\ (0 < length A)%nat.
Proof. induction 1; (split; [apply rounded_representable|]); rewrite ?app_length; cbn; lia. Qed.

Lemma rounded_sum_error W t A a : rounded_sum W t A a ->
  let magnitude := sum A (fun i => Rabs (t i)) in
  Rabs (a - sum A t) + magnitude
  <= (1 + unit_roundoff W) ^ length A * (magnitude + size A * (least_subnormal W / 2)).
Proof.
  pose proof (unit_roundoff_pos W) as Hu. pose proof (least_subnormal_pos W) as Htiny.
  set (u := unit_roundoff W) in *. set (tiny := least_subnormal W / 2). cbv zeta.
  assert (Ptiny : 0 < tiny) by (unfold tiny; lra).
  assert (Grows : forall k, 1 <= (1 + u) ^ k) by (intros; apply pow_R1_Rle; lra).
  induction 1 as [i|i A a _ IH|A B a b HA IHA HB IHB].
  - pose proof (rounded_error W (t i)) as E. fold u tiny in E. cbn. rewrite !Rplus_0_r. nra.
  - eapply Rle_trans.
    + eapply (one_more_rounding _ _ _ _ _ u tiny); [lra|apply sum_magnitudes|apply rounded_error|].
      apply Rle_refl.
    + cbn [length pow]. rewrite !sum_cons, S_INR. replace (t i + a - _) with (a - sum A t) by lra.
      specialize (Grows (length A)). pose proof (Rabs_pos (t i)). set (g := (1 + u) ^ _) in *.
      assert (Rabs (t i) + tiny <= g * (Rabs (t i) + tiny)) by nra. nra.
  - apply rounded_sum_shape in HA as [Fa LA], HB as [Fb LB].
    replace (length (A ++ B)) with (S (length A + length B - 1)) at 1 by (rewrite app_length; lia).
    cbn [pow]. rewrite Rmult_assoc, <- Rplus_0_r. set (g := (1 + u) ^ (_ - 1)).
    eapply one_more_rounding; [lra|apply sum_magnitudes|now apply addition_error|].
    assert (Longer : forall C, (length C <= length A + length B - 1)%nat ->
      let total := sum C (fun i => Rabs (t i)) + size C * tiny in
      (1 + u) ^ length C * total <= g * total).
    { intros C HC. apply Rmult_le_compat_r; [|apply Rle_pow; [lra|easy]].
      pose proof (sum_nonneg C _ (fun i _ => Rabs_pos (t i))).
      pose proof (pos_INR (length C)). nra. }
    pose proof (Longer A ltac:(lia)). pose proof (Longer B ltac:(lia)). cbv zeta in *.
    rewrite !sum_app, app_length, plus_INR.
    replace (a + b - _) with (a - sum A t + (b - sum B t)) by lra.
    pose proof (Rabs_triang (a - sum A t) (b - sum B t)). lra.
Qed.

Lemma power_of_two k : INR (2 ^ k) = bpow radix2 (Z.of_nat k).
Proof. now rewrite INR_IZR_INZ, Nat2Z.inj_pow, <- IZR_Zpower by lia. Qed.

Lemma scale_for_bounds m : (0 < m)%nat -> 0 < scale_for m /\ 1 <= 2 * INR m * scale_for m.
Proof.
  intros Hm. assert (P : 0 < INR (2 ^ Nat.log2_up m)) by (rewrite power_of_two; apply bpow_gt_0).
  split; [now apply Rinv_0_lt_compat|]. apply le_over; [easy|].
  rewrite Rmult_1_l, <- (mult_INR 2). apply le_INR.
  destruct (Nat.eq_dec m 1) as [->|]; [cbn; lia|]. destruct (Nat.log2_up_spec m) as [L _]; [lia|].
  destruct (Nat.log2_up m); cbn in *; lia.
Qed.

(** The count, the scale and their product are numbers of W. *)
Lemma counts_representable W F m k e : can_average W F m -> (0 < m)%nat ->
  (k <= 2 ^ Nat.log2_up m)%nat -> (e <= Nat.log2_up m)%nat -> representable W (INR k / INR (2 ^ e)).
Proof.
  intros (_ & _ & Range & Few) Hm Hk He. pose proof (precision_positive W : (0 < _)%Z).
  assert (Log : (Nat.log2_up m <= Z.to_nat (precision W - 1))%nat).
  { apply Nat.log2_up_le_pow2, INR_le; [easy|]. rewrite power_of_two, Z2Nat.id by lia.
    pose proof (unit_roundoff_pos W). pose proof (unit_roundoff_pos F).
    apply (Rmult_le_reg_r (machine_epsilon W)); [apply bpow_gt_0|]. unfold machine_epsilon at 2.
    rewrite <- bpow_plus. replace (_ + _)%Z with 0%Z by lia. unfold roundoffs in Few.
    rewrite plus_INR in Few. unfold unit_roundoff in *. cbn in *. lra. }
  apply generic_format_FLT. exists (Float radix2 (Z.of_nat k) (- Z.of_nat e)); cbn [Fnum Fexp].
  - unfold F2R. cbn [Fnum Fexp]. now rewrite power_of_two, bpow_opp, INR_IZR_INZ.
  - apply inj_le in Hk. rewrite Nat2Z.inj_pow in Hk. rewrite Z.abs_eq by lia.
    apply (Z.le_lt_trans _ _ _ Hk), (Z.pow_lt_mono_r 2); lia.
  - lia.
Qed.

Lemma count_below_power m : (0 < m)%nat -> (m <= 2 ^ Nat.log2_up m)%nat.
Proof. intros. now apply Nat.log2_up_le_pow2. Qed.

Lemma compounded_roundoff u k : 0 <= u -> (1 + u) ^ k * (1 - INR k * u) <= 1.
Proof.
  intros Hu. induction k as [|k IH]; [cbn; lra|]. rewrite S_INR. cbn [pow].
  assert (0 <= (1 + u) ^ k * ((INR k + 1) * (u * u))); [|lra].
  pose proof (pos_INR k). apply Rmult_le_pos; [apply pow_le|]; nra.
Qed.

Lemma roundoffs_pos W F m : 0 < roundoffs W F m.
Proof.
  pose proof (unit_roundoff_pos W). pose proof (unit_roundoff_pos F). pose proof (pos_INR (m + 1)).
  unfold roundoffs. nra.
Qed.

Lemma relative_error_bounds W F m : can_average W F m ->
  0 <= relative_error W F m <= 2 * roundoffs W F m /\
  (1 + unit_roundoff F) * (1 + unit_roundoff W) ^ (m + 1) <= 1 + relative_error W F m.
Proof.
  intros (_ & _ & _ & Few). pose proof (roundoffs_pos W F m). unfold relative_error.
  repeat split; [apply over_nonneg; lra|apply over_le; nra|].
  replace (1 + _ / _) with (1 / (1 - roundoffs W F m)) by (field; lra). apply le_over; [lra|].
  pose proof (unit_roundoff_pos W) as Hw. pose proof (unit_roundoff_pos F).
  pose proof (compounded_roundoff _ (m + 1) (Rlt_le _ _ Hw)).
  assert (0 <= (1 + unit_roundoff W) ^ (m + 1) * (unit_roundoff F * roundoffs W F m)).
  { apply Rmult_le_pos; [apply pow_le|]; nra. }
  unfold roundoffs in *. lra.
Qed.

Lemma clamp_nearer y exact low high :
  low <= exact <= high -> Rabs (Rmin (Rmax y low) high - exact) <= Rabs (y - exact).
Proof.
  intros. unfold Rmax. destruct Rle_dec; unfold Rmin; destruct Rle_dec; unfold Rabs;
    repeat destruct Rcase_abs; lra.
Qed.

(** The error of the sum, once it is divided by the count and the scale. *)
Lemma quotient_error W K t order total :
  Permutation order K -> rounded_sum W (fun i => t i * scale_for (length K)) order total ->
  let magnitude := average K (fun i => Rabs (t i)) in
  Rabs (total / (size K * scale_for (length K)) - average K t) + magnitude
  <= (1 + unit_roundoff W) ^ length K * (magnitude + size K * least_subnormal W).
Proof.
  intros Order Sum magnitude. destruct (rounded_sum_shape _ _ _ _ Sum) as [_ HK].
  apply rounded_sum_error in Sum. cbv zeta in Sum.
  rewrite !(sum_perm _ _ _ Order), (Permutation_length Order) in *.
  destruct (scale_for_bounds _ HK) as [Ps Half]. set (s := scale_for _) in *.
  rewrite (sum_ext K (fun i => t i * s) (fun i => s * t i)) in Sum by (intros; lra).
  rewrite (sum_ext K (fun i => Rabs _) (fun i => s * Rabs (t i))) in Sum.
  2: { intros. rewrite Rabs_mult, (Rabs_pos_eq s); lra. }
  rewrite !sum_scale, !(sum_average K) in Sum by easy. fold magnitude in Sum. apply size_pos in HK.
  replace (total - _) with (size K * s * (total / (size K * s) - average K t)) in Sum
    by (field; lra).
  rewrite Rabs_mult, (Rabs_pos_eq (size K * s)) in Sum by nra.
  apply (Rmult_le_reg_l (size K * s)); [nra|]. set (g := _ ^ _) in *.
  enough (0 <= g * (size K * least_subnormal W) * (2 * size K * s - 1)) by lra.
  pose proof (unit_roundoff_pos W). pose proof (least_subnormal_pos W).
  repeat apply Rmult_le_pos; try apply pow_le; lra.
Qed.

Lemma rounded_mean_error W F K t y : can_average W F (length K) -> rounded_mean W F K t y ->
  Rabs (y - average K t)
  <= relative_error W F (length K) * average K (fun i => Rabs (t i)) + underflow_error F (length K).
Proof.
  intros Fits (order & total & low & high & Order & Sum & Range & ->).
  destruct (rounded_sum_shape _ _ _ _ Sum) as [_ HK]. rewrite (Permutation_length Order) in HK.
  pose proof (quotient_error _ _ _ _ _ Order Sum) as E. cbv zeta in E.
  rewrite (rounded_exact W (size K * _))
    by (apply (counts_representable W F (length K)); auto using count_below_power).
  set (magnitude := average K (fun i => Rabs (t i))) in *. apply size_pos in HK.
  assert (Small : Rabs (average K t) <= magnitude).
  { apply Rabs_le. unfold magnitude. rewrite <- average_opp.
    split; apply average_le; intros; unfold Rabs; destruct Rcase_abs; lra. }
  assert (Inside : low <= average K t <= high).
  { split; [apply le_over|apply over_le]; try easy; rewrite Rmult_comm;
      [apply sum_at_least|apply sum_at_most]; apply Range. }
  pose proof (unit_roundoff_pos W) as Hw. pose proof (unit_roundoff_pos F) as Hu.
  apply (one_more_rounding _ _ _ _ _ _ _ (Rlt_le _ _ Hw) Small (rounded_error W _)) in E.
  apply (Rle_trans _ _ _ (Rplus_le_compat_r _ _ _ (clamp_nearer _ _ _ _ Inside))) in E.
  apply (one_more_rounding _ _ _ _ _ _ _ (Rlt_le _ _ Hu) Small (rounded_error F _)) in E.
  destruct (relative_error_bounds W F _ Fits) as [[Pos Linear] Growth].
  destruct Fits as (_ & Finer%(bpow_le radix2) & _ & Few).
  fold (least_subnormal W) (least_subnormal F) in Finer. pose proof (least_subnormal_pos W).
  assert (unit_roundoff F <= 1).
  { unfold roundoffs in Few. pose proof (pos_INR (length K + 1)). nra. }
  pose proof (Rabs_pos (average K t)). set (terms := size K * least_subnormal W) in *.
  assert (0 <= terms <= size K * least_subnormal F) by (unfold terms; nra).
  assert (relative_error W F (length K) * terms <= terms) by nra.
  assert (unit_roundoff F * least_subnormal W <= least_subnormal W) by nra.
  apply (Rmult_le_compat_r (magnitude + terms)) in Growth; [|lra].
  rewrite pow_add in Growth. unfold underflow_error. lra.
Qed.
