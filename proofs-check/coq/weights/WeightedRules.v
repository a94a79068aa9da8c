(** The rules that take weights, and their constants, as programs. The weights w sum to 1. *)

From Coq Require Import List PeanoNat.
From Byzopt Require Import Arithmetic Rules.
Import ListNotations.

Section WeightedRules.
  Context {T : Type} `{arithmetic T} `{roots T}.
  Variables (n f d : nat) (w : nat -> T).
  Local Open Scope number_scope.
  Local Notation vector := (nat -> T).
  Local Notation rows := (nat -> nat -> T).

  (** ω, the sum of the f greatest weights, and 1 - 2ω. *)
  Definition hostile_share : T := total (skipn (n - f) (ranking n w)) w.
  Definition margin : T := count 1 - count 2 * hostile_share.

  Definition mean_by (weight : nat -> T) (x : rows) : vector :=
    fun j => total (seq 0 n) (fun i => weight i * x i j) / total (seq 0 n) weight.

  (** How much of row i's weight lies in the first [mass] along [order]. *)
  Fixpoint portion (order : list nat) (mass : T) (i : nat) : T :=
    match order with
    | [] => zero
    | k :: rest =>
        let part := if at_most mass (w k) then mass else w k in
        if i =? k then part else portion rest (mass - part) i
    end.

  Definition weighted_cwtm (x : rows) : vector := fun j =>
    let lowest := portion (ranking n (fun i => x i j)) in
    let omega := hostile_share in
    mean_by (fun i => lowest (count 1 - omega) i - lowest omega i) x j.
  Definition weighted_cwtm_kappa : T := hostile_share / margin.

  (** The row at which the weights along [order] reach [mass]. *)
  Fixpoint reaching (order : list nat) (mass : T) : nat :=
    match order with
    | [] => 0
    | k :: rest => if at_most mass (w k) then k else reaching rest (mass - w k)
    end.
  Definition lower_median (t : nat -> T) : T := t (reaching (ranking n t) (count 1 / count 2)).
  Definition weighted_cwmed (x : rows) : vector := fun j =>
    (lower_median (fun i => x i j) - lower_median (fun i => zero - x i j)) / count 2.
  Definition weighted_cwmed_kappa : T := count 1 / margin.

  Definition weighted_around (x : rows) (v : vector) : vector :=
    mean_by (stored n (portion (by_distance n d x v) (count 1 - hostile_share))) x.
  Definition weighted_nnm (rule : rows -> vector) (x : rows) : vector :=
    rule (stored n (fun i => stored d (weighted_around x (x i)))).
  Definition weighted_nnm_kappa (kappa : T) : T :=
    count 8 * hostile_share / (count 1 - hostile_share) * (kappa + count 1).

  Definition weighted_distance (x : rows) (v : vector) : T :=
    total (seq 0 n) (fun i => w i * distance d v (x i)).

  (** The stopping test of [gm]: the length of the weighted sum of the unit vectors from v to the
      rows, less the weight of the rows that are at v. *)
  Definition weighted_pull (x : rows) (v : vector) : vector := fun j =>
    total (seq 0 n) (fun i =>
      if at_most (distance d v (x i)) zero then zero
      else w i * (x i j - v j) / distance d v (x i)).
  Definition weight_at (x : rows) (v : vector) : T :=
    total (seq 0 n) (fun i => if at_most (distance d v (x i)) zero then w i else zero).
  Definition weighted_residual (x : rows) (v : vector) : T :=
    larger zero (norm d (weighted_pull x v) - weight_at x v).
  Definition weighted_gm_tolerance : T := margin / (square (count 1000) * count 10).
  Definition weighted_gm_kappa_at (rho : T) : T := (count 1 + rho) / (margin - rho).
  Definition weighted_gm_kappa : T := weighted_gm_kappa_at weighted_gm_tolerance.

  Fixpoint weighted_guarded (steps : nat) (nu : T) (x : rows) (v : vector) : vector :=
    match steps with
    | 0 => v
    | S steps =>
        let next := stored d (mean_by (stored n (fun i => w i / larger (distance d v (x i)) nu)) x)
        in if at_most (weighted_distance x next) (weighted_distance x v)
           then weighted_guarded steps nu x next else v
    end.
  Definition weighted_rfa (steps : nat) (nu : T) (x : rows) : vector :=
    weighted_guarded steps nu x (stored d (weighted_cwtm x)).
  Definition weighted_rfa_kappa : T :=
    let r := weighted_cwtm_kappa in square ((count 1 + r) * root (count 1 + r) + r * root r).
End WeightedRules.
