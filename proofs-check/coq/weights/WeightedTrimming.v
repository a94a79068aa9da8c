(** The weighted trimmed mean and median of each column. *)

From Byzopt Require Export Portions.

Section Column.
  Variables (n f : nat) (w : nat -> R) (S : list nat).
  Local Notation omega := (hostile_share n f w).
  Local Notation all := (seq 0 n).
  Hypotheses (valid : shares n f w) (HS : among n S) (heavy : 1 - omega <= sum S w).

  Definition within (kappa : R) (t : nat -> R) (m : R) : Prop :=
    (m - weighted_average S w t) * (m - weighted_average S w t) <= kappa * weighted_spread S w t.
  Definition not_far_above (kappa : R) (t : nat -> R) (m : R) : Prop :=
    0 <= m - weighted_average S w t -> within kappa t m.

  Lemma both_sides kappa t m :
    not_far_above kappa t m -> not_far_above kappa (fun i => - t i) (- m) -> within kappa t m.
  Proof.
    unfold not_far_above, within. rewrite weighted_average_opp, weighted_spread_opp. lra.
  Qed.

  (** The middle averages no more than the honest part of the middle and the high. *)
  Lemma weighted_middle_below t (mid high : nat -> R) c :
    (forall i, 0 <= mid i /\ 0 <= high i /\ mid i + high i <= w i) ->
    sum all mid = 1 - 2 * omega -> sum all high = omega ->
    (forall i, (i < n)%nat -> (0 < mid i -> t i <= c) /\ (0 < high i -> c <= t i)) ->
    not_far_above (weighted_cwtm_kappa n f w) t (weighted_average all mid t).
  Proof.
    intros Hp Mid High Hc. pose proof (hostile_share_range _ _ _ valid) as Ho.
    destruct valid as (Hw & One & _), (the_others n S HS) as (A & [_ HA] & _ & _ & Split).
    set (m := weighted_average all mid t).
    assert (Zero : sum all (fun i => mid i * (t i - m)) = 0).
    { rewrite weighted_shift, sum_weighted_average by lra. unfold m. ring. }
    assert (Under : forall B, (forall i, In i B -> (i < n)%nat) ->
                      sum B (fun i => mid i * (t i - m)) <= sum B mid * (c - m)).
    { intros B HB. apply weighted_at_most; [apply Hp|]. intros i Hi%HB%Hc. lra. }
    assert (Hm : 0 <= c - m).
    { specialize (Under all (fun i Hi => proj2 (proj1 (in_seq _ _ _) Hi))).
      apply (Rmult_le_reg_l (sum all mid)); lra. }
    assert (Over : sum S high * (c - m) <= sum S (fun i => high i * (t i - m))).
    { apply weighted_at_least; [apply Hp|]. intros i Hi%HS%Hc. lra. }
    pose proof (sum_le A _ _ (fun i _ => proj2 (proj2 (Hp i)))) as Room. rewrite sum_plus in Room.
    specialize (Under A HA). rewrite Split in One, Mid, High, Zero.
    unfold not_far_above, within, weighted_cwtm_kappa. rewrite margin_eq. at_reals.
    replace (1 - 2 * omega) with (1 - omega - omega) by ring.
    apply (below_a_part S w Hw) with (part := fun i => mid i + high i); try lra.
    - intros i. specialize (Hp i). lra.
    - rewrite sum_plus. lra.
    - rewrite (sum_ext S _ _ (fun i _ => Rmult_plus_distr_r _ _ _)), sum_plus.
      assert (Swap : sum A mid <= sum S high) by lra.
      apply (Rmult_le_compat_r _ _ _ Hm) in Swap. lra.
  Qed.

  Lemma weighted_cwtm_column x j :
    within (weighted_cwtm_kappa n f w) (fun i => x i j) (weighted_cwtm n f w x j).
  Proof.
    pose proof (hostile_share_range _ _ _ valid) as Ho. pose proof valid as (Hw & One & _).
    set (t i := x i j).
    destruct (lowest_mass w Hw n t omega) as (Hlow & Low & a & Ha); [lra|].
    destruct (lowest_mass w Hw n t (1 - omega)) as (Hrest & Rest & b & Hb); [lra|].
    assert (Order : omega <= 1 - omega) by lra.
    pose proof (fun i => portion_grows w (ranking n t) _ _ i Order) as Grows.
    set (low := portion w _ omega) in *. set (rest := portion w _ (1 - omega)) in *.
    change (weighted_cwtm n f w x j) with (weighted_average all (fun i => rest i - low i) t).
    apply both_sides; [|rewrite <- weighted_average_opp].
    1: apply (weighted_middle_below _ _ (fun i => w i - rest i) b).
    5: apply (weighted_middle_below _ _ low (- a)).
    all: rewrite ?sum_minus; try lra.
    all: intros i; specialize (Hlow i); specialize (Hrest i); specialize (Grows i); try lra.
    - intros Hi%Hb. lra.
    - intros Hi%Ha. lra.
  Qed.

  (** At most half of the mass lies on either side of m. *)
  Definition weighted_median (t : nat -> R) (m : R) : Prop :=
    sum all (below w t m) <= 1 / 2 /\ sum all (below w (fun i => - t i) (- m)) <= 1 / 2.

  Lemma half_below t m :
    sum all (below w t m) <= 1 / 2 -> not_far_above (weighted_cwmed_kappa n f w) t m.
  Proof.
    intros Half. pose proof (hostile_share_range _ _ _ valid) as Ho.
    destruct valid as (Hw & _), (the_others n S HS) as (A & _ & _ & _ & Split).
    pose proof (sum_nonneg A _ (fun i _ => proj1 (below_range w Hw t m i))). rewrite Split in Half.
    unfold not_far_above, within, weighted_cwmed_kappa. rewrite margin_eq. at_reals.
    replace (INR 1 / _) with (1 / 2 / (1 - omega - 1 / 2)) by (simpl; field; lra).
    apply (below_a_part S w Hw) with (part := fun i => w i - below w t m i); try lra.
    - intros i. pose proof (below_range w Hw t m i). lra.
    - rewrite sum_minus. lra.
    - apply sum_nonneg. intros i _. specialize (Hw i). unfold below.
      destruct Rlt_dec; [|apply Rmult_le_pos]; lra.
  Qed.

  Lemma median_within t m : weighted_median t m -> within (weighted_cwmed_kappa n f w) t m.
  Proof. intros [Low High]. apply both_sides; now apply half_below. Qed.

  Lemma lower_median_is_one t : weighted_median t (lower_median n w t).
  Proof.
    destruct valid as (Hw & One & _). pose proof (ranking_perm n t) as P.
    pose proof (reaching_splits w Hw t _ (1 / 2) (ranking_sorted n t)) as H. cbv zeta in H.
    rewrite !(sum_perm _ _ _ P) in H. unfold weighted_median, lower_median. at_reals.
    replace (INR 1 / INR 2) with (1 / 2) by (simpl; lra). destruct H as (_ & H); lra.
  Qed.
End Column.

Theorem weighted_cwtm_robust n f d w : shares n f w ->
  weighted_robust n f d w (weighted_cwtm_kappa n f w) (weighted_cwtm n f w).
Proof.
  intros Hw x S HS HL. apply weighted_by_columns. intros j.
  apply weighted_cwtm_column; eauto using honest_mass.
Qed.

Theorem weighted_cwmed_robust n f d w : shares n f w ->
  weighted_robust n f d w (weighted_cwmed_kappa n f w) (weighted_cwmed n w).
Proof.
  intros Hw x S HS HL. apply weighted_by_columns. intros j.
  pose proof (fun t => median_within n f w S Hw HS (honest_mass n f w S Hw HS HL) t _
                         (lower_median_is_one n f w Hw t)) as H.
  pose proof (H (fun i => x i j)) as Lower. pose proof (H (fun i => - x i j)) as Upper. clear H.
  unfold within in *. rewrite weighted_average_opp, weighted_spread_opp in Upper.
  unfold weighted_cwmed, weighted_mean. at_reals. replace (INR 2) with 2 by (simpl; lra).
  replace (fun i => 0 - x i j) with (fun i => - x i j) by (extensionality i; ring).
  pose proof (pow2_ge_0 (lower_median n w (fun i => x i j) + lower_median n w (fun i => - x i j))).
  lra.
Qed.
