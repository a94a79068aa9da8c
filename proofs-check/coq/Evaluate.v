(** Runs the definitions that the theorems are about, for the comparison with the Rust code in
    proofs-check/tests/coq. No theorem depends on this file. *)

From Coq Require Import QArith Floats Uint63.
From Coq Require Export List.
From Byzopt Require Export Averaging Networks Rules WeightedRules InstanceBounds.
Export ListNotations.

#[export] Instance rationals : arithmetic Q := {
  zero := 0%Q;
  count k := inject_Z (Z.of_nat k);
  plus a b := Qred (Qplus a b);
  minus a b := Qred (Qminus a b);
  times a b := Qred (Qmult a b);
  over a b := Qred (Qdiv a b);
  at_most := Qle_bool;
}.

#[export] Instance floats : arithmetic float := {
  zero := PrimFloat.zero;
  count k := of_uint63 (of_Z (Z.of_nat k));
  plus := PrimFloat.add;
  minus := PrimFloat.sub;
  times := PrimFloat.mul;
  over := PrimFloat.div;
  at_most := PrimFloat.leb;
}.

#[export] Instance float_roots : roots float := PrimFloat.sqrt.

Definition rows_of {T} `{arithmetic T} (values : list (list T)) (i j : nat) : T :=
  nth j (nth i values []) Arithmetic.zero.
Definition entries {T} (d : nat) (v : nat -> T) : list T := map v (seq 0 d).

(** Numerators and denominators in turn. *)
Definition fractions (values : list Q) : list Z :=
  flat_map (fun q => [Qnum q; Zpos (Qden q)]) values.

(** The top eigenvalue of the covariance, for rows of length 2. *)
Definition top_in_plane (S : list nat) (x : nat -> nat -> float) : float :=
  let mu := stored 2 (mean_of S x) in
  let moment j k := total S (fun i => (x i j - mu j) * (x i k - mu k))%float in
  let a := moment 0%nat 0%nat in
  let b := moment 0%nat 1%nat in
  let c := moment 1%nat 1%nat in
  ((a + c + PrimFloat.sqrt ((a - c) * (a - c) + 4 * b * b)) / count (2 * length S))%float.

(** Rounds to the binary format with this precision, whose values are below 2 to the [limit]. *)
Definition in_format (precision limit : Z) (value : spec_float) : float :=
  SF2Prim match value with
          | S754_finite sign m e => binary_round precision limit sign m e
          | _ => value
          end.

(** a·b + c with one rounding, for which Coq has no primitive. The product is exact. *)
Definition fused (precision limit : Z) (a b c : float) : float :=
  in_format precision limit
    (SFadd precision limit (SFmul 106 4096 (Prim2SF a) (Prim2SF b)) (Prim2SF c)).
Definition unfused {T} `{arithmetic T} (a b c : T) : T := plus (times a b) c.

(** f32. To round in f64 first changes no result, since f64 has over twice the digits. *)
Definition singles : arithmetic float :=
  let narrowed operation a b := in_format 24 128 (Prim2SF (operation a b)) in {|
    zero := PrimFloat.zero;
    count := count;
    plus := narrowed PrimFloat.add;
    minus := narrowed PrimFloat.sub;
    times := narrowed PrimFloat.mul;
    over := narrowed PrimFloat.div;
    at_most := PrimFloat.leb;
  |}.

(** The wires, 1 for a merger, the order of reading, and the two wires of each comparator. *)
Definition network_numbers (net : network) : list nat :=
  wire_count net :: Nat.b2n (is_merger net) :: reading_order net
  ++ flat_map (fun '(a, b) => [a; b]) (comparators net).
