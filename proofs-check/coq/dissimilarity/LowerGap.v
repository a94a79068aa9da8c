(** The gap W(x, y) = g(x, y) - min g(x, ·) of the lower loss, and how one round changes it. Under
    errors that grow with the gradient the distance from y* need not shrink, but this gap does. *)

From Byzopt Require Export Dissimilarity Convergence.

Lemma dist2_expanded d k u v : dist2 d u (fun j => k * v j)
  = dist2 d u origin - 2 * k * inner d v origin u origin + k * k * dist2 d v origin.
Proof.
  unfold dist2, inner, origin. rewrite <- !sum_scale, <- sum_minus, <- sum_plus. apply sum_ext.
  intros. ring.
Qed.

Lemma dist2_by_inner d u v :
  dist2 d u v = dist2 d u origin - 2 * inner d v origin u origin + dist2 d v origin.
Proof.
  transitivity (dist2 d u (fun j => 1 * v j)); [apply sum_ext; intros|rewrite dist2_expanded]; lra.
Qed.

(** This stands in for the mean value theorem. Going by way of the midpoint halves C. *)
Lemma quadratic_term_vanishes d (h : vector -> R) a C :
  (forall v w, h v - h w <= a * dist d v w + C * dist2 d v w) ->
  forall v w, h v - h w <= a * dist d v w.
Proof.
  intros H. assert (Halved : forall k v w, 2 ^ k * (h v - h w - a * dist d v w) <= C * dist2 d v w).
  { induction k as [|k IH]; intros v w; [specialize (H v w); lra|]. set (m j := (v j + w j) / 2).
    pose proof (IH v m) as First. pose proof (IH m w) as Second. rewrite <- dist_squared in *.
    rewrite (dist_scaled d (/ 2) v m v w) in First by (intros; unfold m; lra).
    rewrite (dist_scaled d (/ 2) m w v w) in Second by (intros; unfold m; lra). simpl. lra. }
  intros v w. apply Rnot_lt_le. intros Excess. set (excess := h v - h w - a * dist d v w).
  assert (Two : Rabs 2 > 1) by (rewrite Rabs_pos_eq; lra).
  destruct (Pow_x_infinity 2 Two (C * dist2 d v w / excess + 1)) as [k Large].
  specialize (Large k (le_n k)). rewrite Rabs_pos_eq in Large by (apply pow_le; lra).
  enough (2 ^ k <= C * dist2 d v w / excess) by lra. apply le_over, Halved. unfold excess. lra.
Qed.

Section Gap.
  Variables (P : problem) (c : constants R).
  Variables (g : vector -> vector -> R) (slope : vector -> vector -> vector).
  Hypotheses (HP : regular P c) (Hg : lower_loss P c g slope).
  Local Notation d := (dim_y P).

  Definition lower_gap (x y : vector) : R := g x y - g x (solved_y P x).

  Lemma slope_length x y :
    mu c * dist d y (solved_y P x) <= len d (slope x y) <= l_yy c * dist d y (solved_y P x).
  Proof.
    destruct (constants_valid _ _ HP) as [Hmu _].
    pose proof (direction_y _ _ HP (by_part x y (solved_z P x)) (solved_z_in_ball _ _ HP x)) as H.
    rewrite (direction_is_slope _ _ _ _ Hg), <- Rplus_0_r in H.
    apply (direction_length _ _ _ _ _ _ _ Hmu) in H. cbn [by_part] in H. lra.
  Qed.

  Lemma slope_at_solution x : len d (slope x (solved_y P x)) = 0.
  Proof. pose proof (slope_length x (solved_y P x)) as H. rewrite dist_self in H. lra. Qed.

  Lemma gap_by_distance x y : 0 <= lower_gap x y <= l_yy c / 2 * dist2 d y (solved_y P x).
  Proof.
    destruct (constants_valid _ _ HP) as [Hmu _].
    pose proof (above_tangent _ _ _ _ Hg x (solved_y P x) y).
    pose proof (inner_bounds d (slope x (solved_y P x)) origin y (solved_y P x)) as Flat.
    rewrite (slope_at_solution x : dist _ _ _ = 0) in Flat.
    pose proof (dist2_nonneg d y (solved_y P x)). unfold lower_gap. nra.
  Qed.

  Lemma gap_by_slope x y : 2 * mu c * lower_gap x y <= len d (slope x y) * len d (slope x y).
  Proof.
    destruct (constants_valid _ _ HP) as [Hmu _].
    destruct (above_tangent _ _ _ _ Hg x y (solved_y P x)) as [H _]. rewrite <- dist_squared in H.
    destruct (inner_bounds d (slope x y) origin (solved_y P x) y) as [Steep _].
    fold (len d (slope x y)) in Steep. set (a := dist d _ y) in *. set (N := len d _) in *.
    assert (lower_gap x y <= N * a - mu c / 2 * (a * a)) by (unfold lower_gap; lra).
    pose proof (pow2_ge_0 (N - mu c * a)). nra.
  Qed.

  (** A move of x, with m = L_xy‖x' - x‖. *)
  Lemma gap_after_x_moves x x' y : let m := l_xy c * dist (dim_x P) x x' in
    lower_gap x' y <= lower_gap x y + m * dist d y (solved_y P x) + m * m / (2 * mu c).
  Proof.
    intros m. destruct (constants_valid _ _ HP) as [Hmu _]. set (best := solved_y P x).
    assert (Change : (g x' y - g x y) - (g x' best - g x best) <= m * dist d y best).
    { apply (quadratic_term_vanishes d (fun y => g x' y - g x y) m ((l_yy c - mu c) / 2)).
      intros v w. pose proof (above_tangent _ _ _ _ Hg x w v).
      pose proof (above_tangent _ _ _ _ Hg x' w v).
      destruct (inner_bounds d (slope x' w) (slope x w) v w) as [_ Inner].
      pose proof (Rmult_le_compat_r _ _ _ (dist_nonneg d v w) (slope_lipschitz _ _ _ _ Hg x x' w)).
      replace (inner _ _ _ _ _)
        with (inner d (slope x' w) origin v w - inner d (slope x w) origin v w) in Inner
        by (unfold inner; rewrite <- sum_minus; apply sum_ext; intros; lra).
      unfold m. lra. }
    enough (lower_gap x' best <= m * m / (2 * mu c)) by (unfold lower_gap, best in *; lra).
    pose proof (gap_by_slope x' best). pose proof (len_nonneg d (slope x' best)).
    assert (len d (slope x' best) <= m).
    { pose proof (len_by_dist d (slope x' best) (slope x best)).
      pose proof (slope_lipschitz _ _ _ _ Hg x x' best). pose proof (slope_at_solution x).
      unfold m, best in *. lra. }
    apply le_over; nra.
  Qed.

  (** One round, in which y steps along [given] and x moves by η·t/k_z. *)
  Lemma gap_falls eta error R_y t x x' y given :
    let N := len d (slope x y) in
    0 < eta -> l_yy c * eta <= 1 / 2 -> 0 <= t -> l_xy c * dist (dim_x P) x x' = mu c * eta * t ->
    dist2 d given (slope x y) <= error * error + (1 - R_y) * dist2 d (slope x y) origin ->
    R_y * (N * N) <= 2 / eta * (lower_gap x y - lower_gap x' (fun j => y j - eta * given j))
                     + error * error + 2 * (N * t) + t * t.
  Proof.
    intros N Peta Short Pt Moves Error. destruct (constants_valid _ _ HP) as [Hmu _].
    set (y' j := y j - eta * given j). set (s := len d given).
    rewrite dist2_by_inner, <- !len_squared in Error. fold N s in Error.
    assert (Step : dist d y' y = eta * s).
    { rewrite dist_sym. apply dist_scaled; intros; unfold y', origin; lra. }
    assert (Descends : lower_gap x y'
                       <= lower_gap x y - eta / 2 * (R_y * (N * N) + s * s / 2 - error * error)).
    { destruct (above_tangent _ _ _ _ Hg x y y') as [_ H]. rewrite <- dist_squared, Step in H.
      replace (inner _ _ _ _ _) with (- eta * inner d (slope x y) origin given origin) in H
        by (unfold inner, y', origin; rewrite <- sum_scale; apply sum_ext; intros; lra).
      apply (Rmult_le_compat_l eta) in Error; [|lra].
      apply (Rmult_le_compat_l (eta * (s * s))) in Short; [|nra]. unfold lower_gap. lra. }
    assert (Near : mu c * dist d y' (solved_y P x) <= N + mu c * eta * s).
    { pose proof (triangle d y' y (solved_y P x)). destruct (slope_length x y). unfold N. nra. }
    pose proof (gap_after_x_moves x x' y') as Rises. cbv zeta in Rises. rewrite Moves in Rises.
    replace (_ / (2 * mu c)) with (eta / 2 * (mu c * eta * (t * t))) in Rises by (field; lra).
    apply (Rmult_le_compat_l (eta * t)) in Near; [|nra].
    assert (Young : 2 * (mu c * eta) * t * s + mu c * eta * (t * t) <= s * s / 2 + t * t).
    { assert (Hq : 0 <= mu c * eta <= 1 / 2) by nra. revert Hq. generalize (mu c * eta). clear.
      intros q Hq. pose proof (pow2_ge_0 (s - 2 * q * t)).
      assert (0 <= (1 - q - 2 * q * q) * (t * t)) by (apply Rmult_le_pos; nra). lra. }
    apply (Rmult_le_compat_l eta) in Young; [|lra]. apply (Rmult_le_reg_l eta); [easy|].
    rewrite !Rmult_plus_distr_l, <- (Rmult_assoc _ (2 / eta)).
    replace (eta * (2 / eta)) with 2 by (field; lra). lra.
  Qed.
End Gap.
