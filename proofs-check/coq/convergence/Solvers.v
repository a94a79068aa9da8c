(** BR-FedBi and its variants, as programs. They follow crates/fed/src/solvers/br_fedbi. *)

From Coq Require Import List PeanoNat.
From Byzopt Require Export Arithmetic Rules.
Import ListNotations.

Variant part := OfX | OfY | OfZ.

Definition by_part {A} (x y z : A) (p : part) : A :=
  match p with OfX => x | OfY => y | OfZ => z end.

Section Solvers.
  (** D is the type of all that is drawn at random in one round. *)
  Context {T D : Type} `{arithmetic T} `{roots T}.
  Local Open Scope number_scope.
  Local Notation vector := (nat -> T).
  Local Notation rows := (nat -> nat -> T).
  Local Notation point := (part -> nat -> T).

  (** The point and the draw of each round so far, the latest first. *)
  Local Notation record := (list (point * D)).

  (** Without a radius there is no projection. *)
  Definition project (d : nat) (radius : option T) (v : vector) : vector :=
    match radius with Some r => shorten d r v | None => v end.

  Variables (dim : part -> nat) (radius : option T) (eta : part -> T).

  Definition step (u direction : point) : point :=
    let moved p := stored (dim p) (fun j => u p j - eta p * direction p j) in
    by_part (moved OfX) (moved OfY) (project (dim OfZ) radius (moved OfZ)).

  (** The clients in [honest] send their [reply]. All others send what [attack] says, which depends
      in any way on the past draws and on that of this round. It thereby knows the points, the
      honest replies and the number of the round. The rule takes the length of the rows first. *)
  Variables (honest : list nat) (reply : record -> nat -> point).
  Variables (attack : list D * D -> nat -> point) (rule : nat -> rows -> vector) (start : point).

  Definition received (replies attacks : nat -> point) (p : part) : rows :=
    fun i => if in_dec Nat.eq_dec i honest then replies i p else attacks i p.

  (** The point after these draws, the latest first, and the record of their rounds. *)
  Fixpoint run (draws : list D) : point * record :=
    match draws with
    | [] => (start, [])
    | a :: before =>
        let state := run before in
        let seen := (fst state, a) :: snd state in
        (step (fst state) (fun p => rule (dim p) (received (reply seen) (attack (before, a)) p)),
         seen)
    end.
End Solvers.

(** What honest client i replies. [oracle a i u] is its directions (5) at u, on the batch that the
    draw a gives it. *)
Section Replies.
  Context {T D : Type} `{arithmetic T}.
  Local Open Scope number_scope.
  Local Notation point := (part -> nat -> T).
  Local Notation oracle := (D -> nat -> point -> point).

  Definition latest (sample : oracle) (seen : list (point * D)) (i : nat) : point :=
    match seen with [] => fun _ _ => zero | (u, a) :: _ => sample a i u end.

  (** Equation (8), from zero. *)
  Fixpoint momentum (beta : T) (sample : oracle) (seen : list (point * D)) (i : nat) : point :=
    match seen with
    | [] => fun _ _ => zero
    | (u, a) :: before =>
        fun p j => beta * momentum beta sample before i p j + (count 1 - beta) * sample a i u p j
    end.

  (** Equation (11). A draw has the coin too, and the first round ignores it. *)
  Fixpoint page (small large : oracle) (seen : list (point * (bool * D))) (i : nat) : point :=
    match seen with
    | [] => fun _ _ => zero
    | (u, (coin, a)) :: before =>
        match before, coin with
        | (last, _) :: _, false =>
            fun p j => page small large before i p j + (small a i u p j - small a i last p j)
        | _, _ => large a i u
        end
    end.

  (** The exact directions at the point of [age seen i] rounds ago, or at the first point. *)
  Definition stale (age : list (point * D) -> nat -> nat) (exact : nat -> point -> point)
      (seen : list (point * D)) (i : nat) : point :=
    exact i (nth (Nat.min (age seen i) (length seen - 1)) (map fst seen) (fun _ _ => zero)).
End Replies.
