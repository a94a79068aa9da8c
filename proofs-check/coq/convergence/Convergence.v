(** The iteration of BR-FedBi converges, up to the errors of the directions that it is
    given, wherever these come from. *)

From Byzopt Require Export Signals Norms.

Lemma gains_nonneg c : valid c -> 0 <= k_y c /\ 0 <= k_z c.
Proof.
  intros (? & ? & ? & ? & _). assert (0 <= k_z c) by (apply over_nonneg; lra).
  split; [apply over_nonneg; at_reals; nra|easy].
Qed.

Lemma weighted_le_parts c s t : valid c -> (forall p, s p <= t p) -> weighted c s <= weighted c t.
Proof.
  intros [? ?]%gains_nonneg Hle. pose proof (Hle OfX). pose proof (Hle OfY). pose proof (Hle OfZ).
  unfold weighted. at_reals. nra.
Qed.

Lemma step_share mu L eta : 0 < mu <= L -> 0 < eta <= 2 / (mu + L) ->
  0 < eta * mu <= 1 /\ eta * (mu + L) <= 2.
Proof.
  intros Hmu [Peta Heta]. apply (Rmult_le_compat_r (mu + L)) in Heta; [|lra].
  replace (_ / _ * _) with 2 in Heta by (field; lra). nra.
Qed.

(** One step of y or of z. [target] is its solution, [exact] its exact direction and [given] the
    one that it takes. *)
Lemma step_contracts d mu L eta extra (v target exact given : vector) :
  0 < mu <= L -> 0 < eta <= 2 / (mu + L) ->
  dist d exact (fun j => (L + mu) / 2 * (v j - target j))
    <= (L - mu) / 2 * dist d v target + extra ->
  dist d (fun j => v j - eta * given j) target
  <= (1 - eta * mu) * dist d v target + eta * (extra + dist d given exact).
Proof.
  intros Hmu Heta H. set (ideal j := (L + mu) / 2 * (v j - target j)) in *.
  destruct (step_share _ _ _ Hmu Heta) as [_ Short].
  eapply Rle_trans; [apply (dist_split d (1 - eta * (L + mu) / 2) eta _ _ v target ideal given);
                     intros; unfold ideal; lra|].
  pose proof (triangle d given exact ideal). rewrite (dist_sym d ideal). nra.
Qed.

(** The exact direction of y or of z is about as long as the way to its solution. *)
Lemma direction_length d mu L extra (v target exact : vector) : 0 < mu <= L ->
  dist d exact (fun j => (L + mu) / 2 * (v j - target j))
    <= (L - mu) / 2 * dist d v target + extra ->
  mu * dist d v target - extra <= len d exact <= L * dist d v target + extra.
Proof.
  intros Hmu H. set (ideal j := (L + mu) / 2 * (v j - target j)) in *.
  assert (len d ideal = (L + mu) / 2 * dist d v target)
    by (apply dist_scaled; intros; unfold ideal, origin; lra).
  pose proof (len_by_dist d exact ideal). pose proof (len_by_dist d ideal exact) as Back.
  rewrite dist_sym in Back. lra.
Qed.

Section Iteration.
  Variables (P : problem) (c : constants R) (eta away : part -> R).
  Context {D : Type} (E : (D -> R) -> R) (K : nat).
  Variables (u : list D -> point) (given : round D -> point).

  (** The points u come from steps along the [given] directions. *)
  Definition follows : Prop :=
    forall r, u (next r) = step (dim P) (ball P) eta (u (past r)) (given r).

  (** Root mean squares over the rounds: of the errors of the directions, of the directions
      themselves, and of the distances of y and z from their solutions. *)
  Local Notation M := (over_rounds E K).
  Definition miss (p : part) : R :=
    rms M (fun r => dist (dim P p) (given r p) (direction P (u (past r)) p)).
  Definition speed (p : part) : R := rms M (fun r => len (dim P p) (given r p)).
  Definition mean_off_y : R := rms M (fun r => off_y P (u (past r))).
  Definition mean_off_z : R := rms M (fun r => off_z P (u (past r))).

  Hypotheses (HP : regular P c) (Hsteps : short_steps c eta) (Hstart : starts_within P (u []) away).
  Hypotheses (HE : is_expectation E) (HK : (0 < K)%nat) (Hfollows : follows).
  Let HM := over_rounds_expectation E HE K HK.

  Lemma stays_in_ball draws : in_ball P (u draws OfZ).
  Proof.
    destruct Hstart as [H _]. destruct draws as [|a before]; [easy|].
    rewrite (Hfollows (before, a) : u (a :: before) = _), step_parts.
    now apply (project_in_ball P _ (u [] OfZ)).
  Qed.

  Lemma x_moves r :
    dist (dim_x P) (u (past r) OfX) (u (next r) OfX) = eta OfX * len (dim_x P) (given r OfX).
  Proof.
    destruct Hsteps. rewrite Hfollows, step_parts.
    apply dist_scaled; intros; cbn; unfold origin; lra.
  Qed.

  Lemma y_tracks : mean_off_y
    <= start_error c eta away (INR K) OfY + miss OfY / mu c
      + l_y c * eta OfX / (eta OfY * mu c) * speed OfX.
  Proof.
    destruct (constants_valid _ _ HP) as (Hmu & _ & _ & _ & Hl & _), Hsteps as (Px & Py & _).
    destruct (step_share _ _ _ Hmu Py) as [Hq _].
    set (k := l_y c * eta OfX / _). assert (Pk : 0 <= k) by (apply over_nonneg; nra).
    assert (Pm : 0 <= / mu c) by now apply Rlt_le, Rinv_0_lt_compat.
    eapply Rle_trans; [apply (filtered E HE K HK _ (fun draws => off_y P (u draws))
      (fun r => / mu c * dist (dim_y P) (given r OfY) (direction P (u (past r)) OfY)
                + k * len (dim_x P) (given r OfX)) (away OfY) Hq)|].
    - intros. apply dist_nonneg.
    - apply Hstart.
    - intros r. pose proof (direction_y _ _ HP _ (stays_in_ball (past r))) as Near.
      rewrite <- Rplus_0_r in Near.
      apply (step_contracts _ _ _ _ _ _ _ _ (given r OfY) Hmu Py) in Near.
      pose proof (solved_y_lipschitz _ _ HP (u (past r) OfX) (u (next r) OfX)) as Moves.
      rewrite x_moves in Moves. eapply Rle_trans;
        [apply (triangle _ _ (solved_y P (u (past r) OfX)))|].
      pattern (u (next r)) at 1. rewrite Hfollows, step_parts. cbn [by_part].
      eapply Rle_trans; [apply (Rplus_le_compat _ _ _ _ Near Moves)|]. right. unfold k, off_y.
      field. lra.
    - rewrite Rplus_assoc. apply Rplus_le_compat_l. eapply Rle_trans; [apply (rms_plus _ HM)|].
      rewrite !(rms_scale _ HM) by easy. unfold miss, speed. cbn [dim by_part]. lra.
  Qed.

  Lemma z_tracks : mean_off_z
    <= start_error c eta away (INR K) OfZ + (m_z c * mean_off_y + miss OfZ) / mu c
       + l_z c * eta OfX / (eta OfZ * mu c) * speed OfX.
  Proof.
    destruct (constants_valid _ _ HP) as (Hmu & _ & _ & Hm & _ & Hl & _), Hsteps as (Px & _ & Pz).
    destruct (step_share _ _ _ Hmu Pz) as [Hq _].
    set (k := l_z c * eta OfX / _). assert (Pk : 0 <= k) by (apply over_nonneg; nra).
    assert (Pm : 0 <= / mu c) by now apply Rlt_le, Rinv_0_lt_compat.
    assert (Py : 0 <= m_z c / mu c) by (apply over_nonneg; lra).
    eapply Rle_trans; [apply (filtered E HE K HK _ (fun draws => off_z P (u draws))
      (fun r => m_z c / mu c * off_y P (u (past r))
                + / mu c * dist (dim_y P) (given r OfZ) (direction P (u (past r)) OfZ)
                + k * len (dim_x P) (given r OfX)) (away OfZ) Hq)|].
    - intros. apply dist_nonneg.
    - apply Hstart.
    - intros r. pose proof (direction_z _ _ HP _ (stays_in_ball (past r))) as Near.
      apply (step_contracts _ _ _ _ _ _ _ _ (given r OfZ) Hmu Pz) in Near.
      pose proof (solved_z_lipschitz _ _ HP (u (past r) OfX) (u (next r) OfX)) as Moves.
      rewrite x_moves in Moves. eapply Rle_trans;
        [apply (triangle _ _ (solved_z P (u (past r) OfX)))|].
      pattern (u (next r)) at 1. rewrite Hfollows, step_parts. cbn [by_part].
      apply (Rle_trans _ _ _ (project_nearer P _ _ (solved_z_in_ball _ _ HP _))) in Near.
      eapply Rle_trans; [apply (Rplus_le_compat _ _ _ _ Near Moves)|]. right. unfold k, off_z.
      field. lra.
    - rewrite Rplus_assoc. apply Rplus_le_compat_l. eapply Rle_trans; [apply (rms_plus _ HM)|].
      eapply Rle_trans; [apply Rplus_le_compat_r, (rms_plus _ HM)|].
      rewrite !(rms_scale _ HM) by easy. unfold miss, speed, mean_off_y. cbn [dim by_part]. lra.
  Qed.

  Definition mean_bias : R :=
    rms M (fun r => dist (dim_x P) (given r OfX) (gradient P (u (past r) OfX))).

  Lemma bias_by_distances : mean_bias <= miss OfX + m_x c * mean_off_y + l_xy c * mean_off_z.
  Proof.
    destruct (constants_valid _ _ HP) as (_ & ? & ? & _). rewrite <- (Rmult_1_l (miss OfX)).
    apply (rms_below_3 _ HM); try lra. intros r. split; [apply dist_nonneg|].
    pose proof (direction_x _ _ HP _ (stays_in_ball (past r))).
    pose proof (triangle (dim_x P) (given r OfX) (direction P (u (past r)) OfX)
                  (gradient P (u (past r) OfX))). cbn [dim by_part]. lra.
  Qed.

  Lemma bias_by_errors : mean_bias <= bias c eta away (INR K) miss + drift c eta * speed OfX.
  Proof.
    destruct (constants_valid _ _ HP) as (Hmu & Hxy & _), Hsteps as (_ & ? & ?).
    destruct (gains_nonneg c (constants_valid _ _ HP)) as [Hy _].
    pose proof (Rmult_le_compat_l _ _ _ Hxy z_tracks) as Bz.
    pose proof y_tracks as By. apply (Rmult_le_compat_l (mu c * k_y c)) in By; [|nra].
    apply (Rle_trans _ _ _ bias_by_distances), Rminus_le.
    apply Rle_minus in By, Bz. eapply Rle_trans;
      [|rewrite <- (Rplus_0_r 0); apply (Rplus_le_compat _ _ _ _ By Bz)].
    right. unfold bias, drift, weighted, k_y, k_z. at_reals. field. lra.
  Qed.

  (** H1, summed over the rounds. *)
  Lemma descent :
    2 * M (fun r => inner (dim_x P) (gradient P (u (past r) OfX)) origin (given r OfX) origin)
    <= 2 * away OfX / (eta OfX * INR K) + l_phi c * eta OfX * (speed OfX * speed OfX).
  Proof.
    destruct Hsteps as [Px _], Hstart as (_ & Gap & _). pose proof (lt_0_INR K HK).
    pose proof (telescope E HE K HK (fun draws => phi P (u draws OfX)) _ (fun _ => Gap _)) as Fall.
    apply (Rmult_le_compat_l (2 / eta OfX)) in Fall; [|apply over_nonneg; lra].
    replace (2 * away OfX / _) with (2 / eta OfX * (away OfX / INR K)) by (field; lra).
    eapply Rle_trans; [|apply Rplus_le_compat_r, Fall]. unfold speed.
    rewrite (rms_squared _ HM), <- (expect_scale _ HM 2). apply (expect_below _ HM). intros r.
    pose proof (smooth_phi _ _ HP (u (past r) OfX) (u (next r) OfX)) as Smooth.
    rewrite dist2_sym, <- dist_squared, x_moves in Smooth.
    replace (inner _ _ _ (u (next r) OfX) _)
      with (- eta OfX * inner (dim_x P) (gradient P (u (past r) OfX)) origin (given r OfX) origin)
      in Smooth.
    2: { unfold inner. rewrite <- sum_scale, Hfollows, step_parts. apply sum_ext. intros.
         unfold origin. cbn. ring. }
    apply (Rmult_le_reg_l (eta OfX / 2)); [lra|]. cbn [dim by_part].
    rewrite Rmult_plus_distr_l, <- (Rmult_assoc _ (2 / eta OfX)).
    replace (eta OfX / 2 * (2 / eta OfX)) with 1 by (field; lra). lra.
  Qed.

  Lemma converges_by_bias F gamma : mean_bias <= F + gamma * speed OfX -> 0 < room c eta gamma ->
    mean_error P E K u <= bound_from c eta away (INR K) F gamma.
  Proof.
    intros Bias Room. unfold bound_from, room in *. in_reals. pose proof descent as Descent.
    rewrite <- (expect_scale _ HM) in Descent.
    rewrite (expect_ext M _ (fun r => stationarity P (u (past r))
      + len (dim_x P) (given r OfX) * len (dim_x P) (given r OfX)
      + -1 * (dist (dim_x P) (given r OfX) (gradient P (u (past r) OfX))
              * dist (dim_x P) (given r OfX) (gradient P (u (past r) OfX))))) in Descent.
    2: { intros r. rewrite len_squared, dist_squared. unfold stationarity, inner, dist2, origin.
         rewrite <- !sum_scale, <- !sum_plus. apply sum_ext. intros. ring. }
    rewrite !(expect_plus _ HM), (expect_scale _ HM), <- !(rms_squared _ HM) in Descent.
    fold mean_bias (mean_error P E K u) in Descent. change (rms _ _) with (speed OfX) in Descent.
    pose proof (rms_nonneg _ _ : 0 <= mean_bias) as Pb.
    pose proof (Rmult_le_compat _ _ _ _ Pb Pb Bias Bias). set (t := 1 - l_phi c * eta OfX) in *.
    enough ((F + gamma * speed OfX) ^ 2 - t * speed OfX ^ 2 <= F * F * t / (t - gamma * gamma))
      by (unfold t in *; lra).
    apply le_over; [easy|]. pose proof (pow2_ge_0 (F * gamma - (t - gamma * gamma) * speed OfX)).
    lra.
  Qed.

  Lemma bias_le error : (forall p, miss p <= error p) ->
    bias c eta away (INR K) miss <= bias c eta away (INR K) error.
  Proof. intros H. apply Rplus_le_compat_r, weighted_le_parts; [apply HP|easy]. Qed.

  Theorem converges_with_errors error : (forall p, miss p <= error p) ->
    0 < room c eta (drift c eta) -> mean_error P E K u <= plain_bound c eta away (INR K) error.
  Proof.
    intros H%bias_le. apply converges_by_bias. pose proof bias_by_errors. lra.
  Qed.
End Iteration.

(** At any point, the three exact directions bound the hypergradient. *)
Lemma gradient_by_directions P c u : regular P c -> in_ball P (u OfZ) ->
  len (dim_x P) (gradient P (u OfX)) <= weighted c (fun p => len (dim P p) (direction P u p)).
Proof.
  intros HP Hu. destruct (constants_valid _ _ HP) as (Hmu & _).
  destruct (gains_nonneg c (constants_valid _ _ HP)) as [Hy Hz].
  destruct (direction_length _ _ _ _ _ _ _ Hmu (direction_z _ _ HP u Hu)) as [Bz _].
  destruct (direction_length (dim_y P) _ _ 0 (u OfY) (solved_y P (u OfX)) (direction P u OfY) Hmu)
    as [By _]; [rewrite Rplus_0_r; now apply direction_y|].
  apply (Rmult_le_compat_l _ _ _ Hy) in By. apply (Rmult_le_compat_l _ _ _ Hz) in Bz.
  fold (off_y P u) (off_z P u) in By, Bz. pose proof (direction_x _ _ HP u Hu) as Bx.
  rewrite dist_sym in Bx. pose proof (len_by_dist (dim_x P) (gradient P (u OfX))
    (direction P u OfX)).
  replace (m_x c) with (k_y c * mu c - k_z c * m_z c) in Bx by (unfold k_y; at_reals; field; lra).
  replace (l_xy c) with (k_z c * mu c) in Bx by (unfold k_z; at_reals; field; lra).
  unfold weighted. at_reals. cbn [dim by_part]. lra.
Qed.
