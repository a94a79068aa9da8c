(** The covariance filter. Its search for the top eigenvector is not modelled, only the check that
    the result has to pass. *)

From Byzopt Require Import Krum Subsets WeightedGeometry.

Local Notation length2 d u := (sum (seq 0 d) (fun j => u j * u j)).
Local Ltac by_signs := solve [repeat (lra || apply Rmult_le_pos)].

(** No eigenvalue of the weighted covariance of the rows l is above [top]. *)
Definition eigenvalues_below (d : nat) (l : list nat) (w : nat -> R) (x : rows) (top : R) : Prop :=
  forall u : vector, weighted_spread l w (along d u x) <= top * length2 d u.

(** What [caf] needs of a value and an axis. The value is no more than the variance along the axis,
    which counts as 0 for the zero vector, and it gives a limit that no eigenvalue passes. *)
Definition checked (n f d : nat) (x : rows) (w : nat -> R) (found : R * vector) : Prop :=
  let (value, axis) := found in
  value <= weighted_spread (seq 0 n) w (along d axis x) / length2 d axis /\
  eigenvalues_below d (seq 0 n) w x (caf_limit n f d x value).

Lemma weighted_average_along d l w x u :
  weighted_average l w (along d u x) = sum (seq 0 d) (fun j => u j * weighted_mean l w x j).
Proof.
  unfold weighted_mean, weighted_average, along. rewrite weighted_swap, <- sum_over.
  apply sum_ext. intros j _. unfold Rdiv. rewrite <- Rmult_assoc, <- sum_scale. f_equal.
  apply sum_ext. intros. ring.
Qed.

(** The subset lemma for weights, with the top eigenvalue in place of the variance. *)
Lemma lower_weights_move_little d l w part x top share : (forall i, 0 <= part i <= w i) ->
  0 < sum l part -> 0 <= top -> eigenvalues_below d l w x top ->
  sum l w - sum l part <= share * sum l part ->
  dist2 d (weighted_mean l part x) (weighted_mean l w x) <= share * top.
Proof.
  intros Hp Pp Pt Top Lost. assert (sum l part <= sum l w) by (apply sum_le; intros; apply Hp).
  assert (0 <= share) by nra. set (u j := weighted_mean l part x j - weighted_mean l w x j).
  pose proof (weighted_subset_spread l w ltac:(lra) part (along d u x) Hp) as B. cbv zeta in B.
  rewrite weighted_shift, (sum_weighted_average l part Pp), <- Rmult_minus_distr_l in B.
  replace (weighted_average _ _ _ - _) with (length2 d u) in B
    by (rewrite !weighted_average_along, <- sum_minus; apply sum_ext; intros; unfold u; ring).
  change (length2 d u <= share * top). specialize (Top u).
  destruct (sum_squares_nonneg (seq 0 d) u) as [P| <-]; [|nra].
  apply (Rmult_le_reg_l (sum l part * sum l part * length2 d u));
    [now repeat apply Rmult_lt_0_compat|].
  apply (Rmult_le_compat_l (sum l part * (sum l w - sum l part))) in Top; [|nra].
  apply (Rmult_le_compat_l (sum l part * top * length2 d u)) in Lost;
    [lra|by_signs].
Qed.

Lemma unit_weights l t : weighted_average l (fun _ => 1) t = average l t.
Proof. unfold weighted_average. now rewrite sum_scale, sum_const, Rmult_1_l, Rmult_1_r. Qed.

Lemma greatest_attained l (t : nat -> R) : l <> [] -> (forall i, 0 <= t i) ->
  exists i, In i l /\ greatest l t <= t i.
Proof.
  intros Some Ht. induction l as [|k l IH]; [easy|].
  change (greatest (k :: l) t) with (larger (t k) (greatest l t)). at_reals. destruct Rle_dec.
  - destruct l; [exists k; simpl; auto|]. destruct IH as (i & ? & ?); [easy|].
    exists i. now split; [right|].
  - exists k. simpl. auto using Rle_refl.
Qed.

Lemma in_with_weight n (w : nat -> R) i : In i (with_weight n w) <-> (i < n)%nat /\ 0 < w i.
Proof.
  unfold with_weight. rewrite filter_In, in_seq. at_reals.
  destruct Rle_dec; simpl; intuition (lia || lra).
Qed.

Section Step.
  Variables (n d : nat) (axis : vector) (x : rows) (w : nat -> R).
  Hypothesis nonneg : forall i, 0 <= w i.

  Definition coordinate i := along d axis x i - weighted_average (seq 0 n) w (along d axis x).
  Let tau i := coordinate i * coordinate i.
  Let farthest := greatest (with_weight n w) tau.

  Lemma reweigh_eq i :
    reweigh n d axis x w i = if Rle_dec farthest (tau i) then 0 else w i * (1 - tau i / farthest).
  Proof.
    unfold reweigh. at_reals. set (given := fun i : nat => sum _ _ * _).
    change (sum _ _ * _) with (given i).
    replace given with tau; [fold farthest; now destruct Rle_dec|].
    extensionality k. unfold given, tau, coordinate. rewrite weighted_average_along.
    f_equal; unfold along; rewrite <- sum_minus; apply sum_ext; intros;
      now rewrite Rmult_minus_distr_l.
  Qed.

  Lemma reweigh_lowers i : 0 <= reweigh n d axis x w i <= w i.
  Proof.
    rewrite reweigh_eq. specialize (nonneg i). destruct Rle_dec; [lra|].
    assert (0 <= tau i) by apply Rle_0_sqr.
    assert (0 <= tau i / farthest <= 1) by (split; [apply le_over|apply over_le]; lra). nra.
  Qed.

  Lemma reweigh_removes_a_row : 0 < sum (seq 0 n) w ->
    (length (with_weight n (reweigh n d axis x w)) < length (with_weight n w))%nat.
  Proof.
    intros P. destruct (greatest_attained (with_weight n w) tau) as (k & Hk & Far).
    { intros None. enough (sum (seq 0 n) w <= size (seq 0 n) * 0) by lra. apply sum_at_most.
      intros i ?%in_seq. apply Rnot_lt_le. intros ?. apply (in_nil (a := i)).
      rewrite <- None. apply in_with_weight. split; [lia|easy]. }
    { intros. apply Rle_0_sqr. }
    apply (NoDup_incl_length (l := k :: _)).
    - constructor; [|apply NoDup_filter, seq_NoDup]. intros [_ Left]%in_with_weight.
      rewrite reweigh_eq in Left. destruct Rle_dec; [lra|easy].
    - intros i [<-|[]%in_with_weight]; [easy|]. apply in_with_weight.
      pose proof (reweigh_lowers i). split; [easy|lra].
  Qed.

  (** The set with the greater weighted sum of squared coordinates loses more weight. *)
  Lemma reweigh_takes_more A B : among n A -> among n B ->
    weighted_sum A w tau < weighted_sum B w tau ->
    sum A w - sum A (reweigh n d axis x w) < sum B w - sum B (reweigh n d axis x w).
  Proof.
    intros [_ HA] [_ HB] More.
    destruct (proj1 (greatest_le (with_weight n w) tau farthest) (Rle_refl _)) as [_ Within].
    assert (P : 0 < farthest).
    { pose proof (weighted_nonneg A w tau nonneg (fun _ => Rle_0_sqr _)).
      pose proof (sum_nonneg B w (fun i _ => nonneg i)).
      enough (weighted_sum B w tau <= sum B w * farthest) by nra.
      apply weighted_at_most; [easy|]. intros. apply Within, in_with_weight. auto. }
    assert (Loss : forall i, (i < n)%nat -> w i - reweigh n d axis x w i = w i * tau i / farthest).
    { intros i Hi. rewrite reweigh_eq. destruct Rle_dec; [|lra].
      destruct (nonneg i) as [Pw| <-]; [|lra]. replace (tau i) with farthest; [field; lra|].
      apply Rle_antisym; [easy|]. now apply Within, in_with_weight. }
    rewrite <- !sum_minus, (sum_ext A _ _ (fun i Hi => Loss i (HA i Hi))),
      (sum_ext B _ _ (fun i Hi => Loss i (HB i Hi))), !sum_over.
    apply Rmult_lt_compat_r; [now apply Rinv_0_lt_compat|easy].
  Qed.
End Step.

Lemma best_step_later n f d search x steps : forall w, (forall i, 0 <= w i) ->
  INR (n - 2 * f) <= sum (seq 0 n) w ->
  let best := best_step n f d search x steps w in
  fst best <= fst (search x w) /\ (forall i, 0 <= snd best i <= w i) /\
  INR (n - 2 * f) <= sum (seq 0 n) (snd best).
Proof.
  induction steps as [|steps IH]; intros w Hw Enough; cbn [best_step]; at_reals.
  { cbn [fst snd]. auto using Rle_refl. }
  pose proof (reweigh_lowers n d (snd (search x w)) x w Hw) as Lower.
  destruct Rle_dec; [|destruct Rle_dec]; cbn [fst snd]; auto using Rle_refl.
  destruct (IH _ (fun i => proj1 (Lower i))) as (_ & Below & ?); [lra|].
  split; [lra|split; [|easy]]. intros i. specialize (Below i). specialize (Lower i). lra.
Qed.

Section Filter.
  Variables (n f d : nat) (S Attackers : list nat) (x : rows).
  Variable search : rows -> (nat -> R) -> R * vector.
  Hypotheses (majority : (2 * f < n)%nat) (is_honest : honest n f S) (others : among n Attackers).
  Hypothesis apart : forall i, In i Attackers -> ~ In i S.
  Hypothesis all_rows : forall t, sum (seq 0 n) t = sum S t + sum Attackers t.
  Hypothesis passes : forall w, (forall i, 0 <= w i <= 1) -> INR (n - 2 * f) <= sum (seq 0 n) w ->
    checked n f d x w (search x w).

  Let m := INR (n - 2 * f).
  Let r := INR f / m.
  Let V := variance d S x.
  Let low := 2 * (1 + r) * V.
  Let top := caf_tolerance * (2 * (1 + r)).

  (** The attackers have lost as much weight as the honest rows. *)
  Let ahead (w : nat -> R) := (forall i, 0 <= w i <= 1) /\ m <= sum S w - sum Attackers w.

  Lemma filter_constants : 0 < m /\ 0 <= r /\ 0 <= V /\ r * m = INR f /\ size S = m + INR f /\
    INR n = m + 2 * INR f /\ top = 101 / 100 * (2 * (1 + r)).
  Proof.
    destruct is_honest as (_ & _ & HL). assert (Pm : 0 < m) by (apply lt_0_INR; lia).
    repeat split;
      [easy|apply over_nonneg; apply pos_INR|apply variance_nonneg|unfold r; field; lra|..].
    - unfold m. rewrite <- plus_INR. f_equal. lia.
    - replace n with (n - 2 * f + f + f)%nat at 1 by lia. rewrite !plus_INR. fold m. lra.
    - unfold top, caf_tolerance. at_reals. now rewrite !INR_IZR_INZ.
  Qed.

  Lemma low_value_bounds_eigenvalues w : (forall i, 0 <= w i <= 1) -> m <= sum (seq 0 n) w ->
    fst (search x w) <= low -> eigenvalues_below d (seq 0 n) w x (top * V).
  Proof.
    intros Hw Enough Low u. destruct filter_constants as (Pm & Pr & PV & Er & Eh & _ & ->).
    specialize (passes w Hw Enough). destruct (search x w) as [value axis].
    apply (Rle_trans _ _ _ (proj2 passes u)), Rmult_le_compat_r; [apply sum_squares_nonneg|].
    unfold caf_limit, caf_tolerance. at_reals. fold m. destruct Rle_dec.
    - apply over_le; [easy|]. eapply Rle_trans; [apply (winning_score n f d f S); auto; lia|].
      destruct is_honest as (_ & _ & <-). fold V. rewrite Eh, <- Er.
      assert (0 <= (1 + r) * V * m) by by_signs. lra.
    - rewrite !INR_IZR_INZ. unfold low in Low. simpl in *. lra.
  Qed.

  Lemma near_while_ahead w : ahead w -> fst (search x w) <= low ->
    dist d (weighted_mean (seq 0 n) w x) (mean S x) <= sqrt r * sqrt (top + 1) * sqrt V.
  Proof.
    intros [Hw Lead] Low. destruct filter_constants as (Pm & Pr & PV & Er & Eh & _ & Et).
    pose proof (sum_nonneg Attackers w (fun i _ => proj1 (Hw i))) as PA.
    pose proof (sum_at_most S w 1 (fun i _ => proj2 (Hw i))) as Most.
    apply low_value_bounds_eigenvalues in Low; [|easy|rewrite all_rows; lra].
    set (part i := if in_dec Nat.eq_dec i S then w i else 0).
    assert (Part : forall t, weighted_sum (seq 0 n) part t = weighted_sum S w t).
    { intros t. rewrite all_rows, (sum_flat Attackers _ 0), Rmult_0_r, Rplus_0_r;
        [apply sum_ext|]; intros i Hi; unfold part; destruct in_dec; try easy; [|lra].
      now apply apart in Hi. }
    assert (Mass : sum (seq 0 n) part = sum S w).
    { specialize (Part (fun _ => 1)). cbv beta in Part. rewrite !weighted_const in Part. lra. }
    assert (PT : 0 <= top * V) by (apply Rmult_le_pos; lra).
    rewrite <- sqrt_mult_alt by easy. apply dist_le; [nra|easy|].
    apply (Rle_trans _ ((sum Attackers w / sum S w + (size S - sum S w) / sum S w)
                        * (top * V + V))).
    2: { replace (r * (top + 1) * V) with (r * (top * V + V)) by ring.
         apply Rmult_le_compat_r; [lra|]. rewrite <- Rdiv_plus_distr. apply over_le; nra. }
    apply (two_legs d _ (weighted_mean S w x)); try easy; try (apply over_nonneg; lra).
    - replace (weighted_mean S w x) with (weighted_mean (seq 0 n) part x)
        by (extensionality j; unfold weighted_mean, weighted_average; now rewrite Part, Mass).
      rewrite dist2_sym. apply lower_weights_move_little; rewrite ?Mass; try (easy || lra).
      + intros i. specialize (Hw i). unfold part. destruct in_dec; lra.
      + rewrite all_rows. right. field. lra.
    - replace (mean S x) with (weighted_mean S (fun _ => 1) x)
        by (extensionality j; apply unit_weights).
      apply lower_weights_move_little; try (easy || lra).
      + intros u. unfold weighted_spread. rewrite !unit_weights. apply spread_along.
      + rewrite sum_const. right. field. lra.
  Qed.

  (** If a step takes no more from the attackers than from the honest rows, its value is low. *)
  Lemma low_unless_attackers_lose_more w : ahead w ->
    let z := coordinate n d (snd (search x w)) x w in
    let tau i := z i * z i in
    weighted_sum Attackers w tau <= weighted_sum S w tau -> fst (search x w) <= low.
  Proof.
    intros [Hw Lead]. destruct filter_constants as (Pm & Pr & PV & Er & Eh & _).
    pose proof (fun i => proj1 (Hw i)) as Pw. pose proof (sum_nonneg Attackers w (fun i _ => Pw i)).
    assert (Enough : m <= sum (seq 0 n) w) by (rewrite all_rows; lra).
    specialize (passes w Hw Enough). destruct (search x w) as [value u].
    intros z tau Less. cbn [fst snd] in z |- *.
    apply (Rle_trans _ _ _ (proj1 passes)). destruct (sum_squares_nonneg (seq 0 d) u) as [Pu| <-].
    2: { unfold Rdiv, low. rewrite Rinv_0. nra. }
    apply over_le, over_le; [easy|lra|].
    change (weighted_sum (seq 0 n) w tau <= low * length2 d u * sum (seq 0 n) w).
    assert (Zero : weighted_sum Attackers w z = - weighted_sum S w z).
    { enough (weighted_sum (seq 0 n) w z = 0) as E by (rewrite all_rows in E; lra).
      unfold z, coordinate. rewrite weighted_shift, sum_weighted_average; lra. }
    pose proof (weighted_square Attackers w z Pw : _ <= _ * weighted_sum _ w tau) as Far.
    set (c := average S (along d u x) - weighted_average (seq 0 n) w (along d u x)).
    assert (Close : weighted_sum S w tau - 2 * c * weighted_sum S w z + sum S w * (c * c)
                    <= size S * (V * length2 d u)).
    { eapply Rle_trans; [|apply Rmult_le_compat_l, spread_along; apply pos_INR].
      unfold spread. rewrite <- sum_average by (destruct is_honest as (_ & _ & ->); lia).
      rewrite <- sum_scale, <- weighted_const, <- sum_minus, <- sum_plus. apply sum_le. intros i _.
      replace (along d u x i - _) with (z i - c) by (unfold z, coordinate, c; ring).
      unfold tau. pose proof (Hw i). pose proof (pow2_ge_0 (z i - c)). nra. }
    pose proof (weighted_nonneg S w tau Pw (fun _ => Rle_0_sqr _)) as PP.
    rewrite Zero in Far. rewrite !all_rows. rewrite Eh, <- Er in Close.
    apply (Rmult_le_compat_l (sum S w)) in Close; [|lra].
    pose proof (pow2_ge_0 (weighted_sum S w z - c * sum S w)).
    pose proof (Rmult_le_compat_l (sum Attackers w) _ _ H Less).
    pose proof (Rmult_le_compat_l _ _ _ PP Lead).
    assert (weighted_sum S w tau <= sum S w * (1 + r) * V * length2 d u)
      by (apply (Rmult_le_reg_l m); lra).
    assert (0 <= sum Attackers w * (1 + r) * V * length2 d u) by by_signs.
    unfold low. lra.
  Qed.

  Lemma best_step_near steps : forall w, ahead w -> (length (with_weight n w) <= steps)%nat ->
    let best := best_step n f d search x steps w in
    fst best <= low /\ dist d (weighted_mean (seq 0 n) (snd best) x) (mean S x)
                       <= sqrt r * (sqrt (2 * top) + sqrt (top + 1)) * sqrt V.
  Proof.
    destruct filter_constants as (Pm & Pr & PV & Er & Eh & En & Et).
    induction steps as [steps IH] using lt_wf_ind. intros w Ahead Steps.
    pose proof Ahead as [Hw Lead].
    pose proof (fun i => proj1 (Hw i)) as Pw. pose proof (sum_nonneg Attackers w (fun i _ => Pw i)).
    assert (Enough : m <= sum (seq 0 n) w) by (rewrite all_rows; lra).
    edestruct Rle_lt_dec as [Low%(low_unless_attackers_lose_more w Ahead)|More].
    - destruct (best_step_later n f d search x steps w Pw Enough) as (Less & Lower & Left).
      cbv zeta. set (best := best_step _ _ _ _ _ _ _) in *. fold m in Left.
      split; [exact (Rle_trans _ _ _ Less Low)|].
      pose proof (near_while_ahead w Ahead Low).
      pose proof (triangle d (weighted_mean (seq 0 n) (snd best) x) (weighted_mean (seq 0 n) w x)
                    (mean S x)).
      enough (dist d (weighted_mean (seq 0 n) (snd best) x) (weighted_mean (seq 0 n) w x)
              <= sqrt r * sqrt (2 * top) * sqrt V) by lra.
      rewrite <- sqrt_mult_alt by easy. apply dist_le; [nra|easy|].
      replace (r * (2 * top) * V) with (2 * r * (top * V)) by ring.
      apply lower_weights_move_little;
        [easy|lra|apply Rmult_le_pos; lra|now apply low_value_bounds_eigenvalues|].
      pose proof (sum_at_most (seq 0 n) w 1 (fun i _ => proj2 (Hw i))) as Most.
      rewrite seq_length in Most. nra.
    - apply reweigh_takes_more in More; [|easy|split; apply is_honest|easy].
      pose proof (reweigh_removes_a_row n d (snd (search x w)) x w Pw ltac:(lra)) as Fewer.
      pose proof (reweigh_lowers n d (snd (search x w)) x w Pw) as Lower.
      destruct steps as [|steps]; [lia|]. cbn [best_step]. at_reals. fold m.
      set (next := reweigh _ _ _ _ _) in *. destruct Rle_dec as [Spent|_].
      { rewrite all_rows in Spent.
        pose proof (sum_nonneg Attackers next (fun i _ => proj1 (Lower i))). lra. }
      destruct (IH steps (le_n _) next) as [Low Near]; [|lia|].
      { split; [|lra]. intros i. specialize (Lower i). specialize (Hw i). lra. }
      destruct Rle_dec as [Least|]; [|easy]. pose proof (Rle_trans _ _ _ Least Low) as Own.
      cbn [fst snd]. split; [easy|]. pose proof (near_while_ahead w Ahead Own).
      assert (0 <= sqrt r * sqrt (2 * top) * sqrt V)
        by (repeat apply Rmult_le_pos; apply sqrt_pos).
      lra.
  Qed.
End Filter.

Theorem caf_robust n f d search : (2 * f < n)%nat ->
  (forall x w, (forall i, 0 <= w i <= 1) -> INR (n - 2 * f) <= sum (seq 0 n) w ->
     checked n f d x w (search x w)) ->
  robust n f d (caf_kappa n f) (caf_by n f d search).
Proof.
  intros Hn Passes x S HS. pose proof HS as (Once & Below & HL).
  destruct (the_others n S (conj Once Below)) as (A & HA & Sizes & Apart & All).
  destruct (best_step_near n f d S A x search Hn HS HA Apart All (Passes x) n (fun _ => 1))
    as [_ Near%dist2_le]; [| | |apply variance_nonneg].
  - split; [intros; lra|]. rewrite !sum_const, !Rmult_1_r, <- minus_INR by lia. apply le_INR. lia.
  - rewrite <- (seq_length n 0) at 2.
    apply NoDup_incl_length; [apply NoDup_filter, seq_NoDup|apply incl_filter].
  - apply (Rle_trans _ _ _ Near). right. f_equal. unfold caf_kappa, cwtm_kappa. at_reals.
    simpl (INR 1). replace (INR 2) with 2 by (simpl; lra). set (r := INR f / _).
    set (c := sqrt _ + sqrt _). rewrite <- (sqrt_sqrt r) at 3 by (apply over_nonneg; apply pos_INR).
    ring.
Qed.

(** The check can be passed: the top eigenvalue and its eigenvector pass it. *)
Theorem top_eigenpair_is_checked n f d x w value axis : 0 <= value ->
  value = weighted_spread (seq 0 n) w (along d axis x) / length2 d axis ->
  eigenvalues_below d (seq 0 n) w x value -> checked n f d x w (value, axis).
Proof.
  intros P E Top. split; [lra|]. intros u.
  apply (Rle_trans _ _ _ (Top u)), Rmult_le_compat_r; [apply sum_squares_nonneg|].
  unfold caf_limit, caf_tolerance. at_reals. rewrite (INR_IZR_INZ 101), (INR_IZR_INZ 100).
  simpl (Z.of_nat _). destruct Rle_dec; lra.
Qed.

(** For rows of length 1 the search has a formula, and no hypothesis on it is left. *)
Theorem caf_robust_on_a_line n f : (2 * f < n)%nat ->
  robust n f 1 (caf_kappa n f)
    (caf_by n f 1 (fun x w => (weighted_spread (seq 0 n) w (fun i => x i 0%nat), fun _ => 1))).
Proof.
  intros Hn. apply caf_robust; [easy|]. intros x w Hw Enough.
  assert (P : 0 < INR (n - 2 * f)) by (apply lt_0_INR; lia).
  assert (Scaled : forall u, weighted_spread (seq 0 n) w (along 1 u x)
                             = weighted_spread (seq 0 n) w (fun i => x i 0%nat) * length2 1 u).
  { intros u. unfold weighted_spread. rewrite weighted_average_along.
    unfold weighted_mean, along. set (centre := weighted_average _ w (fun i => x i 0%nat)).
    cbn [seq sum fold_right]. fold centre. unfold weighted_average, Rdiv.
    rewrite (Rmult_comm (_ * / _)), <- Rmult_assoc, <- sum_scale. f_equal.
    apply sum_ext. intros. ring. }
  apply top_eigenpair_is_checked.
  - apply weighted_spread_nonneg; [apply Hw|lra].
  - rewrite Scaled. simpl. field.
  - intros u. now rewrite Scaled; right.
Qed.
