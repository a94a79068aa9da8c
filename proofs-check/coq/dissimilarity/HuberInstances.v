(** The lower-bound instances in their Huber form meet the hypotheses of [dissimilar_converges], for
    any B_f and B_g below the breakdown point. *)

From Byzopt Require Export Breakdown Regularity.
From Byzopt Require Import Scenarios LowerBound.

Lemma clip_bounded r v : 0 <= r -> Rabs (clip (Some r) v) <= r.
Proof. intros H. apply Rabs_le. by_clip r v H; lra. Qed.

Lemma abs_times k v bound : 0 <= k -> Rabs v <= bound -> Rabs (k * v) <= k * bound.
Proof. intros. rewrite Rabs_mult, Rabs_pos_eq by easy. now apply Rmult_le_compat_l. Qed.

Lemma abs_of_same v w bound : v = w \/ v = - w -> Rabs w <= bound -> Rabs v <= bound.
Proof. now intros [->| ->]; rewrite ?Rabs_Ropp. Qed.

Section Huber.
  Variables (shape : form) (n f : nat) (scenario : bool) (zeta_f B_f zeta_g B_g : R).
  Hypotheses (Hf : (0 < f)%nat) (Hn : (2 * f < n)%nat).
  Hypotheses (Zf : 0 <= zeta_f) (Bf : 0 <= B_f) (Zg : 0 <= zeta_g).
  Hypotheses (Df : 0 < margin n f B_f) (Dg : 0 < margin n f B_g).

  Let radius : R := huber_radius n f zeta_f B_f zeta_g B_g.
  Let m : R := upper_scale shape.
  Let lambda : R := coupling shape.
  Let S := honest_in n f scenario.
  Let clients := instance shape n f zeta_f B_f zeta_g B_g (Some radius).
  Let best := best_y shape n f zeta_g B_g scenario.
  Let U : R := sign shape (outer scenario) * shift n f zeta_f B_f.
  Let V : R := sign shape (outer scenario) * shift n f zeta_g B_g.

  (** ρ is the largest |z*|. It also bounds the mean of ∇_y f, and B_f·ρ its deviation. *)
  Definition huber_rho : R := m * radius.
  Definition huber_problem : problem :=
    scalar_problem clients S (Some huber_rho) best (fun x => m * clip (Some radius) (x - best x))
      (hypergradient shape n f zeta_f B_f zeta_g B_g (Some radius) scenario).
  Local Notation c := (instance_constants shape).
  Local Notation P := huber_problem.

  Lemma shapes : lambda = 0 /\ m = 1 \/ lambda = -1 /\ m = / 2.
  Proof. apply shape_cases. Qed.

  Lemma radius_covers : 0 <= radius /\ - radius <= U <= radius.
  Proof.
    pose proof (shift_nonneg n f _ B_f Zf). pose proof (shift_nonneg n f _ B_g Zg).
    unfold U, radius, huber_radius, gap, sign, coupling.
    destruct scenario, shape; cbn [outer]; in_reals; lra.
  Qed.

  (** [gradients], for a quantity of the clients. *)
  Lemma honest_moments zeta B v (t : client R -> R) : 0 < margin n f B ->
    (forall g, t (client_of shape n f zeta_f B_f zeta_g B_g (Some radius) g)
               = curvature n f B g * v - zeta * tilt shape n f 1 B g) ->
    let mean := v - zeta * (sign shape (outer scenario) * shift n f 1 B) in
    average S (fun i => t (clients i)) = mean /\
    spread S (fun i => t (clients i)) <= zeta * zeta + B * B * (mean * mean).
  Proof.
    intros D H mean. destruct (gradients shape n f scenario Hf Hn zeta B v
      (fun g => t (client_of shape n f zeta_f B_f zeta_g B_g (Some radius) g)) D) as [M Spread].
    { intros g. rewrite H. unfold tilt, shift. at_reals. lra. }
    replace (v - _) with mean in M by (unfold mean, shift; at_reals; lra). now rewrite M in Spread.
  Qed.

  Local Ltac of_member := intros ?; unfold client_of, member, tilt, shift;
    cbn [upper upper_x upper_y lower lower_y lower_xy lower_yy]; fold m lambda; in_reals; lra.
  Local Ltac moments zeta B v t D :=
    destruct (honest_moments zeta B v t D) as [Mean Spread]; [of_member|]; cbv beta in Mean, Spread;
    rewrite ?Mean; unfold U, V, shift in *; at_reals; lra.

  Lemma upper_moments x y : let v := m * clip (Some radius) (x - y) in
    (average S (fun i => upper_x (clients i) x y) = v - U /\
     spread S (fun i => upper_x (clients i) x y) <= zeta_f * zeta_f + B_f * B_f * (v - U) ^ 2) /\
    (average S (fun i => upper_y (clients i) x y) = - v /\
     spread S (fun i => upper_y (clients i) x y) <= B_f * B_f * v ^ 2) /\
    average S (fun i => upper (clients i) x y) = m * huber (Some radius) (x - y) - U * x.
  Proof.
    cbv zeta. split; [|split].
    - moments zeta_f B_f (m * clip (Some radius) (x - y)) (fun k : client R => upper_x k x y) Df.
    - moments 0 B_f (- m * clip (Some radius) (x - y)) (fun k : client R => upper_y k x y) Df.
    - moments (zeta_f * x) B_f (m * huber (Some radius) (x - y))
        (fun k : client R => upper k x y) Df.
  Qed.

  Lemma lower_moments x y z : let v := y - lambda * x - V in
    (average S (fun i => lower_y (clients i) x y) = v /\
     spread S (fun i => lower_y (clients i) x y) <= zeta_g * zeta_g + B_g * B_g * (v * v)) /\
    (average S (fun i => lower_xy (clients i) x y * z) = - lambda * z /\
     spread S (fun i => lower_xy (clients i) x y * z) <= B_g * B_g * (lambda * z) ^ 2) /\
    (average S (fun i => lower_yy (clients i) x y * z) = z /\
     spread S (fun i => lower_yy (clients i) x y * z) <= B_g * B_g * z ^ 2) /\
    average S (fun i => lower (clients i) x y) = (y - lambda * x) ^ 2 / 2 - V * y.
  Proof.
    cbv zeta. split; [|split; [|split]].
    - moments zeta_g B_g (y - lambda * x) (fun k : client R => lower_y k x y) Dg.
    - moments 0 B_g (- lambda * z) (fun k : client R => lower_xy k x y * z) Dg.
    - moments 0 B_g z (fun k : client R => lower_yy k x y * z) Dg.
    - moments (zeta_g * y) B_g ((y - lambda * x) ^ 2 / 2) (fun k : client R => lower k x y) Dg.
  Qed.

  Lemma huber_directions u p j :
    let x := u OfX 0%nat in let y := u OfY 0%nat in let z := u OfZ 0%nat in
    let v := m * clip (Some radius) (x - y) in
    direction P u p j = by_part (- lambda * z + (v - U)) (y - lambda * x - V) (z + - v) p.
  Proof.
    intros x y z v. destruct (upper_moments x y) as ([Fx _] & [Fy _] & _).
    destruct (lower_moments x y z) as ([Gy _] & [Gxy _] & [Gyy _] & _).
    assert (HS : is_expectation (average S))
      by (apply average_expectation; unfold S, honest_in; rewrite seq_length; lia).
    destruct p; cbn [by_part]; unfold v;
      [rewrite <- Fx, <- Gxy|exact Gy|rewrite <- Fy, <- Gyy at 1]; apply (expect_plus _ HS).
  Qed.

  Lemma huber_regular : regular P c.
  Proof.
    destruct radius_covers as [Hr _].
    apply (clipped_regular _ _ _ shape (Some radius) U V); try easy.
    - intros x. change (dist 1 (solved_z P x) origin <= huber_rho). unfold origin.
      rewrite dist_scalar, Rminus_0_r. apply abs_times; [pose proof shapes; lra|].
      now apply clip_bounded.
    - intros x. apply upper_moments.
    - intros u p. apply huber_directions.
  Qed.

  Lemma huber_lower_loss : lower_loss P c
    (fun x y => average S (fun i => lower (clients i) (x 0%nat) (y 0%nat)))
    (fun x y _ => average S (fun i => lower_y (clients i) (x 0%nat) (y 0%nat))).
  Proof.
    split; [easy|..]; intros;
      cbn [instance_constants mu l_yy l_xy huber_problem scalar_problem dim_x dim_y];
      rewrite ?dist_scalar, ?dist2_scalar, ?inner_scalar, !(proj1 (proj1 (lower_moments _ _ 0)));
      in_reals; fold lambda.
    - rewrite !(proj2 (proj2 (proj2 (lower_moments _ _ 0)))). unfold origin. lra.
    - destruct shapes as [[-> _]|[-> _]]; unfold Rabs; repeat destruct Rcase_abs; lra.
  Qed.

  Lemma huber_dissimilar :
    dissimilar_clients P c huber_rho huber_rho (B_f * huber_rho) 1
      zeta_f B_f zeta_g B_g.
  Proof.
    repeat (split; [easy|]). intros u Hz. destruct radius_covers as [Hr _].
    set (x := u OfX 0%nat). set (y := u OfY 0%nat). set (z := u OfZ 0%nat).
    change (len 1 (u OfZ) <= huber_rho) in Hz. unfold len, origin in Hz.
    rewrite dist_scalar, Rminus_0_r in Hz. fold z in Hz. pose proof (Rabs_pos z).
    destruct (upper_moments x y) as ([Fx Sx] & [Fy Sy] & _).
    destruct (lower_moments x y z) as ([Gy Sg] & [Gxy Sxy] & [_ Syy] & _).
    assert (Product : forall v, v <= B_g * B_g * z ^ 2 ->
                                sqrt v <= product_deviation huber_rho 1 zeta_g B_g).
    { intros v Hv. unfold product_deviation. rewrite <- (sqrt_square huber_rho) by lra.
      rewrite <- sqrt_mult_alt by nra. apply sqrt_le_1_alt. rewrite <- pow2_abs in Hv.
      assert (Square : Rabs z ^ 2 <= huber_rho * huber_rho) by nra.
      apply (Rmult_le_compat_l _ _ _ (pow2_ge_0 B_g)) in Square.
      pose proof (pow2_ge_0 (huber_rho * zeta_g)). lra. }
    assert (Clipped : Rabs (m * clip (Some radius) (x - y)) <= huber_rho)
      by (apply abs_times; [pose proof shapes; lra|now apply clip_bounded]).
    exists (fun i _ => upper_x (clients i) x y), (fun i _ => upper_y (clients i) x y),
      (fun i _ => lower_xy (clients i) x y * z), (fun i _ => lower_yy (clients i) x y * z).
    split; [intros; apply Rplus_comm..| | | | | | |]; unfold len, direction;
      cbn [instance_constants l_xy huber_problem scalar_problem dim_x dim_y members message];
      intros; rewrite ?dist_scalar, ?dist2_scalar, ?variance_scalar; unfold mean, origin.
    - rewrite Fy. apply (abs_of_same _ (m * clip (Some radius) (x - y))); [lra|easy].
    - rewrite Gxy. in_reals. fold lambda. revert Hz.
      destruct shapes as [[-> _]|[-> _]]; unfold Rabs; repeat destruct Rcase_abs; lra.
    - rewrite Fx, Fy. lra.
    - rewrite <- Gy in Sg. rewrite Rminus_0_r. exact Sg.
    - apply le_of_squares; [nra|]. rewrite sqrt_sqrt by apply spread_nonneg.
      apply (Rle_trans _ _ _ Sy), (Rle_trans _ (B_f * B_f * huber_rho ^ 2)); [|lra].
      now apply Rmult_le_compat_l, pow_maj_Rabs; [apply Rle_0_sqr|].
    - apply Product. pose proof (pow2_ge_0 (B_g * z)).
      destruct shapes as [[El _]|[El _]]; rewrite El in Sxy; lra.
    - now apply Product.
  Qed.

  (** Φ is bounded from below, so Δ is finite. *)
  Lemma huber_starts start : in_ball P (start OfZ) -> exists away, starts_within P start away.
  Proof.
    intros Ball. destruct radius_covers as [Hr HU].
    exists (by_part (phi P (start OfX) + m * (U * U / 2 + U * V)) (off_y P start) (off_z P start)).
    repeat split; [easy| |apply Rle_refl..]. intros x. cbn [by_part].
    enough (- (m * (U * U / 2 + U * V)) <= phi P x) by lra. cbn [huber_problem scalar_problem phi].
    rewrite (proj2 (proj2 (upper_moments _ _))). set (v := x 0%nat - best _).
    destruct (huber_remainder (Some radius) U (v - U) Hr) as [Convex _].
    replace (U + (v - U)) with v in Convex by lra.
    set (h := huber _ v) in *. unfold huber in Convex.
    replace (clip (Some radius) U) with U in Convex by (by_clip radius U Hr; lra). in_reals.
    change v with (x 0%nat - (lambda * x 0%nat + V)) in Convex.
    destruct shapes as [[El ->]|[El ->]]; rewrite El in Convex; lra.
  Qed.

  Theorem instances_meet_dissimilar_hypotheses :
    regular P c /\ (exists g slope, lower_loss P c g slope) /\
    dissimilar_clients P c huber_rho huber_rho (B_f * huber_rho) 1
      zeta_f B_f zeta_g B_g /\
    tolerates P n f (cwtm_kappa n f) (fun _ => cwtm n f) /\
    cwtm_kappa n f * (B_f * B_f) < 1 /\ cwtm_kappa n f * (B_g * B_g) < 1 /\
    (exists eta, relative_steps c eta (retained_y B_g (cwtm_kappa n f))) /\
    exists away, starts_within P (fun _ => origin) away.
  Proof.
    split; [apply huber_regular|]. split; [eexists _, _; apply huber_lower_loss|].
    split; [apply huber_dissimilar|]. split; [apply cwtm_tolerates, honest_in_honest; lia|].
    unfold margin in Df, Dg. in_reals. change (cwtm_kappa n f) with (odds (T := R) n f).
    do 2 (split; [lra|]). split; [apply relative_steps_exist, huber_regular|].
    apply huber_starts. change (dist 1 origin origin <= m * radius). rewrite dist_self.
    destruct radius_covers. pose proof shapes. nra.
  Qed.
End Huber.
