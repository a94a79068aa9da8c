(** The operations that the rules and the instances are written in. Theorems take them at [reals],
    which cannot be evaluated; Evaluate.v runs the same definitions on rationals and floats. *)

From Coq Require Import Reals.

Class arithmetic (T : Type) := {
  zero : T;
  count : nat -> T;
  plus : T -> T -> T;
  minus : T -> T -> T;
  times : T -> T -> T;
  over : T -> T -> T;
  at_most : T -> T -> bool;
}.

Class roots (T : Type) := root : T -> T.

Declare Scope number_scope.
Infix "+" := plus : number_scope.
Infix "-" := minus : number_scope.
Infix "*" := times : number_scope.
Infix "/" := over : number_scope.

Definition larger {T} `{arithmetic T} (a b : T) : T := if at_most a b then b else a.
Definition square {T} `{arithmetic T} (a : T) : T := times a a.

#[export] Instance reals : arithmetic R := {
  zero := 0%R;
  count := INR;
  plus := Rplus;
  minus := Rminus;
  times := Rmult;
  over := Rdiv;
  at_most a b := if Rle_dec a b then true else false;
}.

#[export] Instance real_roots : roots R := sqrt.
