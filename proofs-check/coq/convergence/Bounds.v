(** The bounds on the mean of ‖∇Φ‖² over the rounds, as programs. They follow
    proofs-check/src/convergence. Problem.v says what the constants mean. *)

From Byzopt Require Export Solvers.

Record constants (T : Type) := {
  mu : T; l_yy : T; l_xy : T; m_x : T; m_z : T; l_y : T; l_z : T; l_phi : T;
}.
Arguments mu {T}. Arguments l_yy {T}. Arguments l_xy {T}. Arguments m_x {T}.
Arguments m_z {T}. Arguments l_y {T}. Arguments l_z {T}. Arguments l_phi {T}.

Section Bounds.
  Context {T : Type} `{arithmetic T} `{roots T}.
  Local Open Scope number_scope.
  Variable c : constants T.

  (** How much an error in the direction of z, or of y, moves the hypergradient. *)
  Definition k_z : T := l_xy c / mu c.
  Definition k_y : T := (m_x c + k_z * m_z c) / mu c.
  Definition weighted (error : part -> T) : T := error OfX + k_y * error OfY + k_z * error OfZ.

  (** The error that no choice of steps removes. *)
  Definition error_floor (kappa : T) (zeta : part -> T) : T := kappa * square (weighted zeta).

  (** [away] holds Δ, a₀ and b₀: how far the start is from a solution. *)
  Variables (eta away : part -> T) (rounds : T).

  (** Bounds on the lengths of the exact directions at the start. *)
  Definition first_directions : part -> T :=
    by_part (root (count 2 * l_phi c * away OfX) + m_x c * away OfY + l_xy c * away OfZ)
      (l_yy c * away OfY) (l_yy c * away OfZ + m_z c * away OfY).

  (** γ and F, for directions that are off by [error] in root mean square. *)
  Definition drift : T := eta OfX * (k_y * l_y c / eta OfY + k_z * l_z c / eta OfZ).
  Definition start_error (p : part) : T := away p / root (eta p * mu c * rounds).
  Definition bias (error : part -> T) : T :=
    weighted error + mu c * (k_y * start_error OfY + k_z * start_error OfZ).

  (** The steps are short enough if this is positive. *)
  Definition room (gamma : T) : T := count 1 - l_phi c * eta OfX - square gamma.
  Definition bound_from (F gamma : T) : T :=
    count 2 * away OfX / (eta OfX * rounds) + square F * (count 1 - l_phi c * eta OfX) / room gamma.
  Definition plain_bound (error : part -> T) : T := bound_from (bias error) drift.

  (** The same if the directions are off by a further τ times the length of a step. It is for
      η_y = η_z, and needs a [feedback], ω, below 1. *)
  Variable tau : T.
  Let condition : T := count 1 + l_yy c / mu c.
  Let through_y : T := l_yy c + condition * m_z c.
  Definition feedback : T := eta OfY * tau * condition * (count 2 + m_z c / mu c).
  Definition lag_weight : T := (count 1 + k_y + k_z) * tau / (count 1 - feedback).
  Definition lagged_drift : T :=
    drift + lag_weight * eta OfX * (count 1 + (through_y * l_y c + l_yy c * l_z c) / mu c).
  Definition lagged_bias (error : part -> T) : T :=
    bias error + lag_weight * eta OfY *
      (condition * (count 1 + m_z c / mu c) * error OfY + condition * error OfZ
       + through_y * start_error OfY + l_yy c * start_error OfZ).
  Definition lagged_bound (error : part -> T) : T := bound_from (lagged_bias error) lagged_drift.
End Bounds.

(** The error ε and the factor τ of each solver, for h honest clients and a κ-robust rule. σ is the
    noise of one sample, and ℓ the Lipschitz constant of the clients' directions. *)
Section Errors.
  Context {T : Type} `{arithmetic T} `{roots T}.
  Local Open Scope number_scope.
  Variables (kappa h : T) (zeta sigma : part -> T).

  Definition noise_weight : T := root kappa + count 1 / root h.

  Definition sampled_error (batch : T) (p : part) : T :=
    root kappa * zeta p + noise_weight * (sigma p / root batch).

  (** [first] bounds the lengths of the exact directions at the start. *)
  Definition momentum_error (batch beta rounds : T) (first : part -> T) (p : part) : T :=
    root kappa * zeta p
    + noise_weight * (sigma p / root batch * root ((count 1 - beta) / (count 1 + beta)))
    + beta * first p / root ((count 1 - beta) * rounds).
  Definition momentum_lag (ell beta : T) : T := ell * beta / (count 1 - beta).

  (** PAGE has the [sampled_error] of its large batch. [batch] is the small one. *)
  Definition page_lag (ell chance batch : T) : T :=
    noise_weight * (ell * root ((count 1 - chance) / (chance * batch))).

  Definition stale_lag (ell age : T) : T := root (count 1 + kappa) * ell * age.
End Errors.
