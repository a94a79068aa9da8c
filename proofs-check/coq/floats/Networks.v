(** Sorting networks, and those of src/engine/network.rs: Batcher's odd-even merge sort. A test
    compares [library_networks] with the constants that the Rust code is compiled from. *)

From Coq Require Import List PeanoNat.
Import ListNotations.

(** Values lie on the wires 0, ..., [wire_count] - 1. A comparator (a, b) puts the lesser value of
    its two wires on a and the greater on b. The result is read from the wires in [reading_order].
    A merger may take each half of its wires to be sorted at the start. *)
Record network := {
  wire_count : nat;
  is_merger : bool;
  comparators : list (nat * nat);
  reading_order : list nat;
}.

(** Each element with the next. *)
Definition successive {X} (l : list X) : list (X * X) := combine l (tl l).

(** The pairs of wires that a network takes to be in order at the start. *)
Definition presorted (net : network) : list (nat * nat) :=
  let n := wire_count net in
  if is_merger net then successive (seq 0 (n / 2)) ++ successive (seq (n / 2) (n - n / 2)) else [].

Section Running.
  Context {X : Type} (lesser greater : X -> X -> X).

  Definition on_wire (w : nat) (value : X) (v : nat -> X) : nat -> X :=
    fun k => if k =? w then value else v k.
  Definition compare_wires (v : nat -> X) (c : nat * nat) : nat -> X :=
    let (a, b) := c in on_wire b (greater (v a) (v b)) (on_wire a (lesser (v a) (v b)) v).
  Definition run_network (net : network) (v : nat -> X) : list X :=
    map (fold_left compare_wires (comparators net) v) (reading_order net).
End Running.

Fixpoint even_places (l : list nat) : list nat :=
  match l with a :: _ :: rest => a :: even_places rest | _ => l end.

(** Each function returns its comparators, and the wires in the order of their values. [depth]
    only bounds the recursion. *)
Fixpoint last_layer (odd even : list nat) : list (nat * nat) * list nat :=
  match odd, even with
  | a :: odd, b :: even =>
      let (layer, order) := last_layer odd even in ((a, b) :: layer, a :: b :: order)
  | _, _ => ([], odd ++ even)
  end.

Fixpoint batcher_merge (depth : nat) (first second : list nat) : list (nat * nat) * list nat :=
  match depth, first, second with
  | 0, _, _ | _, [], _ | _, _, [] => ([], first ++ second)
  | _, [a], [b] => ([(a, b)], [a; b])
  | S depth, _, _ =>
      let (for_even, even) := batcher_merge depth (even_places first) (even_places second) in
      let (for_odd, odd) :=
        batcher_merge depth (even_places (tl first)) (even_places (tl second)) in
      let (layer, order) := last_layer odd (tl even) in
      (for_even ++ for_odd ++ layer, firstn 1 even ++ order)
  end.

Fixpoint batcher_sort (depth start n : nat) : list (nat * nat) * list nat :=
  match depth, n with
  | S depth, S (S _) =>
      let (for_first, first) := batcher_sort depth start (n / 2) in
      let (for_second, second) := batcher_sort depth (start + n / 2) (n - n / 2) in
      let (for_both, order) := batcher_merge n first second in
      (for_first ++ for_second ++ for_both, order)
  | _, _ => ([], seq start n)
  end.

Definition sorter (n : nat) : network :=
  let (steps, order) := batcher_sort n 0 n in Build_network n false steps order.
Definition merger (n : nat) : network :=
  let (steps, order) := batcher_merge n (seq 0 (n / 2)) (seq (n / 2) (n - n / 2)) in
  Build_network n true steps order.

Definition library_networks : list network :=
  map sorter [3; 5; 7; 9; 10; 13; 16; 20; 25; 32] ++ map merger [20; 26; 32].
