(** Rules for which no κ works. *)

From Byzopt Require Import Clusters.

Section TrimmedMean.
  Variables n f d : nat.
  Variable L : R.
  Hypotheses (Hf : (2 <= f)%nat) (Hn : (2 * f < n)%nat) (HL : INR n <= L).
  Let m := (n - 2 * f)%nat.

  (** The attackers drag the mean to L. The rows are in the order of their distance to it. *)
  Definition dragged (i : nat) : R :=
    if (i <? f)%nat then INR m else if (i <? f + (f - 1))%nat then 2 * L
    else if (i <? f + (f - 1) + m)%nat then - INR f else (INR m + 2) * L.

  Lemma dragged_sizes : INR n = 2 * INR f + INR m /\ 1 <= INR m /\ 0 <= INR f.
  Proof.
    repeat split; [|apply (le_INR 1); lia|apply pos_INR].
    replace n with (f + f + m)%nat by lia. rewrite !plus_INR. lra.
  Qed.

  Lemma dragged_mean j : plain_mean n (diagonal dragged) j = L.
  Proof.
    pose proof dragged_sizes as (E & ? & ?). unfold plain_mean. at_reals.
    unfold mean, average, diagonal.
    rewrite seq_length. replace n with (f + (f - 1) + m + 1)%nat at 1 by lia.
    rewrite !seq_app, !sum_app.
    rewrite (sum_run 0 f _ (INR m)), (sum_run _ (f - 1) _ (2 * L)), (sum_run _ m _ (- INR f)),
      (sum_run _ 1 _ ((INR m + 2) * L)) by (unfold dragged; now in_run).
    rewrite (minus_INR f), E by lia. simpl (INR 1). field. lra.
  Qed.

  Lemma dragged_output j : tm n f d (diagonal dragged) j = average (seq f m) dragged.
  Proof.
    unfold tm, by_distance. rewrite ranking_in_order, middle_seq; [easy|lia|]. intros i Hi.
    at_reals.
    rewrite (dist2_diagonal d _ _ L (dragged i)), (dist2_diagonal d _ _ L (dragged (S i)))
      by (easy || apply dragged_mean).
    apply Rmult_le_compat_l; [apply pos_INR|]. pose proof dragged_sizes as (E & Hm & Pf).
    assert (1 * L <= INR m * L) by (apply Rmult_le_compat_r; lra).
    assert (Grows : forall a b, - b <= a <= b \/ b <= a <= - b -> a * a <= b * b)
      by (clear; intros; nra).
    apply Grows. unfold dragged. by_index; lra.
  Qed.

  Lemma dragged_far : 2 * L - INR m * INR f <= INR m * average (seq f m) dragged.
  Proof.
    pose proof dragged_sizes as (E & Hm & Pf).
    rewrite <- (seq_length m f) at 2. rewrite <- sum_average by (rewrite seq_length; lia).
    assert (Above : forall i, 0 <= dragged i + INR f).
    { intros i. assert (0 <= INR m * L) by (apply Rmult_le_pos; lra). unfold dragged.
      by_index; lra. }
    pose proof (sum_term f (seq f m) _ ltac:(apply in_seq; lia) Above) as H. cbv beta in H.
    rewrite sum_plus, sum_const, seq_length in H.
    replace (dragged f) with (2 * L) in H by (unfold dragged; now by_index). lra.
  Qed.

  Lemma dragged_within kappa : (0 < d)%nat -> robust n f d kappa (tm n f d) ->
    average (seq f m) dragged * average (seq f m) dragged <= kappa * (INR f * INR m).
  Proof.
    intros Hd H. pose proof dragged_sizes as (_ & Hm & Pf).
    set (A := seq 0 f). set (B := seq (f + (f - 1)) m).
    apply (robust_on_diagonal _ _ _ _ _ (A ++ B) dragged (average (seq f m) dragged)) in H;
      [|easy| |apply dragged_output].
    - destruct (two_clusters A B dragged (INR m) (- INR f)) as [M V];
        unfold A, B in *; rewrite ?seq_length in *; try lia; try (unfold dragged; now in_run).
      replace (average (_ ++ _) _) with 0 in H by (rewrite M; field; lra).
      replace (spread _ _) with (INR f * INR m) in H by (rewrite V; field; lra). lra.
    - unfold A, B. repeat split.
      + apply (NoDup_left _ (seq f (f - 1))).
        rewrite <- app_assoc, (Permutation_app_comm (seq _ m)), <- !seq_app. apply seq_NoDup.
      + intros i [?%in_seq|?%in_seq]%in_app_or; lia.
      + rewrite app_length, !seq_length. lia.
  Qed.
End TrimmedMean.

Theorem tm_not_robust n f d kappa : (2 <= f)%nat -> (2 * f < n)%nat -> (0 < d)%nat ->
  ~ robust n f d kappa (tm n f d).
Proof.
  intros Hf Hn Hd H. set (m := INR (n - 2 * f)). assert (Hm : 0 < m) by (apply lt_0_INR; lia).
  set (c := Rabs (kappa * (INR f * m)) + 1). pose proof (Rle_abs (kappa * (INR f * m))).
  assert (Hc : 1 <= c) by (pose proof (Rabs_pos (kappa * (INR f * m))); unfold c; lra).
  set (L := INR n + m * (INR f + c)). pose proof (pos_INR f). pose proof (pos_INR n).
  assert (0 <= m * (INR f + c)) by (apply Rmult_le_pos; lra).
  assert (HL : INR n <= L) by (unfold L; lra).
  pose proof (dragged_far n f L Hf Hn HL) as Far.
  pose proof (dragged_within n f d L Hf Hn HL kappa Hd H) as Within.
  fold m in Far, Within. set (out := average _ _) in *.
  assert (c <= out) by (apply (Rmult_le_reg_l m); unfold L in Far; lra).
  assert (out * 1 <= out * out) by (apply Rmult_le_compat_l; lra). unfold c in *. lra.
Qed.

Lemma weighted_dissent n f weight : (0 < f < n)%nat -> (forall i, 0 < weight i) ->
  0 < sum (seq 0 n) (fun i => weight i * dissent f i) / sum (seq 0 n) weight.
Proof.
  intros Hf Hw. assert (H0 : In 0%nat (seq 0 n)) by (apply in_seq; lia).
  apply Rdiv_lt_0_compat; (eapply Rlt_le_trans; [|apply (sum_term 0); [easy|]]); try intros i;
    cbv beta; unfold dissent; by_index; try pose proof (Hw i); specialize (Hw 0%nat); lra.
Qed.

Theorem mean_not_robust n f d kappa : (0 < f < n)%nat -> (0 < d)%nat ->
  ~ robust n f d kappa (plain_mean n).
Proof.
  intros Hf Hd H. apply (robust_keeps_consensus _ _ _ _ _ (average (seq 0 n) (dissent f))) in H;
    try easy.
  pose proof (weighted_dissent n f (fun _ => 1) Hf (fun _ => Rlt_0_1)) as P. cbv beta in P.
  rewrite sum_scale, sum_const, Rmult_1_l, Rmult_1_r in P. unfold average in H. lra.
Qed.

(** From any start, the mean and zero among them. *)
Theorem rfa_unguarded_not_robust n f d start steps nu kappa :
  (0 < f < n)%nat -> (0 < d)%nat -> (0 < steps)%nat -> 0 < nu ->
  ~ robust n f d kappa (rfa_unguarded n d start steps nu).
Proof.
  intros Hf Hd Hsteps Hnu H. destruct steps as [|steps]; [lia|].
  eapply robust_keeps_consensus in H; [|easy..|].
  2: { intros j. unfold rfa_unguarded. cbn [Nat.iter nat_rect]. unfold weiszfeld at 1.
       rewrite !stored_eq. unfold diagonal. reflexivity. }
  revert H. apply Rgt_not_eq, (weighted_dissent n f); [easy|]. intros i. at_reals.
  apply Rdiv_lt_0_compat; [simpl; lra|]. destruct Rle_dec; lra.
Qed.
