(** BR-FedBi converges on (ζ,B)-dissimilar clients if κB² < 1 on both levels. With [cwtm] that is
    every share of attackers below the breakdown point of LowerBound.v. *)

From Byzopt Require Export RelativeErrors Aggregation.
From Byzopt Require Import LowerBound Trimming.

Section Deviations.
  Variables (P : problem) (c : constants R) (rho C_f s_f Lambda zeta_f B_f zeta_g B_g : R).
  Variables (u : point) (f_x f_y g_xy g_yy : rows).
  Local Notation S := (members P).
  Hypotheses (HS : (0 < length S)%nat) (Zf : 0 <= zeta_f) (Bf : 0 <= B_f).
  Hypothesis H : dissimilar_at P c rho C_f s_f Lambda zeta_f B_f zeta_g B_g u f_x f_y g_xy g_yy.

  Lemma deviation_of_z :
    sd (dim_y P) S (fun i => message P i u OfZ) <= s_f + product_deviation rho Lambda zeta_g B_g.
  Proof.
    destruct H as [_ Parts _ _ _ _ Upper _ Hessian].
    eapply Rle_trans; [apply (sd_split _ _ 1 1 f_y g_yy); intros; rewrite ?Parts; easy || lra|].
    unfold sd in *. lra.
  Qed.

  Lemma deviation_of_x :
    sd (dim_x P) S (fun i => message P i u OfX)
    <= B_f * len (dim_x P) (direction P u OfX)
       + (zeta_f + B_f * (l_xy c * rho + C_f) + product_deviation rho Lambda zeta_g B_g).
  Proof.
    destruct H as [Parts _ Ly Cross Upper _ _ Hessian _]. rewrite <- !len_squared in Upper.
    pose proof (len_nonneg (dim_x P) (mean S f_x)) as Pa.
    pose proof (len_nonneg (dim_y P) (mean S f_y)) as Pb.
    assert (Lx : len (dim_x P) (mean S f_x) <= len (dim_x P) (direction P u OfX) + l_xy c * rho).
    { pose proof (len_by_dist (dim_x P) (mean S f_x) (direction P u OfX)) as Way.
      rewrite dist_sym, (dist_same _ _ _ (mean S g_xy) origin) in Way; [unfold len in *; lra|].
      intros j. unfold direction, origin.
      rewrite (mean_linear S 1 1 f_x g_xy) by (intros; rewrite Parts; lra). lra. }
    set (a := len _ (mean S f_x)) in *. set (b := len _ (mean S f_y)) in *.
    assert (sd (dim_x P) S f_x <= zeta_f + B_f * a + B_f * b).
    { apply (Rmult_le_pos _ _ Bf) in Pa, Pb. apply le_of_squares; [lra|]. unfold sd.
      rewrite sqrt_sqrt by apply variance_nonneg. pose proof (variance_nonneg (dim_y P) S f_y).
      pose proof (Rmult_le_pos _ _ Pa Pb). apply (Rmult_le_pos _ _ Zf) in Pa, Pb. lra. }
    eapply Rle_trans; [apply (sd_split _ _ 1 1 f_x g_xy); intros; rewrite ?Parts; easy || lra|].
    apply (Rmult_le_compat_l _ _ _ Bf) in Lx, Ly. unfold sd in *. lra.
  Qed.
End Deviations.

(** An error of α·v + Z, as ε² + αv². *)
Lemma split_square e alpha v Z : 0 <= alpha < 1 -> 0 <= e <= alpha * v + Z ->
  e * e <= Z / sqrt (1 - alpha) * (Z / sqrt (1 - alpha)) + alpha * (v * v).
Proof.
  intros Ha He. destruct (root_of_share (1 - alpha)) as [Hr Er]; [lra|].
  apply (Rle_trans _ ((alpha * v + Z) * (alpha * v + Z))); [apply Rmult_le_compat; lra|].
  set (r := sqrt _) in *. pose proof (Rmult_le_pos _ _ (proj1 Ha) (pow2_ge_0 (r * v - Z / r))).
  enough (Z / r * (Z / r) + alpha * (v * v) - (alpha * v + Z) * (alpha * v + Z)
          = alpha * (r * v - Z / r) ^ 2) by lra.
  replace alpha with (1 - r * r) by lra. field. lra.
Qed.

Lemma retained_shares kappa B_f B_g : 0 <= kappa -> 0 <= B_f ->
  kappa * (B_f * B_f) < 1 -> kappa * (B_g * B_g) < 1 ->
  0 < retained_x B_f kappa <= 1 /\ 0 < retained_y B_g kappa <= 1.
Proof.
  intros Hk Bf Hf Hg. unfold retained_x, retained_y. rewrite <- (sqrt_sqrt _ Hk) in Hf.
  pose proof (Rmult_le_pos _ _ (sqrt_pos kappa) Bf).
  pose proof (Rmult_le_pos _ _ Hk (pow2_ge_0 B_g)).
  repeat split; try lra. enough (sqrt kappa * B_f < 1) by lra. apply Rnot_le_lt. intros Large.
  pose proof (Rmult_le_compat _ _ _ _ Rle_0_1 Rle_0_1 Large Large). lra.
Qed.

(** The conditions on the steps can always be met. *)
Lemma relative_steps_exist c R_y : valid c -> exists eta, relative_steps c eta R_y.
Proof.
  intros (Hmu & _). set (lower := 1 / (2 * l_yy c)).
  assert (Short : 0 < lower <= 2 / (mu c + l_yy c)).
  { split; [apply Rdiv_lt_0_compat; lra|]. apply le_over; [lra|].
    replace (lower * _) with ((mu c + l_yy c) / (2 * l_yy c)) by (unfold lower; field; lra).
    apply over_le; lra. }
  set (cost := l_phi c + 2 * relative_drift c (by_part 1 lower lower) R_y).
  pose proof (Rabs_pos cost). pose proof (Rle_abs cost).
  set (upper := / (Rabs cost + 1)). assert (0 < upper) by (apply Rinv_0_lt_compat; lra).
  exists (by_part upper lower lower). split; [easy|].
  split; [right; cbn; unfold lower; field; lra|].
  replace (relative_room _ _ _) with (1 - cost * upper)
    by (unfold cost, relative_room, relative_drift; cbn [by_part]; lra).
  assert ((Rabs cost + 1) * upper = 1) by (unfold upper; field; lra). nra.
Qed.

Lemma cwtm_tolerates P n f : (2 * f < n)%nat -> honest n f (members P) ->
  tolerates P n f (cwtm_kappa n f) (fun _ => cwtm n f).
Proof.
  intros Hn HS. split; [lia|]. split; [easy|]. split; [apply over_nonneg; apply pos_INR|].
  intros d. now apply cwtm_robust.
Qed.

(** The condition of [dissimilar_converges], for the κ of [cwtm]. *)
Theorem cwtm_condition n f B : (2 * f < n)%nat ->
  cwtm_kappa n f * (B * B) < 1 <-> INR f / INR n < 1 / (2 + B * B).
Proof.
  intros Hn. rewrite <- (headroom_by_odds n f B Hn : _ <-> cwtm_kappa n f * _ < 1).
  pose proof (pow2_ge_0 B). unfold headroom.
  assert (Inverse : 1 / (2 + B * B) * (2 + B * B) = 1) by (field; lra).
  revert Inverse. generalize (1 / (2 + B * B)) (INR f / INR n). intros. split; nra.
Qed.

Section Dissimilar.
  Variables (P : problem) (c : constants R) (rho C_f s_f Lambda zeta_f B_f zeta_g B_g : R).
  Variables (g : vector -> vector -> R) (slope : vector -> vector -> vector).
  Hypotheses (HP : regular P c) (Hg : lower_loss P c g slope).
  Hypothesis Hclients : dissimilar_clients P c rho C_f s_f Lambda zeta_f B_f zeta_g B_g.
  Variables (start : point) (away : part -> R).
  Hypothesis Hstart : starts_within P start away.
  Local Notation replies := (latest (fun _ => message P)).
  Local Notation bound := (dissimilar_bound c rho C_f s_f Lambda zeta_f B_f zeta_g B_g).

  (** The honest clients send exact directions. The draws are the attackers' own. *)
  Theorem dissimilar_converges n f kappa rule eta {D} (E : (D -> R) -> R) attack K :
    tolerates P n f kappa rule -> kappa * (B_f * B_f) < 1 -> kappa * (B_g * B_g) < 1 ->
    relative_steps c eta (retained_y B_g kappa) -> is_expectation E -> (0 < K)%nat ->
    mean_error P E K (solver P eta replies attack rule start)
    <= bound kappa eta away (INR K).
  Proof.
    intros Hrule Hf Hg' Hsteps HE HK. destruct Hclients as (Ball & Zf & Bf & Zg & Points).
    destruct (some_members _ _ _ _ _ Hrule) as [HS _]. pose proof Hrule as (_ & _ & Hk & _).
    destruct (retained_shares _ _ _ Hk Bf Hf Hg') as [Rx Ry]. pose proof (sqrt_pos kappa) as Pk.
    assert (Signs : 0 <= C_f /\ 0 <= l_xy c * rho /\ 0 <= s_f /\
                    0 <= product_deviation rho Lambda zeta_g B_g).
    { destruct (Points start (proj1 Hstart)) as (? & ? & ? & ? & [_ _ Mean Cross _ _ Sd Hessian _]).
      repeat split; (eapply Rle_trans; [apply sqrt_pos|]);
        [apply Mean|apply Cross|apply Sd|apply Hessian]. }
    apply (converges_with_relative_errors P c eta away _ _ _ g slope E K _ _ HP Hg Hsteps Hstart
             (solver_follows P rule eta replies attack start) HE HK Rx Ry).
    { intros []; cbn [dissimilar_error by_part]; [apply over_nonneg, sqrt_pos|..];
        apply Rmult_le_pos; nra. }
    intros r p.
    pose proof (aggregated_near_mean P n f kappa rule eta replies attack start Hrule r p) as Near.
    set (u := solver P eta replies attack rule start (past r)).
    set (d := aggregated _ _ _ _ _ _ r p) in *.
    change (dist (dim P p) d (direction P u p)
            <= sqrt kappa * sd (dim P p) (members P) (fun i => message P i u p)) in Near.
    destruct (Points u) as (f_x & f_y & g_xy & g_yy & At); [apply solver_in_ball, Hstart|].
    pose proof (dist_nonneg (dim P p) d (direction P u p)) as Pd.
    change (direction P _ p) with (direction P u p).
    rewrite <- dist_squared. destruct p; cbn [dim dissimilar_error by_part] in *.
    - apply deviation_of_x, (Rmult_le_compat_l _ _ _ Pk) in At; [|easy..].
      rewrite <- len_squared. replace (1 - retained_x _ _) with (sqrt kappa * B_f)
        by (unfold retained_x; lra).
      apply split_square; unfold retained_x in Rx; lra.
    - apply (Rle_trans _ _ _ (Rmult_le_compat _ _ _ _ Pd Pd Near Near)).
      destruct At as [_ _ _ _ _ V]. apply (Rmult_le_compat_l _ _ _ Hk) in V. unfold retained_y, sd.
      set (v := variance _ _ _) in *. pose proof (sqrt_sqrt _ Hk) as Ek.
      rewrite <- (sqrt_sqrt v) in V by apply variance_nonneg.
      set (s := sqrt kappa) in *. rewrite <- Ek in V |- *. lra.
    - apply deviation_of_z, (Rmult_le_compat_l _ _ _ Pk), (Rle_trans _ _ _ Near) in At; [|easy].
      pose proof (Rmult_le_compat _ _ _ _ Pd Pd At At). lra.
  Qed.

  Theorem breakdown_point_attained n f : honest n f (members P) -> (2 * f < n)%nat ->
    INR f / INR n < Rmin (1 / (2 + B_f * B_f)) (1 / (2 + B_g * B_g)) ->
    exists eta, relative_steps c eta (retained_y B_g (cwtm_kappa n f)) /\
      forall attack K, (0 < K)%nat ->
        mean_error P surely K (solver P eta replies attack (fun _ => cwtm n f) start)
        <= bound (cwtm_kappa n f) eta away (INR K).
  Proof.
    intros HS Hn [Hf%cwtm_condition Hg'%cwtm_condition]%Rmin_Rgt_l; [|easy..].
    destruct (relative_steps_exist c (retained_y B_g (cwtm_kappa n f))) as [eta Hsteps];
      [apply HP|].
    exists eta. split; [easy|]. intros attack K HK.
    apply (dissimilar_converges n f); auto using surely_expectation, cwtm_tolerates.
  Qed.
End Dissimilar.
