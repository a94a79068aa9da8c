(** What sorting does, and how a sorted list of all indices meets a set of honest ones. *)

From Coq Require Export FunctionalExtensionality.
From Coq Require Import Sorted.
From Byzopt Require Export Arithmetic Rules Geometry.

Lemma stored_eq {X} n (t : nat -> X) : stored n t = t.
Proof.
  extensionality i. unfold stored. rewrite nth_error_map.
  destruct (nth_error (seq 0 n) i) as [k|] eqn:E; [|easy].
  assert (i < length (seq 0 n))%nat as H by (apply nth_error_Some; congruence).
  rewrite seq_length in H. apply (nth_error_nth _ _ 0%nat) in E. rewrite seq_nth in E by easy.
  now subst.
Qed.

(** Restates the programs of Rules.v in the terms of Robust.v. *)
Ltac at_reals :=
  rewrite ?stored_eq;
  change (@distance R reals real_roots) with dist in *;
  change (@squared_distance R reals) with dist2 in *;
  change (@mean_of R reals) with mean in *;
  change (@total R reals) with sum in *;
  unfold square, larger, root, real_roots in *;
  cbn [zero count plus minus times over at_most reals] in *.

Ltac in_reals := at_reals; cbn [INR] in *.

Lemma insert_perm (key : nat -> R) i order : Permutation (insert key i order) (i :: order).
Proof.
  induction order as [|k rest IH]; cbn; [easy|].
  destruct Rle_dec; [easy|]. rewrite IH. constructor.
Qed.

Lemma ranking_perm n (key : nat -> R) : Permutation (ranking n key) (seq 0 n).
Proof. unfold ranking. induction (seq 0 n); cbn; [easy|]. rewrite insert_perm. now constructor. Qed.

Lemma ranking_length n (key : nat -> R) : length (ranking n key) = n.
Proof. now rewrite ranking_perm, seq_length. Qed.

Lemma ranking_in n (key : nat -> R) i : In i (ranking n key) <-> (i < n)%nat.
Proof. rewrite ranking_perm, in_seq. lia. Qed.

Lemma ranking_sorted n key : StronglySorted (fun a b => key a <= key b) (ranking n key).
Proof.
  unfold ranking. rewrite stored_eq. induction (seq 0 n) as [|i l IH]; cbn; [constructor|].
  induction IH as [|k rest Hrest IH Hk]; cbn; [repeat constructor|].
  destruct Rle_dec; constructor; auto using SSorted_cons.
  - constructor; [easy|]. revert Hk. apply Forall_impl. intros. lra.
  - rewrite insert_perm. constructor; [lra|easy].
Qed.

Lemma ranking_split n key A B a b :
  ranking n key = A ++ B -> In a A -> In b B -> key a <= key b.
Proof.
  intros E Ha Hb. pose proof (ranking_sorted n key) as H. rewrite E in H. clear E.
  induction A as [|k A IH]; [easy|]. apply StronglySorted_inv in H as [H Hk].
  destruct Ha as [->|]; [|auto]. rewrite Forall_forall in Hk. apply Hk, in_or_app. auto.
Qed.

Lemma ranking_head n key i : (i < n)%nat -> key (hd 0%nat (ranking n key)) <= key i.
Proof.
  intros Hi%(ranking_in n key). destruct (ranking n key) as [|k rest] eqn:E; [easy|].
  destruct Hi as [->|Hi]; [simpl; lra|]. apply (ranking_split n key [k] rest); simpl; auto.
Qed.

Lemma ranking_in_order n key :
  (forall i, (S i < n)%nat -> key i <= key (S i)) -> ranking n key = seq 0 n.
Proof.
  unfold ranking. rewrite stored_eq. change n with (0 + n)%nat at 1. generalize 0%nat.
  induction n as [|n IH]; intros s H; [easy|]. cbn [seq fold_right].
  rewrite IH by (intros; apply H; lia). destruct n; [easy|]. cbn.
  destruct Rle_dec as [|[]]; [easy|]. apply H. lia.
Qed.

Lemma middle_seq n q : (2 * q <= n)%nat -> middle n q (seq 0 n) = seq q (n - 2 * q).
Proof.
  intros H. unfold middle. replace n with (q + (n - 2 * q + q))%nat at 2 by lia.
  rewrite !seq_app, skipn_app, skipn_all2, seq_length, Nat.sub_diag by (rewrite seq_length; lia).
  cbn [app skipn]. rewrite firstn_app, firstn_all2, seq_length, Nat.sub_diag
    by (rewrite seq_length; lia).
  apply app_nil_r.
Qed.

Definition inside (S l : list nat) :=
  filter (fun i => if in_dec Nat.eq_dec i S then true else false) l.
Definition outside (S l : list nat) :=
  filter (fun i => if in_dec Nat.eq_dec i S then false else true) l.

Lemma in_inside S l i : In i (inside S l) <-> In i l /\ In i S.
Proof. unfold inside. rewrite filter_In. destruct in_dec; intuition easy. Qed.

Lemma in_outside S l i : In i (outside S l) -> In i l.
Proof. now intros [H _]%filter_In. Qed.

Lemma inside_app S A B : inside S (A ++ B) = inside S A ++ inside S B.
Proof. apply filter_app. Qed.

Lemma sides S l : Permutation l (inside S l ++ outside S l).
Proof.
  induction l as [|i l IH]; cbn; [easy|].
  destruct in_dec; [|rewrite <- Permutation_middle]; now constructor.
Qed.

Lemma sum_sides S l t : sum l t = sum (inside S l) t + sum (outside S l) t.
Proof. rewrite <- sum_app. apply sum_perm, sides. Qed.

Lemma length_sides S l : length l = (length (inside S l) + length (outside S l))%nat.
Proof. rewrite <- app_length. apply Permutation_length, sides. Qed.

Lemma inside_all n f S l : honest n f S -> Permutation l (seq 0 n) -> Permutation (inside S l) S.
Proof.
  intros (HS & Hn & _) Hl. apply NoDup_Permutation; [|easy|].
  - apply NoDup_filter. rewrite Hl. apply seq_NoDup.
  - intros i. rewrite in_inside, Hl, in_seq. specialize (Hn i). intuition lia.
Qed.

Lemma NoDup_left (A B : list nat) : NoDup (A ++ B) -> NoDup A.
Proof. induction B; [now rewrite app_nil_r|]. intros H%NoDup_remove_1. auto. Qed.

(** All indices are cut into [Near] and [Far]. *)
Lemma cut n f S Near Far : honest n f S -> Permutation (Near ++ Far) (seq 0 n) ->
  NoDup (inside S Near) /\ incl (inside S Near) S /\
  (length (inside S Near) + length (inside S Far) = n - f)%nat /\
  (length Near + length Far = n)%nat /\
  forall t, sum S t = sum (inside S Near) t + sum (inside S Far) t.
Proof.
  intros HS Hl. pose proof (inside_all n f S _ HS Hl) as P. rewrite inside_app in P.
  destruct HS as (HS & _ & <-). repeat split.
  - apply (NoDup_left _ (inside S Far)). now rewrite P.
  - now intros i [_ H]%in_inside.
  - now rewrite <- app_length, P.
  - now rewrite <- app_length, Hl, seq_length.
  - intros t. now rewrite <- sum_app, (sum_perm _ _ _ P).
Qed.

Lemma nearest n (key : nat -> R) k : (k <= n)%nat ->
  let Near := firstn k (ranking n key) in
  length Near = k /\ exists Far, Permutation (Near ++ Far) (seq 0 n) /\
    forall a b, In a Near -> In b Far -> key a <= key b.
Proof.
  intros Hk. split; [rewrite firstn_length, ranking_length; lia|].
  exists (skipn k (ranking n key)). split.
  - rewrite firstn_skipn. apply ranking_perm.
  - intros a b. apply (ranking_split n). now rewrite firstn_skipn.
Qed.

Lemma ranking_tie n (key : nat -> R) :
  (forall i, (i < n)%nat -> key 0%nat <= key i) -> hd 0%nat (ranking n key) = 0%nat.
Proof.
  intros H. pose proof (ranking_in n key) as Hin. revert Hin.
  unfold ranking. rewrite stored_eq. destruct n; [easy|]. cbn [seq fold_right].
  destruct (fold_right _ _ _) as [|k rest]; [easy|]. intros Hin. cbn.
  destruct Rle_dec as [|[]]; [easy|]. apply H, Hin. rewrite insert_perm. simpl. auto.
Qed.

(** The n - e least keys have no greater sum than any n - f keys. *)
Lemma nearest_sum n f e S key : honest n f S -> (f <= e)%nat -> (forall i, 0 <= key i) ->
  sum (firstn (n - e) (ranking n key)) key <= sum S key.
Proof.
  intros HS He Hkey. destruct (nearest n key (n - e)) as (HL & Far & HP & Hle); [lia|].
  set (Near := firstn _ _) in *. destruct (cut n f S Near Far HS HP) as (_ & _ & Hh & _ & ->).
  rewrite (sum_sides S Near). apply Rplus_le_compat_l, exchange; [|intros a b|easy].
  - pose proof (length_sides S Near). lia.
  - intros Ha%in_outside [Hb _]%in_inside. auto.
Qed.

Lemma sum_attackers n f S : honest n f S -> (f <= n)%nat ->
  exists Attackers, length Attackers = f /\ forall t, sum (seq 0 n) t = sum S t + sum Attackers t.
Proof.
  intros HS Hf. pose proof (inside_all n f S _ HS (Permutation_refl _)) as P.
  exists (outside S (seq 0 n)). split.
  - pose proof (length_sides S (seq 0 n)) as L. rewrite P, seq_length in L.
    destruct HS as (_ & _ & HS). lia.
  - intros t. now rewrite (sum_sides S), (sum_perm _ _ _ P).
Qed.
