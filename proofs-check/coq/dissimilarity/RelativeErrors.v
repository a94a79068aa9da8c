(** The iteration of BR-FedBi converges even if the errors of its directions for x and y
    grow with the exact directions, as long as they grow more slowly. *)

From Byzopt Require Export LowerGap.

(** A direction that is off by a share α of [exact] still points along G, up to the distance from
    [exact] to G. Here r² is R. *)
Lemma points_along d r alpha error given exact G :
  0 < r -> 0 <= alpha -> alpha * alpha = 1 - r * r -> 0 <= error ->
  dist2 d given exact <= error * error + (1 - r * r) * dist2 d exact origin ->
  let b := dist d exact G in let s := len d given in
  r * r * dist2 d G origin + s * s
  <= 2 * inner d G origin given origin + (error + r * b) * (error + r * b) + 2 * alpha * (b * s).
Proof.
  intros Pr Pa Ha Pe H b s. assert (PR : 0 < r * r) by nra.
  assert (Ps : 0 <= s) by apply len_nonneg. assert (Pb : 0 <= r * r * b).
  { apply Rmult_le_pos, dist_nonneg. lra. }
  set (A := dist d given (fun j => r * r * exact j)).
  assert (Square : A * A <= r * r * (error * error) + (1 - r * r) * (s * s)).
  { unfold A, s. rewrite dist_squared, len_squared, dist2_expanded. rewrite dist2_by_inner in H.
    apply (Rmult_le_compat_l (r * r)) in H; lra. }
  assert (Root : A <= r * error + alpha * s).
  { assert (0 <= r * error) by nra. assert (0 <= alpha * s) by nra.
    pose proof (Rmult_le_pos (r * error) (alpha * s)). apply le_of_squares; [lra|].
    rewrite <- Ha in Square. lra. }
  pose proof (triangle d given (fun j => r * r * exact j) (fun j => r * r * G j)) as Far.
  rewrite (dist_scaled d (r * r) (fun j => r * r * exact j) _ exact G) in Far by (intros; lra).
  pose proof (Rmult_le_compat _ _ _ _ (dist_nonneg _ _ _) (dist_nonneg _ _ _) Far Far) as Far2.
  rewrite dist_squared, dist2_expanded, <- (len_squared d given) in Far2. fold A b s in Far2.
  apply (Rmult_le_compat_l _ _ _ Pb) in Root. apply (Rmult_le_reg_l (r * r)); [easy|]. lra.
Qed.

(** The quadratic inequality for N = ⟦D_y⟧. 5/2 is a bound on 1 + √2. *)
Lemma root_of_quadratic r N start t : 0 < r <= 1 -> 0 <= start -> 0 <= t ->
  r * r * (N * N) <= start * start + 2 * (N * t) + t * t -> N <= start / r + 5 / 2 * t / (r * r).
Proof.
  intros Hr Ps Pt H. assert (PR : 0 < r * r <= 1) by nra.
  replace (_ + _) with ((r * start + 5 / 2 * t) / (r * r)) by (field; lra).
  apply le_over; [easy|]. apply (Rmult_le_compat_l (r * r)) in H; [|lra].
  assert (Pu : 0 <= r * start) by nra. enough (N * (r * r) - t <= r * start + 3 / 2 * t) by lra.
  apply le_of_squares; [lra|]. pose proof (Rmult_le_pos _ _ Pu Pt). pose proof (pow2_ge_0 t).
  assert (r * r * (t * t) <= t * t) by nra. lra.
Qed.

(** The most that the errors can cost, over all speeds s of x. *)
Lemma worst_speed r alpha error b s F gamma t :
  0 < r <= 1 -> alpha * alpha = 1 - r * r -> 0 <= error -> 0 <= b -> 0 <= gamma < t -> t <= 1 ->
  error + b <= F + gamma * s ->
  (error + r * b) * (error + r * b) + 2 * alpha * (b * s) - (t + gamma) * (s * s)
  <= F * F / (t - gamma).
Proof.
  intros Hr Ha Pe Pb Hg Ht H.
  assert (Most : t * ((error + r * b) * (error + r * b) + 2 * alpha * (b * s) - t * (s * s))
                 <= (F + gamma * s) * (F + gamma * s)).
  { apply (Rle_trans _ ((error + b) * (error + b))); [|apply Rmult_le_compat; lra].
    pose proof (pow2_ge_0 (alpha * b - t * s)).
    pose proof (Rmult_le_compat_r _ _ _ (pow2_ge_0 (error + r * b)) Ht).
    pose proof (Rmult_le_compat_r _ _ _ (Rmult_le_pos _ _ Pe Pb) (proj2 Hr)).
    apply (f_equal (Rmult (b * b))) in Ha. lra. }
  apply le_over; [lra|]. apply (Rmult_le_reg_l t); [lra|].
  apply (Rmult_le_compat_l (t - gamma)) in Most; [|lra].
  pose proof (Rmult_le_pos _ _ (proj1 Hg) (pow2_ge_0 (F - (t - gamma) * s))). lra.
Qed.

Lemma root_of_share a : 0 < a <= 1 -> 0 < sqrt a <= 1 /\ sqrt a * sqrt a = a.
Proof.
  intros H. pose proof (sqrt_lt_R0 a). pose proof (sqrt_sqrt a). repeat split; try lra. nra.
Qed.

Section Iteration.
  Variables (P : problem) (c : constants R) (eta away error : part -> R) (R_x R_y : R).
  Variables (g : vector -> vector -> R) (slope : vector -> vector -> vector).
  Context {D : Type} (E : (D -> R) -> R) (K : nat).
  Variables (u : list D -> point) (given : round D -> point).
  Local Notation M := (over_rounds E K).
  Local Notation exact r p := (direction P (u (past r)) p).

  Hypotheses (HP : regular P c) (Hg : lower_loss P c g slope) (Hsteps : relative_steps c eta R_y).
  Hypotheses (Hstart : starts_within P (u []) away) (Hfollows : follows P eta u given).
  Hypotheses (HE : is_expectation E) (HK : (0 < K)%nat).
  Hypotheses (Rx : 0 < R_x <= 1) (Ry : 0 < R_y <= 1) (Perror : forall p, 0 <= error p).
  Hypothesis Herror : forall r p,
    dist2 (dim P p) (given r p) (exact r p)
    <= error p * error p + (1 - by_part R_x R_y 1 p) * dist2 (dim P p) (exact r p) origin.

  Let HM := over_rounds_expectation E HE K HK.
  Let S := speed P E K given OfX.

  Lemma y_tracks_by_gap : mu c * mean_off_y P E K u
    <= (error OfY + away OfY * sqrt (l_yy c / (eta OfY * INR K))) / sqrt R_y
       + 5 / 2 * (k_z c * eta OfX / eta OfY * S) / R_y.
  Proof.
    destruct Hsteps as (Short & Shorter & _), (constants_valid _ _ HP) as [Hmu _].
    pose proof Short as (Px & [Py _] & _). pose proof (lt_0_INR K HK) as PK.
    destruct (gains_nonneg c (constants_valid _ _ HP)) as [_ Pz], (root_of_share _ Ry) as [Hr Er].
    set (k := k_z c * eta OfX / eta OfY). assert (Pk : 0 <= k) by (apply over_nonneg; nra).
    set (N r := len (dim_y P) (slope (u (past r) OfX) (u (past r) OfY))).
    set (t r := k * len (dim_x P) (given r OfX)).
    set (W draws := lower_gap P g (u draws OfX) (u draws OfY)).
    assert (Pa : 0 <= off_y P (u []) <= away OfY) by (split; [apply dist_nonneg|apply Hstart]).
    apply (Rle_trans _ (rms M N)).
    { unfold mean_off_y. rewrite <- (rms_scale _ HM) by lra. apply (rms_le _ HM). intros r.
      split; [apply Rmult_le_pos, dist_nonneg; lra|apply (slope_length P c g slope HP Hg)]. }
    assert (Fall : M (fun r => W (past r) - W (next r)) <= l_yy c / 2 * away OfY ^ 2 / INR K).
    { apply (telescope E HE K HK). intros draws.
      destruct (gap_by_distance P c g slope HP Hg (u draws OfX) (u draws OfY)) as [? _].
      destruct (gap_by_distance P c g slope HP Hg (u [] OfX) (u [] OfY)) as [_ First].
      rewrite <- dist_squared in First. fold (off_y P (u [])) in First.
      assert (off_y P (u []) * off_y P (u []) <= away OfY ^ 2) by nra. unfold W. nra. }
    assert (Sum : M (fun r => R_y * (N r * N r))
                  <= M (fun r => 2 / eta OfY * (W (past r) - W (next r)) + error OfY * error OfY
                                 + 2 * (N r * t r) + t r * t r)).
    { apply (expect_le _ HM). intros r. unfold W.
      replace (u (next r) OfY) with (fun j => u (past r) OfY j - eta OfY * given r OfY j)
        by now rewrite Hfollows, step_parts.
      apply (gap_falls P c g slope HP Hg); try easy.
      - now apply Rmult_le_pos, len_nonneg.
      - rewrite (x_moves P c eta u given Short Hfollows). unfold t, k, k_z. at_reals. field. lra.
      - rewrite <- (direction_is_slope _ _ _ _ Hg). apply (Herror r OfY). }
    rewrite !(expect_plus _ HM), (expect_const _ HM), (expect_scale _ HM R_y),
      (expect_scale _ HM 2), (expect_scale _ HM (2 / _)), <- !(rms_squared _ HM) in Sum.
    replace (k * S) with (rms M t) by now apply (rms_scale _ HM).
    set (first := sqrt (l_yy c / _)). assert (0 <= first) by apply sqrt_pos.
    assert (Pf : 0 <= away OfY * first) by nra. pose proof (Perror OfY) as Pe.
    rewrite <- Er at 2. apply root_of_quadratic; [easy|lra|apply rms_nonneg|]. rewrite Er.
    apply (Rmult_le_compat_l (2 / eta OfY)) in Fall; [|apply over_nonneg; lra].
    replace (_ * (_ / INR K)) with (away OfY ^ 2 * (first * first)) in Fall
      by (unfold first; rewrite sqrt_sqrt by (apply over_nonneg; nra); field; lra).
    pose proof (expect_product _ HM N t). pose proof (Rmult_le_pos _ _ Pe Pf). lra.
  Qed.

  Let b (r : round D) : R := dist (dim_x P) (exact r OfX) (gradient P (u (past r) OfX)).

  Lemma relative_bias_bounds : error OfX + rms M b
    <= relative_bias c eta away (INR K) error R_y + relative_drift c eta R_y * S.
  Proof.
    destruct Hsteps as [Short _], (constants_valid _ _ HP) as (Hmu & Hxy & Hm & _).
    pose proof Short as (_ & [Py _] & [Pz _]).
    destruct (gains_nonneg c (constants_valid _ _ HP)) as [Ky Kz], (root_of_share _ Ry) as [Hr _].
    assert (Bx : rms M b <= m_x c * mean_off_y P E K u + l_xy c * mean_off_z P E K u).
    { apply (rms_below _ HM); try easy. intros r. split; [apply dist_nonneg|].
      eapply (direction_x _ _ HP), stays_in_ball; eassumption. }
    assert (Miss : miss P E K u given OfZ <= error OfZ).
    { apply (rms_at_most _ HM); [easy|]. rewrite <- (expect_const _ HM (error OfZ * error OfZ)).
      apply (expect_le _ HM). intros r. rewrite dist_squared. pose proof (Herror r OfZ) as H.
      cbn [by_part] in H. lra. }
    pose proof (z_tracks P c eta away E K u given HP Short Hstart HE HK Hfollows) as Bz.
    apply (Rmult_le_compat_l _ _ _ Hxy) in Bz. apply (Rmult_le_compat_l _ _ _ Kz) in Miss.
    pose proof (Rmult_le_compat_l _ _ _ Ky y_tracks_by_gap) as By.
    apply Rle_minus in Bx, By, Bz, Miss. apply Rminus_le.
    match type of Bx with ?x <= 0 => match type of By with ?y <= 0 =>
    match type of Bz with ?z <= 0 => match type of Miss with ?e <= 0 =>
      replace (_ - _) with (x + y + z + e); [lra|] end end end end.
    unfold relative_bias, relative_drift, S, k_y, k_z. at_reals. field. lra.
  Qed.

  Theorem converges_with_relative_errors :
    mean_error P E K u <= relative_bound c eta away (INR K) error R_x R_y.
  Proof.
    destruct Hsteps as (Short & _ & Room), (root_of_share _ Rx) as [Hr Er].
    destruct (constants_valid _ _ HP) as (_ & _ & _ & _ & _ & Lz & Lphi).
    destruct (gains_nonneg c (constants_valid _ _ HP)) as [Ky Kz].
    pose proof Short as (Px & [Py _] & [Pz _]). pose proof (Perror OfX) as Pe.
    pose proof (descent P c eta away E K u given HP Short Hstart HE HK Hfollows) as Descent.
    set (r := sqrt R_x) in *. set (alpha := sqrt (1 - R_x)).
    assert (Pa : 0 <= alpha) by apply sqrt_pos.
    assert (Ea : alpha * alpha = 1 - r * r) by (unfold alpha; rewrite sqrt_sqrt; lra).
    set (s k := len (dim_x P) (given k OfX)). set (off k := error OfX + r * b k).
    assert (Sum : M (fun k => r * r * stationarity P (u (past k)) + s k * s k)
      <= M (fun k => 2 * inner (dim_x P) (gradient P (u (past k) OfX)) origin (given k OfX) origin
                     + off k * off k + 2 * alpha * (b k * s k))).
    { apply (expect_le _ HM). intros k. apply points_along; try easy. rewrite Er.
      apply (Herror k OfX). }
    rewrite !(expect_plus _ HM), (expect_scale _ HM (r * r)), (expect_scale _ HM 2),
      (expect_scale _ HM (2 * alpha)), <- !(rms_squared _ HM), Er in Sum.
    assert (Off : rms M off <= error OfX + r * rms M b).
    { eapply Rle_trans; [apply (rms_plus _ HM)|]. rewrite (rms_const _ HM), (rms_scale _ HM); lra. }
    pose proof (Rmult_le_compat _ _ _ _ (rms_nonneg _ _) (rms_nonneg _ _) Off Off).
    pose proof (Rmult_le_compat_l _ _ _ Pa (expect_product _ HM b s)) as Product.
    set (gamma := relative_drift c eta R_y). assert (Pg : 0 <= gamma).
    { apply Rmult_le_pos, Rplus_le_le_0_compat; [lra|apply over_nonneg; nra..]. }
    pose proof (Rmult_le_pos _ _ Lphi (Rlt_le _ _ Px)). unfold relative_room in Room.
    fold gamma in Room.
    pose proof (worst_speed r alpha (error OfX) (rms M b) S _ gamma (1 - l_phi c * eta OfX - gamma)
      Hr Ea Pe (rms_nonneg _ _) ltac:(lra) ltac:(lra) relative_bias_bounds) as Worst.
    replace (_ - gamma - gamma) with (relative_room c eta R_y) in Worst
      by (unfold relative_room, gamma; lra).
    change (rms M s) with S in *. fold S in Descent. apply le_over; [easy|]. unfold mean_error. lra.
  Qed.
End Iteration.
