(** The 0-1 principle (Knuth, The Art of Computer Programming, 5.3.4, Theorem Z), and with it that
    the library's networks sort all real numbers. *)

From Coq Require Import Bool FunctionalExtensionality Lia List Lra Permutation Reals Sorted.
From Byzopt Require Export Patterns.
Import ListNotations.
Local Open Scope R_scope.

(** The output is the input, in ascending order. *)
Definition sorts (net : network) : Prop :=
  forall v : nat -> R, (forall a b, In (a, b) (presorted net) -> v a <= v b) ->
  Sorted Rle (run_network Rmin Rmax net v) /\
  Permutation (run_network Rmin Rmax net v) (map v (seq 0 (wire_count net))).

Definition reaches (level : R) (v : nat -> R) (w : nat) : bool :=
  if Rle_dec level (v w) then true else false.

(** It is the same to compare the values with a level before the comparators, or after them. *)
Lemma reaches_commutes level steps : forall v,
  fold_left (compare_wires andb orb) steps (reaches level v)
  = reaches level (fold_left (compare_wires Rmin Rmax) steps v).
Proof.
  induction steps as [|[a b] steps IH]; intros v; [easy|]. cbn [fold_left]. rewrite <- IH. f_equal.
  extensionality w. unfold compare_wires, reaches, on_wire, Rmin, Rmax.
  destruct (w =? b)%nat, (w =? a)%nat, (Rle_dec (v a) (v b)); repeat destruct Rle_dec; easy || lra.
Qed.

Lemma sorted_successive (v : nat -> R) order :
  (forall a b, In (a, b) (successive order) -> v a <= v b) -> Sorted Rle (map v order).
Proof.
  induction order as [|a [|b rest] IH]; intros H; [constructor|repeat constructor|].
  constructor; [apply IH; intros; apply H; now right|constructor; apply H; now left].
Qed.

Lemma zero_one_principle net (v : nat -> R) : sorts_patterns net = true ->
  (forall a b, In (a, b) (presorted net) -> v a <= v b) -> Sorted Rle (run_network Rmin Rmax net v).
Proof.
  intros Check Given. apply sorted_successive. set (out := fold_left _ _ v). intros a b Next.
  apply (sorts_patterns_sound net (reaches (out a) v) Check) in Next.
  - rewrite reaches_commutes in Next. fold out in Next. unfold reaches in Next.
    repeat destruct Rle_dec; easy || lra.
  - intros i k H%Given. unfold reaches. repeat destruct Rle_dec; easy || lra.
Qed.

Lemma comparator_permutes n v a b : (a < n)%nat -> (b < n)%nat -> a <> b ->
  Permutation (map (compare_wires Rmin Rmax v (a, b)) (seq 0 n)) (map v (seq 0 n)).
Proof.
  intros Ha Hb Hab. set (other w := if (w =? b)%nat then a else if (w =? a)%nat then b else w).
  unfold compare_wires, on_wire, Rmin, Rmax. destruct (Rle_dec (v a) (v b)).
  - erewrite map_ext; [reflexivity|]. intros w.
    destruct (Nat.eqb_spec w b), (Nat.eqb_spec w a); congruence.
  - rewrite (map_ext _ (fun w => v (other w))), <- map_map.
    2: { intros w. unfold other. now destruct (w =? b)%nat, (w =? a)%nat. }
    apply Permutation_map, nat_bijection_Permutation; unfold other.
    + intros w ?. now destruct (w =? b)%nat, (w =? a)%nat.
    + intros w k. destruct (Nat.eqb_spec w b), (Nat.eqb_spec w a), (Nat.eqb_spec k b),
        (Nat.eqb_spec k a); congruence.
Qed.

Lemma network_permutes net v : is_well_formed net = true ->
  Permutation (run_network Rmin Rmax net v) (map v (seq 0 (wire_count net))).
Proof.
  unfold is_well_formed, run_network. rewrite !andb_true_iff, !forallb_forall, Nat.eqb_eq.
  intros [[Joins Read] Length].
  assert (Order : Permutation (seq 0 (wire_count net)) (reading_order net)).
  { apply NoDup_Permutation_bis; [apply seq_NoDup|rewrite seq_length; lia|].
    now intros w (k & ? & ->%Nat.eqb_eq)%Read%existsb_exists. }
  rewrite <- Order. revert v. induction (comparators net) as [|[a b] steps IH]; intros v; [easy|].
  cbn [fold_left]. rewrite IH by (intros; apply Joins; now right).
  specialize (Joins (a, b) (or_introl eq_refl)). cbv beta iota in Joins.
  rewrite !andb_true_iff, negb_true_iff, !Nat.ltb_lt, Nat.eqb_neq in Joins.
  now apply comparator_permutes.
Qed.

Theorem network_check_sound net : passes_check net = true -> sorts net.
Proof.
  intros [Formed Check]%andb_true_iff v Given. auto using zero_one_principle, network_permutes.
Qed.

Theorem networks_sort net : In net library_networks -> sorts net.
Proof.
  intros H. apply network_check_sound. revert net H. apply forallb_forall.
  vm_cast_no_check (eq_refl true).
Qed.

Definition without_comparator (net : network) (k : nat) : network :=
  let steps := firstn k (comparators net) ++ skipn (S k) (comparators net) in
  Build_network (wire_count net) (is_merger net) steps (reading_order net).

(** The check can fail: it does on these networks, whichever comparator is left out. *)
Lemma network_check_rejects :
  let rejects net k := negb (passes_check (without_comparator net k)) in
  forallb (fun net => forallb (rejects net) (seq 0 (length (comparators net))))
    (map sorter [3; 5; 7; 9; 10; 13; 16] ++ [merger 20])%nat = true.
Proof. vm_cast_no_check (eq_refl true). Qed.
