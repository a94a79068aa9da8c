(** The paper's problem (2) and its assumptions, for scalar x and y. Oracles are exact, so
    Assumption 3 holds with σ = 0. *)

From Byzopt Require Export Instances Geometry.

Definition has_slope (t slope : R -> R) : Prop := forall x, derivable_pt_lim t x (slope x).
Definition has_partials (t t_x t_y : R -> R -> R) : Prop :=
  (forall y, has_slope (fun x => t x y) (fun x => t_x x y)) /\ (forall x, has_slope (t x) (t_y x)).

(** What a client calls the derivatives of its losses are their derivatives. *)
Definition truthful (c : client R) : Prop :=
  has_partials (upper c) (upper_x c) (upper_y c) /\
  has_partials (lower c) (lower_x c) (lower_y c) /\
  has_partials (lower_y c) (lower_xy c) (lower_yy c).

Definition lipschitz (t : R -> R -> R) : Prop :=
  exists L, forall x y x' y', Rabs (t x y - t x' y') <= L * (Rabs (x - x') + Rabs (y - y')).

Definition assumption_1 (c : client R) : Prop :=
  (exists C, forall x y y', Rabs (upper c x y - upper c x y') <= C * Rabs (y - y')) /\
  Forall lipschitz [upper_x c; upper_y c; lower_x c; lower_y c; lower_xy c; lower_yy c].

Definition assumption_2 (c : client R) : Prop :=
  exists mu, 0 < mu /\ forall x y y',
    lower c x y + lower_y c x y * (y' - y) + mu / 2 * ((y' - y) * (y' - y)) <= lower c x y'.

Section Problem.
  Variable clients : nat -> client R.
  Variable S : list nat.

  (** y*(x) is the one minimiser of the honest clients' lower loss. *)
  Definition lower_solution (best : R -> R) : Prop := forall x y, y <> best x ->
    average S (fun i => lower (clients i) x (best x)) < average S (fun i => lower (clients i) x y).

  (** [slope] is ∇Φ. *)
  Definition is_hypergradient (slope : R -> R) : Prop := exists best, lower_solution best /\
    has_slope (fun x => average S (fun i => upper (clients i) x (best x))) slope.

  (** Client i holds the vector with the entries [map (fun t => t i) entries]. *)
  Definition dissimilar (zeta B : R) (entries : list (nat -> R)) : Prop :=
    let d := length entries in
    let x i j := nth j entries (fun _ => 0) i in
    variance d S x <= zeta * zeta + B * B * dist2 d (mean S x) (fun _ => 0).

  (** Assumption 4 is the case B_f = B_g = 0. *)
  Definition assumption_8 (zeta_f B_f zeta_g B_g : R) : Prop :=
    (exists best slopes, lower_solution best /\
       (forall i, has_slope (fun x => upper (clients i) x (best x)) (slopes i)) /\
       forall x, dissimilar zeta_f B_f [fun i => slopes i x]) /\
    forall x y,
      dissimilar zeta_f B_f [fun i => upper_x (clients i) x y; fun i => upper_y (clients i) x y] /\
      dissimilar zeta_g B_g [fun i => lower_y (clients i) x y] /\
      dissimilar zeta_g B_g [fun i => lower_xy (clients i) x y] /\
      dissimilar zeta_g B_g [fun i => lower_yy (clients i) x y].

  Definition admissible (zeta_f B_f zeta_g B_g : R) : Prop :=
    (forall i, truthful (clients i) /\ assumption_1 (clients i) /\ assumption_2 (clients i)) /\
    assumption_8 zeta_f B_f zeta_g B_g.
End Problem.

(** An algorithm may see the losses of all the clients in full, but not who is honest. Attackers
    need do no more than hold losses of their own. The problem may have any constants in
    Assumptions 1 and 2. *)
Definition forced (n f : nat) (zeta_f B_f zeta_g B_g error : R) : Prop :=
  forall algorithm : (nat -> client R) -> R, exists clients S slope,
    honest n f S /\ admissible clients S zeta_f B_f zeta_g B_g /\ is_hypergradient clients S slope
      /\
    error <= slope (algorithm clients) * slope (algorithm clients).
