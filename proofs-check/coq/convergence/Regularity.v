(** The hypotheses of the theorems of convergence can be met: on the instances of the lower bound,
    and with noise. *)

From Byzopt Require Export Scenarios Signals Scalar.

Ltac by_abs := unfold Rabs; repeat destruct Rcase_abs; try nra.

Lemma abs_scaled k v : 0 <= k -> Rabs (k * v) = k * Rabs v.
Proof. intros. now rewrite Rabs_mult, (Rabs_pos_eq k). Qed.

Lemma abs_below a b s t v : 0 <= a -> 0 <= b -> v = a * s + b * t -> Rabs v
  <= a * Rabs s + b * Rabs t.
Proof. intros Ha Hb ->. rewrite <- !abs_scaled by easy. apply Rabs_triang. Qed.

(** H1 to H5 for scalars, where the yy Hessian of g is μ. The terms that the distance of y adds to
    D_x and D_z are called [in_x] and [in_z]. *)
Lemma scalar_regular clients S rho best_y best_z slope c :
  let P := scalar_problem clients S rho best_y best_z slope in
  let Phi x := phi P (fun _ => x) in
  valid c -> (forall x, in_ball P (solved_z P x)) ->
  (forall x x', Phi x' <= Phi x + slope x * (x' - x) + l_phi c / 2 * ((x' - x) * (x' - x))) ->
  (forall x x', Rabs (best_y x - best_y x') <= l_y c * Rabs (x - x')) ->
  (forall x x', Rabs (best_z x - best_z x') <= l_z c * Rabs (x - x')) ->
  (forall u, let x := u OfX 0%nat in
     let a := u OfY 0%nat - best_y x in let b := u OfZ 0%nat - best_z x in
     exists in_x in_z, Rabs in_x <= Rabs a /\ Rabs in_z <= Rabs a /\
       direction P u OfX 0%nat = slope x + m_x c * in_x + l_xy c * b /\
       direction P u OfY 0%nat = mu c * a /\ direction P u OfZ 0%nat = mu c * b + m_z c * in_z) ->
  regular P c.
Proof.
  intros P Phi Hc Inside Smooth Ly Lz Directions. pose proof Hc as (Hmu & ? & ? & ? & _).
  split; try easy; unfold off_y, off_z; cbn [P scalar_problem dim_x dim_y solved_y solved_z
    gradient];
    fold P; intros u; try intros v; rewrite ?dist_scalar, ?dist2_scalar, ?inner_scalar; auto;
    [unfold origin; rewrite Rminus_0_r; apply Smooth|..];
    destruct (Directions u) as (in_x & in_z & Hx & Hz & Ex & Ey & Ez).
  - rewrite Ey, Rabs_minus_sym, <- abs_scaled by lra. right. f_equal. lra.
  - eapply Rle_trans; [|apply Rplus_le_compat_l, Rmult_le_compat_l, Hz; easy].
    rewrite (Rabs_minus_sym (u OfZ _)). apply abs_below; lra.
  - eapply Rle_trans; [|apply Rplus_le_compat_r, Rmult_le_compat_l, Hx; easy]. apply abs_below; lra.
Qed.

(** Values that differ between the groups by their [tilt] alone. *)
Lemma tilted shape n f scenario zeta v (t : nat -> R) : (0 < f)%nat -> (2 * f < n)%nat ->
  (forall i, t i = v - tilt shape n f zeta 0 (group_of n f i)) ->
  average (honest_in n f scenario) t = v - sign shape (outer scenario) * sqrt (odds n f) * zeta /\
  sqrt (spread (honest_in n f scenario) t) <= Rabs zeta.
Proof.
  intros Hf Hn H%functional_extensionality. change (fun i => t i) with t in H. subst t.
  assert (Flat : margin n f 0 = 1) by (unfold margin; in_reals; lra).
  destruct (gradients shape n f scenario Hf Hn zeta 0 v (fun g => v - tilt shape n f zeta 0 g))
    as [Mean Spread]; [lra|intros []; unfold curvature; rewrite ?Flat; in_reals; lra|].
  split.
  - rewrite Mean. unfold shift. rewrite Flat. at_reals. unfold Rdiv. rewrite Rinv_1, Rmult_1_r. lra.
  - rewrite <- sqrt_Rsqr_abs. apply sqrt_le_1_alt. unfold Rsqr. lra.
Qed.

Lemma any_clip_lipschitz radius v w : wider 0 radius ->
  Rabs (clip radius v - clip radius w) <= Rabs (v - w).
Proof. destruct radius; [apply clip_lipschitz|right; easy]. Qed.

Lemma shape_cases shape : (coupling shape = 0 /\ upper_scale shape = 1) \/
                          (coupling shape = -1 /\ upper_scale shape = / 2).
Proof. destruct shape; cbn; lra. Qed.

(** H1 to H5 for the honest means of an instance. U and V are the means of the tilts of f and g. *)
Lemma clipped_regular clients S rho shape radius U V best slope :
  let alpha := upper_scale shape in let lambda := coupling shape in
  let P := scalar_problem clients S rho best (fun x => alpha * clip radius (x - best x)) slope in
  wider 0 radius -> (forall x, in_ball P (solved_z P x)) ->
  (forall x, best x = lambda * x + V) -> (forall x, slope x = clip radius (x - best x) - U) ->
  (forall x, phi P x = alpha * huber radius (x 0%nat - best (x 0%nat)) - U * x 0%nat) ->
  (forall u p, let x := u OfX 0%nat in let y := u OfY 0%nat in let z := u OfZ 0%nat in
     let v := alpha * clip radius (x - y) in
     direction P u p 0%nat = by_part (- lambda * z + (v - U)) (y - lambda * x - V) (z + - v) p) ->
  regular P (instance_constants shape).
Proof.
  intros alpha lambda P Hradius Inside Best Slope Phi Directions.
  pose proof (shape_cases shape) as Shapes. fold alpha lambda in Shapes.
  apply scalar_regular; fold P; unfold valid; [|easy|..];
    cbn [instance_constants mu l_yy l_xy m_x m_z l_y l_z l_phi]; in_reals; fold lambda alpha.
  - lra.
  - intros x x'. rewrite !Phi, Slope.
    destruct (huber_remainder radius (x - best x) ((1 - lambda) * (x' - x)) Hradius) as [_ B].
    replace (x - best x + _) with (x' - best x') in B by (rewrite !Best; lra).
    destruct Shapes as [[E ->]|[E ->]]; rewrite E in B |- *; lra.
  - intros x x'. rewrite !Best. destruct Shapes as [[-> _]|[-> _]]; by_abs.
  - intros x x'. pose proof (any_clip_lipschitz _ (x - best x) (x' - best x') Hradius) as B.
    revert B. generalize (clip radius (x - best x)) (clip radius (x' - best x')). intros v w.
    rewrite !Best. destruct Shapes as [[-> ->]|[-> ->]]; by_abs.
  - intros u. set (x := u OfX 0%nat). set (a := _ - best x).
    set (moved := clip radius (x - u OfY 0%nat) - clip radius (x - best x)).
    assert (Rabs moved <= Rabs a).
    { apply (Rle_trans _ _ _ (any_clip_lipschitz _ _ _ Hradius)). unfold a. by_abs. }
    exists moved, (- moved). rewrite Rabs_Ropp. do 2 (split; [easy|]).
    rewrite !Directions, Slope. unfold moved, a. fold x. cbn [by_part].
    generalize (clip radius (x - best x)). intros v. rewrite Best.
    destruct Shapes as [[-> ->]|[-> ->]]; lra.
Qed.

Section Instances.
  Variables (shape : form) (n f : nat) (scenario : bool) (zeta_f zeta_g : R) (radius : option R).
  Hypotheses (Hf : (0 < f)%nat) (Hn : (2 * f < n)%nat) (Hradius : wider 0 radius).
  Let clients := instance shape n f zeta_f 0 zeta_g 0 radius.
  Let best := best_y shape n f zeta_g 0 scenario.
  Let lambda : R := coupling shape.
  Let alpha : R := upper_scale shape.
  Let side : R := sign shape (outer scenario) * sqrt (odds n f).

  Definition instance_problem : problem :=
    scalar_problem clients (honest_in n f scenario) None best
      (fun x => alpha * clip radius (x - best x))
      (hypergradient shape n f zeta_f 0 zeta_g 0 radius scenario).
  Local Notation P := instance_problem.

  Lemma instance_shapes : (lambda = 0 /\ alpha = 1) \/ (lambda = -1 /\ alpha = / 2).
  Proof. apply shape_cases. Qed.

  Lemma flat_instance : (forall g, curvature n f 0 g = 1) /\
    forall zeta, sign shape (outer scenario) * shift n f zeta 0 = side * zeta.
  Proof.
    assert (Flat : margin n f 0 = 1) by (unfold margin; in_reals; lra).
    split; [intros []; unfold curvature; in_reals; lra|]. intros zeta. unfold shift, side.
    rewrite Flat. at_reals. unfold Rdiv. rewrite Rinv_1, Rmult_1_r. lra.
  Qed.

  Let shared (u : point) := let pull := alpha * clip radius (u OfX 0%nat - u OfY 0%nat) in
    by_part (pull - lambda * u OfZ 0%nat) (u OfY 0%nat - lambda * u OfX 0%nat) (u OfZ 0%nat - pull).

  Lemma instance_messages u p i : message P i u p 0%nat
    = shared u p - tilt shape n f (by_part zeta_f zeta_g 0 p) 0 (group_of n f i).
  Proof.
    cbn [message P scalar_problem]. unfold clients, instance, client_of.
    rewrite !(proj1 flat_instance). unfold scalar_message, shared, alpha, lambda.
    destruct p; cbn [by_part member lower_xy lower_y lower_yy upper_x upper_y]; rewrite ?untilted;
      at_reals; lra.
  Qed.

  Lemma instance_phi x : phi P x = alpha * huber radius (x 0%nat - best (x 0%nat))
    - side * (zeta_f * x 0%nat).
  Proof.
    apply tilted; [easy..|]. intros i. unfold clients, instance, client_of.
    rewrite !(proj1 flat_instance). unfold alpha, tilt, shift. cbn [member upper]. at_reals. lra.
  Qed.

  (** In both forms, and for any Huber radius. *)
  Theorem instances_regular : 0 <= zeta_f -> 0 <= zeta_g ->
    regular P (instance_constants shape) /\ similar P (by_part zeta_f zeta_g 0) /\
    messages_lipschitz P 1.
  Proof.
    intros Zf Zg. pose proof instance_shapes as Shapes. destruct flat_instance as [_ Shift].
    assert (Best : forall x, best x = lambda * x + side * zeta_g)
      by (intros; unfold best, best_y; at_reals; now rewrite Shift).
    assert (Slope : forall x, hypergradient shape n f zeta_f 0 zeta_g 0 radius scenario x
                              = clip radius (x - best x) - side * zeta_f)
      by (intros; unfold hypergradient; at_reals; now rewrite Shift).
    assert (Tilted := fun u p => tilted shape n f scenario _ _ _ Hf Hn (instance_messages u p)).
    split; [|split].
    - apply (clipped_regular _ _ _ shape radius (side * zeta_f) (side * zeta_g)); try easy; fold P.
      + intros x. rewrite instance_phi. fold alpha. lra.
      + intros u p. cbv zeta. etransitivity; [exact (proj1 (Tilted u p))|]. fold side alpha lambda.
        unfold shared. destruct p; cbn [by_part]; lra.
    - intros u p _. replace (dim P p) with 1%nat by now destruct p. rewrite variance_scalar.
      apply (Rle_trans _ _ _ (proj2 (Tilted u p))). destruct p; cbn [by_part]; by_abs.
    - split; [lra|]. intros i u v p _ _ _. replace (dim P p) with 1%nat by now destruct p.
      unfold apart. cbn [P scalar_problem dim_x dim_y]. fold P.
      rewrite !dist_scalar, !instance_messages. unfold shared.
      pose proof (any_clip_lipschitz _ (u OfX 0%nat - u OfY 0%nat)
        (v OfX 0%nat - v OfY 0%nat) Hradius) as B.
      revert B. generalize (clip radius (u OfX 0%nat - u OfY 0%nat))
        (clip radius (v OfX 0%nat - v OfY 0%nat)).
      intros s t. destruct p, Shapes as [[-> ->]|[-> ->]]; cbn [by_part]; unfold Rabs;
        repeat destruct Rcase_abs; lra.
  Qed.

  (** Without a Huber radius Φ is a parabola, and Δ = ‖∇Φ(x⁰)‖²/(2L_Φ). *)
  Theorem instances_start start : radius = None ->
    starts_within P start
      (by_part (stationarity P start / (2 * (1 - lambda))) (off_y P start) (off_z P start)).
  Proof.
    intros Quadratic. repeat split; cbn [by_part]; try lra. intros x. rewrite !instance_phi.
    unfold stationarity. rewrite dist2_scalar. cbn [P scalar_problem gradient].
    unfold hypergradient, best, best_y, huber, origin. rewrite Quadratic. cbn [clip]. in_reals.
    rewrite !(proj2 flat_instance). fold lambda.
    pose proof (pow2_ge_0 ((1 - lambda) * x 0%nat - side * zeta_g - side * zeta_f)).
    destruct instance_shapes as [[E ->]|[E ->]]; rewrite E in *; lra.
  Qed.
End Instances.

(** Each of n clients tosses a fair coin of its own, and adds ±size(u) to its exact directions. *)
Definition tosses (n : nat) : (list bool -> R) -> R := after (fun t => (t true + t false) / 2) n.
Definition toss (coins : list bool) (i : nat) : R := if nth i coins false then 1 else -1.
Definition tossed (P : problem) (size : point -> R) (coins : list bool) (i : nat) (u : point) :
  point :=
  fun p j => message P i u p j + toss coins i * size u.

Lemma tosses_expectation n : is_expectation (tosses n).
Proof.
  apply after_expectation. split; intros; try lra. pose proof (H true). pose proof (H false). lra.
Qed.

Lemma tosses_cancel n : forall i k, (i < n)%nat ->
  tosses n (fun coins => toss coins i) = 0 /\
  ((i < k)%nat -> tosses n (fun coins => toss coins i * toss coins k) = 0).
Proof.
  induction n as [|n IH]; intros [|i] k Hi; try lia; unfold tosses; cbn [after]; fold (tosses n).
  - split; [|destruct k; [lia|intros _]]; rewrite <- (expect_const _ (tosses_expectation n) 0);
      apply expect_ext; intros; unfold toss; cbn; lra.
  - destruct (IH i (pred k)) as [One Two]; [lia|].
    split; [rewrite <- One|destruct k; [lia|intros ?; rewrite <- Two by (cbn; lia)]];
      apply expect_ext; intros; unfold toss; cbn; lra.
Qed.

Theorem noise_can_be_met P n f size sigma ell :
  dim_x P = 1%nat -> dim_y P = 1%nat -> honest n f (members P) -> 0 <= ell ->
  (forall u, Rabs (size u) <= sigma) -> (forall u v, Rabs (size u - size v) <= ell * apart P u v) ->
  is_expectation (tosses n) /\ unbiased P (tosses n) (tossed P size) (fun _ => sigma) 1 /\
  noise_lipschitz P (tosses n) (tossed P size) ell 1.
Proof.
  intros Dx Dy (_ & Below & _) Hell Small Lipschitz. pose proof (tosses_expectation n) as HE.
  assert (White : forall p noise s most, Rabs s <= most ->
    (forall coins i j, noise coins i j = s * toss coins i) ->
    white P (tosses n) (dim P p) noise (most * most)).
  { intros p noise s most Hs H i Hi. replace (dim P p) with 1%nat by now destruct p. repeat split.
    - intros j. rewrite (expect_ext _ _ _ (fun coins => H coins i j)), (expect_scale _ HE).
      rewrite (proj1 (tosses_cancel n i 0 (Below i Hi))). lra.
    - apply (expect_at_most _ HE). intros coins. rewrite dist2_scalar, H. unfold toss, origin.
      revert Hs. destruct nth; by_abs.
    - intros k Hk Other. rewrite (expect_ext _ _
        (fun coins => s * s * (toss coins (Nat.min i k) * toss coins (Nat.max i k)))).
      + specialize (Below i Hi). rewrite (expect_scale _ HE).
        destruct (tosses_cancel n (Nat.min i k) (Nat.max i k)) as [_ ->]; (lra || lia).
      + intros coins. rewrite inner_scalar, !H. unfold origin. destruct (Nat.le_ge_cases i k);
          [rewrite Nat.min_l, Nat.max_r|rewrite Nat.min_r, Nat.max_l]; (easy || lra). }
  split; [easy|]. split; (split; [lra|]).
  - intros p. split; [apply (Rle_trans _ _ _ (Rabs_pos _) (Small (fun _ => origin)))|]. intros u _.
    replace (_ / 1) with (sigma * sigma) by lra. apply (White p _ _ _ (Small u)). intros.
    unfold noise_of, tossed. lra.
  - split; [easy|]. intros u v p _ _.
    replace (_ / 1 * _) with (ell * apart P u v * (ell * apart P u v)) by lra.
    apply (White p _ _ _ (Lipschitz u v)). intros. unfold noise_of, tossed. lra.
Qed.
