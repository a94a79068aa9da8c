(** What the theorems on (ζ,B)-dissimilar clients assume beyond Problem.v, and the bound that they
    give. docs/theory/dissimilarity.md derives these hypotheses from the paper's. *)

From Byzopt Require Export Problem.

(** g is the honest clients' mean lower loss, and [slope] is ∇_y g. It is μ-strongly convex and
    L-smooth in y, and its slope is L_xy-Lipschitz in x. *)
Record lower_loss (P : problem) (c : constants R) (g : vector -> vector -> R)
    (slope : vector -> vector -> vector) : Prop := {
  direction_is_slope u : direction P u OfY = slope (u OfX) (u OfY);
  above_tangent x y y' :
    mu c / 2 * dist2 (dim_y P) y' y
    <= g x y' - g x y - inner (dim_y P) (slope x y) origin y' y
    <= l_yy c / 2 * dist2 (dim_y P) y' y;
  slope_lipschitz x x' y : dist (dim_y P) (slope x' y) (slope x y) <= l_xy c * dist (dim_x P) x x';
}.

(** The bound for directions d with ‖d - D‖² ≤ ε² + (1 - R)‖D‖². [error] holds the three ε, and z
    has R = 1. [away] holds Δ, a₀ and b₀. *)
Section RelativeBound.
  Variables (c : constants R) (eta away : part -> R) (rounds : R).
  Variables (error : part -> R) (R_x R_y : R).

  (** γ and F. *)
  Definition relative_drift : R :=
    eta OfX * (5 / 2 * k_y c * k_z c / (eta OfY * R_y) + k_z c * l_z c / eta OfZ).
  Definition relative_bias : R :=
    error OfX + k_y c * (error OfY + away OfY * sqrt (l_yy c / (eta OfY * rounds))) / sqrt R_y
    + k_z c * (error OfZ + mu c * start_error c eta away rounds OfZ).

  Definition relative_room : R := 1 - l_phi c * eta OfX - 2 * relative_drift.
  Definition relative_steps : Prop :=
    short_steps c eta /\ l_yy c * eta OfY <= 1 / 2 /\ 0 < relative_room.

  Definition relative_bound : R :=
    (2 * away OfX / (eta OfX * rounds) + relative_bias * relative_bias / relative_room) / R_x.
End RelativeBound.

(** ρ is the radius of the ball of z. C_f bounds the mean of the clients' ∇_y f and s_f their
    standard deviation; the C_f of Assumption 1 does for both. Λ bounds the two mean Hessians of g,
    in the norm in which Assumption 8 holds for them. *)
Section Clients.
  Variables (P : problem) (c : constants R) (rho C_f s_f Lambda zeta_f B_f zeta_g B_g : R).
  Local Notation S := (members P).

  (** ρ·s_H, which bounds how much the clients' products of a Hessian with z differ. *)
  Definition product_deviation : R := rho * sqrt (zeta_g * zeta_g + B_g * B_g * (Lambda * Lambda)).

  (** Assumptions 1 and 8 at the point u. Row i of [f_x] and of [f_y] is that gradient of fᵢ, and
      row i of [g_xy] and of [g_yy] is that Hessian of gᵢ times z. *)
  Record dissimilar_at (u : point) (f_x f_y g_xy g_yy : rows) : Prop := {
    message_of_x i j : message P i u OfX j = f_x i j + g_xy i j;
    message_of_z i j : message P i u OfZ j = f_y i j + g_yy i j;
    upper_y_bounded : len (dim_y P) (mean S f_y) <= C_f;
    cross_bounded : len (dim_x P) (mean S g_xy) <= l_xy c * rho;
    upper_dissimilar :
      variance (dim_x P) S f_x + variance (dim_y P) S f_y
      <= zeta_f * zeta_f
         + B_f * B_f * (dist2 (dim_x P) (mean S f_x) origin + dist2 (dim_y P) (mean S f_y) origin);
    lower_dissimilar :
      variance (dim_y P) S (fun i => message P i u OfY)
      <= zeta_g * zeta_g + B_g * B_g * dist2 (dim_y P) (direction P u OfY) origin;
    upper_y_dissimilar : sqrt (variance (dim_y P) S f_y) <= s_f;
    cross_dissimilar : sqrt (variance (dim_x P) S g_xy) <= product_deviation;
    hessian_dissimilar : sqrt (variance (dim_y P) S g_yy) <= product_deviation;
  }.

  Definition dissimilar_clients : Prop :=
    ball P = Some rho /\ 0 <= zeta_f /\ 0 <= B_f /\ 0 <= zeta_g /\
    forall u, in_ball P (u OfZ) -> exists f_x f_y g_xy g_yy, dissimilar_at u f_x f_y g_xy g_yy.

  (** R_x, R_y and the three ε of a κ-robust rule. *)
  Variable kappa : R.
  Definition retained_x : R := 1 - sqrt kappa * B_f.
  Definition retained_y : R := 1 - kappa * (B_g * B_g).
  Definition dissimilar_error : part -> R := by_part
    (sqrt kappa * (zeta_f + B_f * (l_xy c * rho + C_f) + product_deviation) / sqrt retained_x)
    (sqrt kappa * zeta_g)
    (sqrt kappa * (s_f + product_deviation)).

  Definition dissimilar_bound (eta away : part -> R) (rounds : R) : R :=
    relative_bound c eta away rounds dissimilar_error retained_x retained_y.
End Clients.
