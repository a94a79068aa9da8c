(** Theorem 3 of the paper: BR-FedBiM converges, and momentum takes the noise out of its floor. *)

From Byzopt Require Export Noise Lag.

(** A step against the gradient lowers Φ, and by no more than Δ. *)
Lemma gradient_by_gap P c start away : regular P c -> starts_within P start away ->
  len (dim_x P) (gradient P (start OfX)) <= sqrt (2 * l_phi c * away OfX).
Proof.
  intros HP (_ & Gap & _). apply sqrt_le_1_alt. set (g := gradient P _). set (G := dist2 _ _ _).
  assert (Falls : forall t, t * G - l_phi c / 2 * (t * t * G) <= away OfX).
  { intros t. set (x j := start OfX j - t * g j). specialize (Gap x).
    pose proof (smooth_phi _ _ HP (start OfX) x) as Smooth. fold g in Smooth.
    replace (inner _ _ _ _ _) with (- t * G) in Smooth;
      [replace (dist2 _ x _) with (t * t * G) in Smooth; [lra|]|];
      unfold G, inner, dist2, x, origin; rewrite <- sum_scale; apply sum_ext; intros; ring. }
  destruct (constants_valid _ _ HP) as (_ & _ & _ & _ & _ & _ & [Curved|Flat]).
  - specialize (Falls (/ l_phi c)). apply (Rmult_le_compat_l (2 * l_phi c)) in Falls; [|lra].
    eapply Rle_trans; [right|exact Falls]. field. lra.
  - rewrite <- Flat in *. destruct (Req_dec G 0) as [|Steep]; [lra|].
    specialize (Falls ((away OfX + 1) / G)).
    replace (_ / G * G) with (away OfX + 1) in Falls by now field. lra.
Qed.

Theorem first_directions_bound P c start away p : regular P c -> starts_within P start away ->
  len (dim P p) (direction P start p) <= first_directions c away p.
Proof.
  intros HP Hstart. pose proof (gradient_by_gap P c start away HP Hstart) as Slope.
  destruct Hstart as (Inside & _ & Ay & Az), (constants_valid _ _ HP) as (Hmu & ? & ? & ? & _).
  unfold first_directions. in_reals. replace (1 + 1) with 2 by lra.
  destruct p; cbn [dim by_part].
  - pose proof (direction_x _ _ HP _ Inside).
    pose proof (len_by_dist (dim_x P) (direction P start OfX) (gradient P (start OfX))). nra.
  - pose proof (direction_y _ _ HP _ Inside) as Near. rewrite <- Rplus_0_r in Near.
    apply (direction_length _ _ _ _ _ _ _ Hmu) in Near as [_ Near]. unfold off_y in Ay. nra.
  - destruct (direction_length _ _ _ _ _ _ _ Hmu (direction_z _ _ HP _ Inside)) as [_ Near].
    unfold off_z in Az. nra.
Qed.

Section Momentum.
  Variables (P : problem) (c : constants R) (zeta : part -> R) (ell : R).
  Variables (n f : nat) (kappa : R) (rule : nat -> rows -> vector).
  Hypotheses (HP : regular P c) (Hzeta : similar P zeta) (Hell : messages_lipschitz P ell).
  Hypothesis Hrule : tolerates P n f kappa rule.

  Context {D : Type} (E : (D -> R) -> R).
  Variables (sample : D -> nat -> point -> point) (sigma : part -> R) (batch : R).
  Hypotheses (HE : is_expectation E) (Hnoise : unbiased P E sample sigma batch).

  Variables (eta away first : part -> R) (beta : R) (start : point) (K : nat).
  Hypotheses (Hstart : starts_within P start away) (HK : (0 < K)%nat) (Hbeta : 0 <= beta < 1).
  Hypothesis Hfirst : forall p, len (dim P p) (direction P start p) <= first p.

  Variable attack : round D -> nat -> point.
  Local Notation reply := (momentum beta sample).
  Local Notation u := (solver P eta reply attack rule start).
  Local Notation seen := (seen P rule eta reply attack start).
  Local Notation M := (over_rounds E K).
  Local Notation S := (members P).
  Let HM := over_rounds_expectation E HE K HK.
  Let Hball draws := solver_in_ball P rule eta reply attack start draws (proj1 Hstart).
  Let Hsome := proj1 (some_members P n f kappa rule Hrule).

  (** A momentum is the running average of the exact directions, plus that of the noise. *)
  Let base p draws : rows := fun i => momentum beta (fun _ => message P) (seen draws) i p.
  Let rest p draws : rows := fun i j => reply (seen draws) i p j - base p draws i j.

  Lemma base_next p r i j :
    base p (next r) i j = beta * base p (past r) i j + (1 - beta) * message P i (u (past r)) p j.
  Proof. reflexivity. Qed.

  Lemma base_similar p draws : sd (dim P p) S (base p draws) <= zeta p.
  Proof.
    induction draws as [|a before IH].
    - eapply Rle_trans; [apply (sd_split _ _ 0 0 (base p []) (base p [])); cbn; intros;
      (easy || lra)|].
      pose proof (similar_nonneg P _ _ p Hzeta (Hball [])). lra.
    - eapply Rle_trans; [apply sd_split, (base_next p (before, a)); (easy || lra)|].
      pose proof (Hzeta _ p (Hball before)) as Now. cbn [past fst].
      apply (Rle_trans _ (beta * zeta p + (1 - beta) * zeta p)); [|lra].
      apply Rplus_le_compat; apply Rmult_le_compat_l; (easy || lra).
  Qed.

  Lemma rest_is_small p Q share k : takes_up P E (dim P p) Q share ->
    after E k (fun draws => Q (rest p draws))
    <= share * (sigma p * sigma p / batch * ((1 - beta) / (1 + beta))).
  Proof.
    intros (Pshare & _ & Zero & HQ). destruct Hnoise as [Hbatch Hsigma], (Hsigma p) as [_ White].
    set (level := _ / batch) in *. assert (0 <= level) by (apply over_nonneg; nra).
    induction k as [|k IH].
    { cbn [after]. replace (rest p []) with (fun _ _ : nat => 0)
        by (extensionality i; extensionality j; unfold rest, base; cbn; lra).
      rewrite Zero. repeat (apply Rmult_le_pos; [easy|]). apply over_nonneg; lra. }
    pose proof (after_expectation E HE k) as HA. cbn [after].
    eapply Rle_trans; [apply (expect_below _ HA (beta * beta) ((1 - beta) * (1 - beta))
                                (fun draws => Q (rest p draws)) (fun _ => share * level))|].
    - intros before. eapply Rle_trans; [|apply HQ, (White _ (Hball before))]. right.
      apply expect_ext. intros a. f_equal. extensionality i. extensionality j. unfold rest, base.
      rewrite (seen_next P rule eta reply attack start (before, a) : seen (a :: before) = _).
      unfold noise_of. cbn [momentum past fst snd]. in_reals. lra.
    - rewrite (expect_const _ HA). apply (Rmult_le_compat_l (beta * beta)) in IH; [|nra].
      eapply Rle_trans; [apply Rplus_le_compat_r, IH|]. right. field. lra.
  Qed.

  Lemma direction_lipschitz v w p : in_ball P (v OfZ) -> in_ball P (w OfZ) ->
    dist (dim P p) (direction P v p) (direction P w p) <= ell * apart P v w.
  Proof.
    intros Hv Hw. set (x i j := message P i v p j - message P i w p j).
    rewrite (dist_same _ _ _ (mean S x) origin), dist_sym.
    2: { intros j. unfold direction, origin. rewrite (mean_linear S 1 (-1)
           (fun i => message P i v p) (fun i => message P i w p) x); intros; unfold x; lra. }
    apply (Rmult_le_reg_l _ _ _ (size_pos _ Hsome)).
    apply (Rle_trans _ _ _ (distances_at_least _ _ _ _ Hsome)), sum_at_most. intros i Hi.
    rewrite dist_sym, (dist_same _ _ _ (message P i v p) (message P i w p)); [now apply Hell|].
    intros. unfold x, origin. lra.
  Qed.

  Lemma base_lags p :
    rms M (fun r => dist (dim P p) (mean S (base p (next r))) (direction P (u (past r)) p))
    <= beta * first p / sqrt ((1 - beta) * INR K) + momentum_lag ell beta * mean_stride P E K u.
  Proof.
    set (lag draws := beta * dist (dim P p) (mean S (base p draws)) (direction P (u draws) p)).
    assert (Lag : forall r,
      dist (dim P p) (mean S (base p (next r))) (direction P (u (past r)) p) = lag (past r)).
    { intros r. apply dist_scaled; [easy|]. intros j.
      rewrite (mean_linear S _ _ _ (fun i => message P i (u (past r)) p) _ j
                 (fun i => base_next p r i j)). unfold direction. lra. }
    rewrite (expect_ext (rms M) _ _ Lag). unfold mean_stride, momentum_lag. in_reals.
    destruct Hell as [Pell _]. rewrite <- (rms_scale _ HM) by (apply over_nonneg; nra).
    apply (filtered E HE K HK); [lra|intros; apply Rmult_le_pos, dist_nonneg; lra| |].
    - apply Rmult_le_compat_l; [easy|]. eapply Rle_trans; [|apply Hfirst]. right. rewrite dist_sym.
      apply dist_same. intros j. unfold mean. cbn [base Aggregation.seen run snd momentum].
      now rewrite (expect_const _ (average_expectation S Hsome)).
    - intros r. rewrite <- Lag. unfold lag, stride.
      pose proof (direction_lipschitz _ _ p (Hball (next r)) (Hball (past r))) as Moves.
      rewrite dist_sym in Moves. pose proof (triangle (dim P p) (mean S (base p (next r)))
        (direction P (u (past r)) p) (direction P (u (next r)) p)).
      replace ((1 - beta) * (_ * apart _ _ _))
        with (beta * (ell * apart P (u (next r)) (u (past r)))) by (field; lra). nra.
  Qed.

  Theorem br_fedbim_converges : let tau := momentum_lag ell beta in
    lagged_steps c eta tau ->
    mean_error P E K u <= lagged_bound c eta away (INR K) tau
      (momentum_error kappa (INR (n - f)) zeta sigma batch beta (INR K) first).
  Proof.
    intros tau (Hsteps & Same & Feedback & Room). destruct Hell as [Pell _].
    apply (converges_with_lag P c eta away E K _ _ HP Hsteps Hstart HE HK
             (solver_follows P rule eta reply attack start) _ _ Same);
               [| |exact Feedback|exact Room].
    { apply over_nonneg; cbn; nra. }
    intros p. destruct Hnoise as [Hbatch Hsigma], (Hsigma p) as [Psigma _].
    destruct (batch_noise _ _ Psigma Hbatch) as [Pe Square].
    eapply Rle_trans; [apply (miss_by_parts P n f kappa rule E K Hrule HK _ _ _ _ p
      (fun r => base p (next r)) (zeta p) HE)|].
    { apply (similar_nonneg P _ _ p Hzeta (Hball [])). } { intros r. apply base_similar. }
    unfold momentum_error. in_reals. rewrite (Rplus_assoc _ _ (tau * _)).
    apply Rplus_le_compat, base_lags.
    apply Rplus_le_compat_l, (rest_of_noise P n f kappa rule E K Hrule HK E); try easy.
    { apply Rmult_le_pos; [easy|apply sqrt_pos]. }
    intros Q share HQ. apply over_rounds_at_most; [easy|]. intros k.
    apply (Rle_trans _ _ _ (rest_is_small p Q share (Datatypes.S k) HQ)). right.
    rewrite <- Square, <- (sqrt_sqrt ((1 - beta) / (1 + beta))) at 1 by (apply over_nonneg; lra).
    ring.
  Qed.
End Momentum.
