(** The robustness inequality for rows with weights. Every theorem on a weighted rule is stated in
    these terms. *)

From Byzopt Require Export Arithmetic Robust WeightedRules.

Definition weighted_average (S : list nat) (w t : nat -> R) : R :=
  sum S (fun i => w i * t i) / sum S w.

Definition weighted_mean (S : list nat) (w : nat -> R) (x : rows) : vector :=
  fun j => weighted_average S w (fun i => x i j).
Definition weighted_variance (d : nat) (S : list nat) (w : nat -> R) (x : rows) : R :=
  weighted_average S w (fun i => dist2 d (x i) (weighted_mean S w x)).

(** The weights that the rules accept. Some may be 0. *)
Definition shares (n f : nat) (w : nat -> R) : Prop :=
  (forall i, 0 <= w i) /\ sum (seq 0 n) w = 1 /\ hostile_share n f w < 1 / 2.

Definition among (n : nat) (S : list nat) : Prop := NoDup S /\ forall i, In i S -> (i < n)%nat.

Definition weighted_robust (n f d : nat) (w : nat -> R) (kappa : R) (rule : rows -> vector) :=
  forall (x : rows) (S : list nat), among n S -> (n - f <= length S)%nat ->
    dist2 d (rule x) (weighted_mean S w x) <= kappa * weighted_variance d S w x.
