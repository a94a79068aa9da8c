(** A check that a network sorts every input of zeros and ones. It follows the set of patterns that
    the wires can hold from comparator to comparator, so it need not try 2ⁿ inputs one by one. *)

From Coq Require Import Bool Lia List PeanoNat.
From Byzopt Require Export Networks.
Import ListNotations.

(** A set of patterns, as a tree that branches on wire 0, then on wire 1, and so on. The wires that
    no comparator has reached yet take no room. *)
Inductive patterns := No_pattern | All_patterns | Branch (if_zero if_one : patterns).

(** v is in the set, whose root branches on wire k. *)
Fixpoint has_pattern (set : patterns) (k : nat) (v : nat -> bool) : Prop :=
  match set with
  | No_pattern => False
  | All_patterns => True
  | Branch z o => if v k then has_pattern o (S k) v else has_pattern z (S k) v
  end.

Definition branch (z o : patterns) : patterns :=
  match z, o with No_pattern, No_pattern => No_pattern | _, _ => Branch z o end.
Definition subtree (bit : bool) (set : patterns) : patterns :=
  match set with Branch z o => if bit then o else z | _ => set end.

Fixpoint either (s t : patterns) : patterns :=
  match s, t with
  | No_pattern, set | set, No_pattern => set
  | Branch z o, Branch z' o' => Branch (either z z') (either o o')
  | _, _ => All_patterns
  end.

(** The patterns that have [old] on wire w, with [new] in its place. *)
Fixpoint replaced (w : nat) (old new : bool) (set : patterns) : patterns :=
  match set, w with
  | No_pattern, _ => No_pattern
  | _, 0 => if new then branch No_pattern (subtree old set) else branch (subtree old set) No_pattern
  | _, S w =>
      branch (replaced w old new (subtree false set)) (replaced w old new (subtree true set))
  end.

Definition in_order (set : patterns) (c : nat * nat) : patterns :=
  let (a, b) := c in
  either (replaced a false false set) (replaced b true true (replaced a true true set)).
(** The patterns with a one on wire a and a zero on wire b, once those two are exchanged. *)
Definition exchanged (set : patterns) (c : nat * nat) : patterns :=
  let (a, b) := c in replaced b false true (replaced a true false set).
Definition after_comparator (set : patterns) (c : nat * nat) : patterns :=
  either (in_order set c) (exchanged set c).

Definition sorts_patterns (net : network) : bool :=
  let start := fold_left in_order (presorted net) All_patterns in
  let final := fold_left after_comparator (comparators net) start in
  forallb (fun c => match exchanged final c with No_pattern => true | _ => false end)
    (successive (reading_order net)).

(** Each comparator joins two different wires, and each wire is read once. *)
Definition is_well_formed (net : network) : bool :=
  let n := wire_count net in
  forallb (fun '(a, b) => (a <? n) && (b <? n) && negb (a =? b)) (comparators net)
  && forallb (fun w => existsb (Nat.eqb w) (reading_order net)) (seq 0 n)
  && (length (reading_order net) =? n).

Definition passes_check (net : network) : bool := is_well_formed net && sorts_patterns net.

Lemma has_pattern_ext set : forall k v v',
  (forall w, k <= w -> v w = v' w) -> has_pattern set k v -> has_pattern set k v'.
Proof.
  induction set as [| |z IHz o IHo]; cbn; auto. intros k v v' E. rewrite <- E by lia.
  destruct (v k); [apply IHo|apply IHz]; intros; apply E; lia.
Qed.

Lemma has_branch z o k v : has_pattern (Branch z o) k v -> has_pattern (branch z o) k v.
Proof. destruct z, o; cbn; auto. now destruct (v k). Qed.

Lemma has_subtree set k v : has_pattern set k v -> has_pattern (subtree (v k) set) (S k) v.
Proof. destruct set; cbn; auto. now destruct (v k). Qed.

Lemma has_either s : forall t k v,
  has_pattern s k v \/ has_pattern t k v -> has_pattern (either s t) k v.
Proof. induction s; intros [] k v; cbn; try tauto. destruct (v k); auto. Qed.

Lemma has_replaced_from w new : forall set k v, has_pattern set k v ->
  has_pattern (replaced w (v (w + k)) new set) k (on_wire (w + k) new v).
Proof.
  induction w as [|w IH]; intros set k v H; pose proof (has_subtree _ _ _ H) as Sub.
  - apply (has_pattern_ext _ _ _ (on_wire k new v)) in Sub.
    2: { intros w ?. unfold on_wire. destruct (Nat.eqb_spec w k); [lia|easy]. }
    destruct set; [easy| |]; destruct new; apply has_branch; cbn [has_pattern Nat.add];
      unfold on_wire at 1; now rewrite Nat.eqb_refl.
  - apply IH in Sub. rewrite Nat.add_succ_r in Sub.
    destruct set; [easy| |]; apply has_branch; cbn [has_pattern Nat.add]; unfold on_wire at 1;
      (destruct (Nat.eqb_spec k (S (w + k))); [lia|]); now destruct (v k).
Qed.

Lemma has_replaced w old new set v :
  has_pattern set 0 v -> v w = old -> has_pattern (replaced w old new set) 0 (on_wire w new v).
Proof. intros H%(has_replaced_from w new) <-. now rewrite Nat.add_0_r in H. Qed.

Lemma has_unchanged w bit set v :
  has_pattern set 0 v -> v w = bit -> has_pattern (replaced w bit bit set) 0 v.
Proof.
  intros H E. eapply has_pattern_ext, has_replaced; eauto.
  intros k _. unfold on_wire. destruct (Nat.eqb_spec k w); congruence.
Qed.

Lemma has_in_order set a b v :
  has_pattern set 0 v -> implb (v a) (v b) = true -> has_pattern (in_order set (a, b)) 0 v.
Proof. intros H E. apply has_either. destruct (v a) eqn:A; auto using has_unchanged. Qed.

Lemma has_exchanged set a b v : has_pattern set 0 v -> implb (v a) (v b) = false ->
  has_pattern (exchanged set (a, b)) 0 (compare_wires andb orb v (a, b)).
Proof.
  intros H [A B]%implb_false_iff. cbn [compare_wires]. rewrite A, B.
  apply has_replaced; [now apply has_replaced|]. unfold on_wire. now destruct (b =? a).
Qed.

Lemma has_after_comparator set c v :
  has_pattern set 0 v -> has_pattern (after_comparator set c) 0 (compare_wires andb orb v c).
Proof.
  intros H. destruct c as [a b]. apply has_either.
  destruct (implb (v a) (v b)) eqn:E; [left|right; now apply has_exchanged].
  apply (has_pattern_ext _ _ v); [|now apply has_in_order]. intros w _. cbn. unfold on_wire.
  destruct (Nat.eqb_spec w b) as [->|]; [|destruct (Nat.eqb_spec w a) as [->|]];
    now destruct (v a), (v b).
Qed.

Lemma sorts_patterns_sound net v : sorts_patterns net = true ->
  (forall a b, In (a, b) (presorted net) -> implb (v a) (v b) = true) ->
  let out := fold_left (compare_wires andb orb) (comparators net) v in
  forall a b, In (a, b) (successive (reading_order net)) -> implb (out a) (out b) = true.
Proof.
  unfold sorts_patterns. rewrite forallb_forall. set (start := fold_left in_order _ _).
  set (final := fold_left _ _ start). set (out := fold_left _ _ v).
  intros Check Given a b Next%Check. clear Check.
  assert (Start : has_pattern start 0 v).
  { unfold start. clear - Given. generalize All_patterns, (I : has_pattern All_patterns 0 v).
    induction (presorted net) as [|[a b] rest IH]; intros set H; [easy|].
    apply IH; auto using has_in_order with datatypes. }
  assert (Final : has_pattern final 0 out).
  { unfold final, out. generalize start, v, Start. clear.
    induction (comparators net); cbn [fold_left]; auto using has_after_comparator. }
  destruct (implb (out a) (out b)) eqn:E; [easy|]. apply (has_exchanged final) in E; [|easy].
  now destruct (exchanged final (a, b)).
Qed.
