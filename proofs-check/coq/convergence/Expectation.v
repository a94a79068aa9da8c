(** Means over random draws and over rounds, in which the theorems of convergence are stated. *)

From Byzopt Require Export Robust.

(** All that the proofs use of probability. [finitely_many] is one. *)
Record is_expectation {O : Type} (E : (O -> R) -> R) : Prop := {
  expect_le t u : (forall o, t o <= u o) -> E t <= E u;
  expect_plus t u : E (fun o => t o + u o) = E t + E u;
  expect_scale k t : E (fun o => k * t o) = k * E t;
  expect_const k : E (fun _ => k) = k;
}.

(** The outcome o has probability [chance o]. *)
Definition finitely_many (outcomes : list nat) (chance : nat -> R) (t : nat -> R) : R :=
  sum outcomes (fun o => chance o * t o).

(** Nothing is drawn. A list of such draws only counts the rounds. *)
Definition surely (t : unit -> R) : R := t tt.

(** An independent coin beside the draw, which is [true] with probability [chance]. *)
Definition with_coin {D} (chance : R) (E : (D -> R) -> R) (t : bool * D -> R) : R :=
  chance * E (fun a => t (true, a)) + (1 - chance) * E (fun a => t (false, a)).

(** A round is given by the draws before it, the latest first, and by its own. *)
Definition round (D : Type) : Type := list D * D.
Definition past {D} (r : round D) : list D := fst r.
Definition next {D} (r : round D) : list D := snd r :: fst r.

(** The mean over k independent draws. *)
Fixpoint after {D} (E : (D -> R) -> R) (k : nat) (t : list D -> R) : R :=
  match k with
  | O => t []
  | S k => after E k (fun before => E (fun a => t (a :: before)))
  end.

(** The mean in round k, from 0, and in a round that is drawn uniformly from the first K. *)
Definition in_round {D} (E : (D -> R) -> R) (k : nat) (t : round D -> R) : R :=
  after E k (fun before => E (fun a => t (before, a))).
Definition over_rounds {D} (E : (D -> R) -> R) (K : nat) (t : round D -> R) : R :=
  average (seq 0 K) (fun k => in_round E k t).

(** The root mean square. *)
Definition rms {O} (E : (O -> R) -> R) (w : O -> R) : R := sqrt (E (fun o => w o * w o)).
