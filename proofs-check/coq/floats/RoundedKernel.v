(** The program of Averaging.v, with every operation rounded, returns an output that the theorems
    of Rounding.v cover. So their hypothesis is met on every input. *)

From Flocq Require Import Core.
From Byzopt Require Export Averaging MeanError.

Definition rounded_reals (F : float_format) : arithmetic R := {|
  zero := 0;
  count k := rounded F (INR k);
  plus a b := rounded F (a + b);
  minus a b := rounded F (a - b);
  times a b := rounded F (a * b);
  over a b := rounded F (a / b);
  at_most := @at_most R reals;
|}.

Definition rounded_mul_add (F : float_format) (is_fused : bool) (a b c : R) : R :=
  rounded F ((if is_fused then a * b else rounded F (a * b)) + c).

Lemma loop_is_rounded_sum F is_fused t scale first rest :
  rounded_sum F (fun i => t i * scale) (rev (first :: rest))
    (fold_left (fun sum i => rounded_mul_add F is_fused (t i) scale sum) (first :: rest) 0).
Proof.
  set (term i := t i * scale). induction rest as [|i rest IH] using rev_ind.
  - cbn. unfold rounded_mul_add. rewrite Rplus_0_r.
    destruct is_fused; [|rewrite rounded_exact by apply rounded_representable];
      apply (one_term F term).
  - rewrite app_comm_cons, rev_unit, fold_left_app. destruct is_fused.
    + now apply (fused_term F term).
    + apply (two_sums F term [i]); [apply (one_term F term)|easy].
Qed.

Lemma extreme_spec (pick : R -> R -> R) (before : R -> R -> Prop) (t : nat -> R) first rest :
  (forall a, before a a) -> (forall a b c, before a b -> before b c -> before a c) ->
  (forall a b, pick a b = a /\ before a b \/ pick a b = b /\ before b a) ->
  exists k, fold_right (fun i => pick (t i)) (t first) rest = t k /\
    forall i, In i (first :: rest) -> before (t k) (t i).
Proof.
  intros Refl Trans Pick. induction rest as [|j rest (k & E & IH)]; cbn [fold_right].
  - exists first. split; [easy|]. now intros i [<-|[]].
  - rewrite E. destruct (Pick (t j) (t k)) as [[-> ?]|[-> ?]]; [exists j|exists k];
      (split; [easy|]); intros i [<-|[<-|]]; eauto with datatypes.
Qed.

Lemma scaled_mean_is_rounded_mean F is_fused K t first rest :
  can_average F F (length K) -> (forall i, representable F (t i)) ->
  Permutation (first :: rest) K ->
  rounded_mean F F K t (@scaled_mean R (rounded_reals F) (rounded_mul_add F is_fused) t first rest).
Proof.
  intros Fits Floats Order. unfold scaled_mean.
  change (S (length rest)) with (length (first :: rest)).
  assert (HK : (0 < length K)%nat) by (rewrite <- Order; cbn; lia).
  rewrite (Permutation_length Order). cbn [zero count times over rounded_reals].
  pose proof (fun k e => counts_representable F F _ k e Fits HK) as Exact.
  assert (Whole : forall k, (k <= 2 ^ Nat.log2_up (length K))%nat -> rounded F (INR k) = INR k).
  { intros k Hk. apply rounded_exact. replace (INR k) with (INR k / INR (2 ^ 0)) by (cbn; lra).
    apply Exact; lia. }
  pose proof (count_below_power _ HK). rewrite !Whole, (rounded_exact F (INR 1 / _)) by
    (lia || apply Exact; lia).
  replace (INR 1 / _) with (scale_for (length K)) by (unfold scale_for; cbn [INR]; lra).
  change (@smaller R (rounded_reals F)) with (@smaller R reals).
  change (@larger R (rounded_reals F)) with (@larger R reals).
  destruct (extreme_spec smaller Rle t first rest) as (low & -> & Low);
    [intros; try unfold smaller; cbn; try destruct Rle_dec; lra..|].
  destruct (extreme_spec larger Rge t first rest) as (high & -> & High);
    [intros; try unfold larger; cbn; try destruct Rle_dec; lra..|].
  eexists (rev (first :: rest)), _, (t low), (t high).
  split; [now rewrite <- Permutation_rev|]. split; [apply (loop_is_rounded_sum F is_fused)|]. split.
  - intros i Hi. rewrite <- Order in Hi. auto using Rge_le.
  - symmetry. etransitivity; [apply rounded_exact|].
    + apply Rmin_case; [apply Rmax_case|]; auto using rounded_representable.
    + unfold smaller, larger, Rmin, Rmax. cbn [at_most reals].
      destruct (Rle_dec _ (t low)); now destruct (Rle_dec _ (t high)).
Qed.

Lemma order_of_halves_permutes half below kept : Permutation (order_of_halves half below kept) kept.
Proof.
  unfold order_of_halves. generalize (length kept - length (filter (fun i => i <? half) below)
    mod length kept)%nat. intros start. destruct (partition _ kept) as [rising falling] eqn:E.
  destruct (_ <=? 2)%nat; [easy|].
  rewrite Permutation_app_comm, firstn_skipn, <- Permutation_rev. revert rising falling E.
  induction kept as [|i kept IH]; cbn [partition]; [now intros ? ? [= <- <-]|].
  destruct (partition _ kept), (i <? half)%nat; intros ? ? [= <- <-];
    [|rewrite <- Permutation_middle]; constructor; now apply IH.
Qed.

Theorem kernel_is_rounded_trimming F is_fused arrange n q d x :
  (2 * q < n)%nat -> can_average F F (n - 2 * q) -> (forall i j, representable F (x i j)) ->
  arrange = ascending_order \/ (exists half, arrange = order_of_halves half) ->
  rounded_trimming F F n q d x
    (@kernel_cwtm R (rounded_reals F) (rounded_mul_add F is_fused) arrange n q x).
Proof.
  intros Hq Fits Floats Known j _. unfold kernel_cwtm.
  change (@ranking R (rounded_reals F)) with (@ranking R reals).
  fold (kept_rows n q (fun i => x i j)). pose proof (kept_length n q (fun i => x i j)) as HL.
  set (K := kept_rows _ _ _) in *. set (order := arrange _ K).
  assert (Order : Permutation order K).
  { unfold order. destruct Known as [->|[half ->]]; [easy|apply order_of_halves_permutes]. }
  destruct order; [apply Permutation_length in Order; cbn [length] in Order; lia|].
  apply scaled_mean_is_rounded_mean; now rewrite ?HL.
Qed.
