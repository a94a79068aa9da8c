(** A bilevel problem in any dimensions, and what the theorems of convergence assume of it. The
    hypotheses hold no derivative. docs/theory/convergence.md derives them from the paper's. *)

From Byzopt Require Export Bounds Expectation Geometry.

Definition point := part -> vector.
Definition len (d : nat) (v : vector) : R := dist d v origin.

(** [message i u] holds the exact directions (5) of client i, and [members] are the honest ones.
    [phi] is Φ, [gradient] is ∇Φ, and [solved_y] and [solved_z] are y* and z*. *)
Record problem := {
  dim_x : nat; dim_y : nat; ball : option R;
  members : list nat; message : nat -> point -> point;
  phi : vector -> R; gradient : vector -> vector;
  solved_y : vector -> vector; solved_z : vector -> vector;
}.

Section Problem.
  Variable P : problem.

  Definition dim : part -> nat := by_part (dim_x P) (dim_y P) (dim_y P).
  Definition in_ball (z : vector) : Prop :=
    match ball P with Some r => len (dim_y P) z <= r | None => True end.

  (** D_x, D_y and D_z, and the distances a and b of y and z from their solutions. *)
  Definition direction (u : point) (p : part) : vector :=
    mean (members P) (fun i => message P i u p).
  Definition off_y (u : point) : R := dist (dim_y P) (u OfY) (solved_y P (u OfX)).
  Definition off_z (u : point) : R := dist (dim_y P) (u OfZ) (solved_z P (u OfX)).

  (** ‖∇Φ(x)‖² *)
  Definition stationarity (u : point) : R := dist2 (dim_x P) (gradient P (u OfX)) origin.

  (** ‖Δx‖ + ‖Δy‖ + ‖Δz‖ *)
  Definition apart (u v : point) : R :=
    dist (dim_x P) (u OfX) (v OfX) + dist (dim_y P) (u OfY) (v OfY)
      + dist (dim_y P) (u OfZ) (v OfZ).

  Definition valid (c : constants R) : Prop :=
    0 < mu c <= l_yy c /\ 0 <= l_xy c /\ 0 <= m_x c /\ 0 <= m_z c /\ 0 <= l_y c /\ 0 <= l_z c /\
    0 <= l_phi c.

  (** H1 to H5. H3 and H4 say that the yy Hessian of g lies between μ and L. *)
  Record regular (c : constants R) : Prop := {
    constants_valid : valid c;
    smooth_phi x x' :
      phi P x' <= phi P x + inner (dim_x P) (gradient P x) origin x' x
                  + l_phi c / 2 * dist2 (dim_x P) x' x;
    solved_y_lipschitz x x' :
      dist (dim_y P) (solved_y P x) (solved_y P x') <= l_y c * dist (dim_x P) x x';
    solved_z_lipschitz x x' :
      dist (dim_y P) (solved_z P x) (solved_z P x') <= l_z c * dist (dim_x P) x x';
    solved_z_in_ball x : in_ball (solved_z P x);
    direction_y u : in_ball (u OfZ) ->
      dist (dim_y P) (direction u OfY) (fun j => (l_yy c + mu c) / 2 *
        (u OfY j - solved_y P (u OfX) j))
      <= (l_yy c - mu c) / 2 * off_y u;
    direction_z u : in_ball (u OfZ) ->
      dist (dim_y P) (direction u OfZ) (fun j => (l_yy c + mu c) / 2 *
        (u OfZ j - solved_z P (u OfX) j))
      <= (l_yy c - mu c) / 2 * off_z u + m_z c * off_y u;
    direction_x u : in_ball (u OfZ) ->
      dist (dim_x P) (direction u OfX) (gradient P (u OfX)) <= m_x c * off_y u + l_xy c * off_z u;
  }.

  (** H6. *)
  Definition similar (zeta : part -> R) : Prop := forall u p, in_ball (u OfZ) ->
    sqrt (variance (dim p) (members P) (fun i => message P i u p)) <= zeta p.

  (** [away] holds Δ, a₀ and b₀. *)
  Definition starts_within (start : point) (away : part -> R) : Prop :=
    in_ball (start OfZ) /\ (forall x, phi P (start OfX) - phi P x <= away OfX) /\
    off_y start <= away OfY /\ off_z start <= away OfZ.

  Definition short_steps (c : constants R) (eta : part -> R) : Prop :=
    0 < eta OfX /\ 0 < eta OfY <= 2 / (mu c + l_yy c) /\ 0 < eta OfZ <= 2 / (mu c + l_yy c).

  (** ℓ is a Lipschitz constant of each honest client's exact directions. *)
  Definition messages_lipschitz (ell : R) : Prop := 0 <= ell /\
    forall i u v p, In i (members P) -> in_ball (u OfZ) -> in_ball (v OfZ) ->
      dist (dim p) (message P i u p) (message P i v p) <= ell * apart u v.

  Context {D : Type} (E : (D -> R) -> R).

  (** The honest clients' noise has mean zero and a variance of at most [level]. That of two clients
      is uncorrelated, as it is if they draw independently. *)
  Definition white (d : nat) (noise : D -> rows) (level : R) : Prop :=
    forall i, In i (members P) ->
      (forall j, E (fun a => noise a i j) = 0) /\
      E (fun a => dist2 d (noise a i) origin) <= level /\
      forall k, In k (members P) -> k <> i ->
        E (fun a => inner d (noise a i) origin (noise a k) origin) = 0.

  Definition noise_of (sample : D -> nat -> point -> point) (u : point) (p : part) : D -> rows :=
    fun a i j => sample a i u p j - message P i u p j.

  (** Assumption 3, for a batch of samples with noise σ each. *)
  Definition unbiased (sample : D -> nat -> point -> point) (sigma : part -> R) (batch : R) :=
    0 < batch /\ forall p, 0 <= sigma p /\ forall u, in_ball (u OfZ) ->
      white (dim p) (noise_of sample u p) (sigma p * sigma p / batch).

  (** Assumption 7: on one batch, the noise differs little between near points. *)
  Definition noise_lipschitz (sample : D -> nat -> point -> point) (ell batch : R) : Prop :=
    0 < batch /\ 0 <= ell /\ forall u v p, in_ball (u OfZ) -> in_ball (v OfZ) ->
      white (dim p) (fun a i j => noise_of sample u p a i j - noise_of sample v p a i j)
        (ell * ell / batch * (apart u v * apart u v)).

  (** The mean of ‖∇Φ‖² at the points from which the first K rounds start. *)
  Definition mean_error (K : nat) (position : list D -> point) : R :=
    over_rounds E K (fun r => stationarity (position (past r))).

  (** The points of a solver on this problem. *)
  Definition solver (eta : part -> R) reply attack rule (start : point) (draws : list D) : point :=
    fst (run dim (ball P) eta (members P) reply attack rule start draws).
End Problem.
