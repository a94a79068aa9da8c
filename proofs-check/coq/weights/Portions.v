(** Cutting a given mass off one end of the sorted rows. *)

From Coq Require Import Sorted.
From Byzopt Require Export WeightedGeometry.

Section Portions.
  Variable w : nat -> R.
  Hypothesis nonneg : forall i, 0 <= w i.

  Lemma portion_range order mass i : 0 <= mass ->
    0 <= portion w order mass i <= w i /\ portion w order mass i <= mass.
  Proof.
    pose proof (nonneg i). revert mass.
    induction order as [|k rest IH]; intros mass Hm; cbn; [lra|].
    pose proof (nonneg k). destruct (Nat.eqb_spec i k) as [->|], Rle_dec; try lra.
    - specialize (IH (mass - mass)). lra.
    - specialize (IH (mass - w k)). lra.
  Qed.

  Lemma portion_grows order a b i : a <= b -> portion w order a i <= portion w order b i.
  Proof.
    revert a b. induction order as [|k rest IH]; intros a b H; cbn; [lra|].
    destruct (i =? k)%nat; [|apply IH]; do 2 destruct Rle_dec; lra.
  Qed.

  Lemma portion_sum order mass : NoDup order -> 0 <= mass <= sum order w ->
    sum order (portion w order mass) = mass.
  Proof.
    intros H. revert mass. induction H as [|k rest Hk _ IH]; intros mass Hm; [simpl in *; lra|].
    rewrite sum_cons in *. pose proof (sum_nonneg rest w (fun i _ => nonneg i)).
    erewrite sum_ext.
    2: { intros i Hi. cbn. destruct (Nat.eqb_spec i k) as [->|]; [easy|reflexivity]. }
    cbn [portion]. rewrite Nat.eqb_refl. at_reals. rewrite IH; destruct Rle_dec; lra.
  Qed.

  Lemma portion_threshold key order mass :
    StronglySorted (fun a b => key a <= key b) order -> 0 <= mass ->
    exists c, forall i, In i order ->
      (0 < portion w order mass i -> key i <= c) /\ (portion w order mass i < w i -> c <= key i).
  Proof.
    intros H. revert mass. induction H as [|k rest _ IH Hk]; intros mass Hm; [now exists 0|].
    rewrite Forall_forall in Hk. cbn. destruct Rle_dec.
    - exists (key k). intros i Hi. destruct (Nat.eqb_spec i k) as [->|]; [lra|].
      destruct Hi as [|Hi%Hk]; [congruence|]. pose proof (portion_range rest (mass - mass) i). lra.
    - destruct (IH (mass - w k)) as [c Hc]; [lra|]. exists (Rmax c (key k)). intros i Hi.
      destruct (Nat.eqb_spec i k) as [->|]; [pose proof (Rmax_r c (key k)); lra|].
      destruct Hi as [|Hi]; [congruence|]. specialize (Hk i Hi). specialize (Hc i Hi).
      unfold Rmax. destruct Rle_dec; lra.
  Qed.

  (** All that the proofs need of a cut. *)
  Lemma lowest_mass n key mass : 0 <= mass <= sum (seq 0 n) w ->
    let part := portion w (ranking n key) mass in
    (forall i, 0 <= part i <= w i) /\ sum (seq 0 n) part = mass /\
    exists c, forall i, (i < n)%nat -> (0 < part i -> key i <= c) /\ (part i < w i -> c <= key i).
  Proof.
    intros Hm part. pose proof (ranking_perm n key) as P. split; [|split].
    - intros i. now apply portion_range.
    - rewrite <- (sum_perm _ _ _ P) in Hm. rewrite <- (sum_perm _ _ _ P).
      apply portion_sum; [|easy]. rewrite P. apply seq_NoDup.
    - destruct (portion_threshold key _ mass (ranking_sorted n key)) as [c Hc]; [easy|].
      exists c. intros i Hi. now apply Hc, ranking_in.
  Qed.

  (** The weight of row i if its key is below m, and otherwise 0. *)
  Definition below (key : nat -> R) (m : R) (i : nat) : R := if Rlt_dec (key i) m then w i else 0.

  Lemma below_range key m i : 0 <= below key m i <= w i.
  Proof. specialize (nonneg i). unfold below. destruct Rlt_dec; lra. Qed.

  Lemma reaching_splits key order mass :
    StronglySorted (fun a b => key a <= key b) order -> 0 < mass <= sum order w ->
    let k := reaching w order mass in
    In k order /\ sum order (below key (key k)) <= mass /\
    sum order (below (fun i => - key i) (- key k)) <= sum order w - mass.
  Proof.
    intros H. revert mass. induction H as [|k rest _ IH Hk]; intros mass Hm; [simpl in Hm; lra|].
    rewrite Forall_forall in Hk. cbn [reaching]. at_reals. rewrite !sum_cons in *.
    destruct Rle_dec.
    - split; [now left|]. rewrite (sum_flat rest (below key _) 0).
      2: { intros i Hi%Hk. unfold below. destruct Rlt_dec; lra. }
      pose proof (sum_le rest _ _ (fun i _ => proj2 (below_range (fun i => - key i) (- key k) i))).
      unfold below at 1 2. do 2 destruct Rlt_dec; lra.
    - destruct (IH (mass - w k)) as (Hin & Low & High); [lra|]. split; [now right|].
      apply Hk in Hin. pose proof (nonneg k). unfold below at 1 3. do 2 destruct Rlt_dec; lra.
  Qed.
End Portions.
