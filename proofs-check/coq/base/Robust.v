(** Definition 2 of "Single-loop Byzantine-resilient federated bilevel optimization" (Li, Song and
    Cao): (δ,κ)-robustness, with δ = f/n. Every theorem on a rule is stated in these terms. *)

From Coq Require Export List Reals.
Export ListNotations.
Open Scope R_scope.

(** A vector of dimension d is read at 0, ..., d - 1, and n rows are read at 0, ..., n - 1. *)
Definition vector := nat -> R.
Definition rows := nat -> vector.

Definition sum (S : list nat) (t : nat -> R) : R := fold_right (fun i rest => t i + rest) 0 S.
Definition average (S : list nat) (t : nat -> R) : R := sum S t / INR (length S).

(** ‖u - v‖². [seq 0 d] is the list 0, ..., d - 1. *)
Definition dist2 (d : nat) (u v : vector) : R :=
  sum (seq 0 d) (fun j => (u j - v j) * (u j - v j)).

Definition mean (S : list nat) (x : rows) : vector := fun j => average S (fun i => x i j).
Definition variance (d : nat) (S : list nat) (x : rows) : R :=
  average S (fun i => dist2 d (x i) (mean S x)).

(** S is a set of n - f of the n indices. *)
Definition honest (n f : nat) (S : list nat) : Prop :=
  NoDup S /\ (forall i, In i S -> (i < n)%nat) /\ length S = (n - f)%nat.

Definition robust (n f d : nat) (kappa : R) (rule : rows -> vector) : Prop :=
  forall (x : rows) (S : list nat),
    honest n f S -> dist2 d (rule x) (mean S x) <= kappa * variance d S x.
