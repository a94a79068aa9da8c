(** How the kernels of src/engine average the values that trimming keeps, as a program. Rounding.v
    bounds its error, and Evaluate.v runs it on floats for a comparison of the bits. *)

From Coq Require Import List PeanoNat.
From Byzopt Require Import Arithmetic Rules.
Import ListNotations.

Section Averaging.
  Context {T : Type} `{arithmetic T}.
  (** a·b + c, which some processors round once and others twice. *)
  Variable mul_add : T -> T -> T -> T.
  Local Open Scope number_scope.

  Definition smaller (a b : T) : T := if at_most a b then a else b.

  (** The mean of t over [first :: rest], summed in that order. The terms are scaled so that their
      sum cannot overflow, and the quotient is clamped to their range. *)
  Definition scaled_mean (t : nat -> T) (first : nat) (rest : list nat) : T :=
    let m := S (length rest) in
    let scale := count 1 / count (2 ^ Nat.log2_up m) in
    let sum := fold_left (fun sum i => mul_add (t i) scale sum) (first :: rest) zero in
    let extreme pick := fold_right (fun i => pick (t i)) (t first) rest in
    smaller (larger (sum / (count m * scale)) (extreme smaller)) (extreme larger).

  (** The trimmed mean that drops q values from each end. [arrange] gets the indices of the values
      below the kept ones and of the kept ones, both ascending, and gives the order of the sum. *)
  Definition kernel_cwtm (arrange : list nat -> list nat -> list nat) (n q : nat)
      (x : nat -> nat -> T) (j : nat) : T :=
    let ranked := ranking n (fun i => x i j) in
    let order := arrange (firstn q ranked) (middle n q ranked) in
    scaled_mean (fun i => x i j) (hd 0 order) (tl order).
End Averaging.

(** The order of [Average::of_sorted]. *)
Definition ascending_order (_ kept : list nat) : list nat := kept.

(** The order of [average_halves], where the rows before [half] are sorted apart from the others.
    The kept values of the first half rise, those of the second fall, and the sum starts at the one
    whose place in the column is a multiple of their number. Two values are summed in order. *)
Definition order_of_halves (half : nat) (below kept : list nat) : list nat :=
  let (rising, falling) := partition (fun i => i <? half) kept in
  let places := rising ++ rev falling in
  let m := length kept in
  let start := m - length (filter (fun i => i <? half) below) mod m in
  if m <=? 2 then kept else skipn start places ++ firstn start places.
