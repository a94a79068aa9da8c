(** Honest noise averages out, over the clients and over the rounds. *)

From Byzopt Require Export Aggregation.

Section Noise.
  Variable P : problem.
  Context {D : Type} (E : (D -> R) -> R) (HE : is_expectation E).
  Local Notation S := (members P).

  Lemma centred_square d a b (v : vector) (noise : D -> vector) :
    (forall j, E (fun o => noise o j) = 0) ->
    E (fun o => dist2 d (fun j => a * v j + b * noise o j) origin)
    = a * a * dist2 d v origin + b * b * E (fun o => dist2 d (noise o) origin).
  Proof.
    intros H. unfold dist2, origin. rewrite !(expect_sum E HE), <- !sum_scale, <- sum_plus.
    apply sum_ext. intros j _.
    rewrite (expect_ext E _ (fun o => a * a * (v j * v j) + (2 * a * b * v j * noise o j
                                      + b * b * ((noise o j - 0) * (noise o j - 0)))))
      by (intros; ring).
    rewrite (expect_plus E HE), (expect_const E HE), (expect_linear E HE), H. ring.
  Qed.

  (** Q measures rows as a square does, and takes up this [share] of any white noise. *)
  Definition takes_up (d : nat) (Q : rows -> R) (share : R) : Prop :=
    0 <= share /\ (forall x, 0 <= Q x) /\ Q (fun _ _ => 0) = 0 /\
    forall x noise level a b, white P E d noise level ->
      E (fun o => Q (fun i j => a * x i j + b * noise o i j))
        <= a * a * Q x + b * b * (share * level).

  Hypotheses (Hsome : (0 < length S)%nat) (Hdistinct : NoDup S).

  Lemma power_takes_up d : takes_up d (power d S) 1.
  Proof.
    pose proof (size_pos _ Hsome). repeat split; [lra|..].
    - intros. apply average_nonneg. intros. apply dist2_nonneg.
    - unfold power. change (fun _ : nat => 0) with origin.
      rewrite <- dist_squared, dist_self, (expect_const _ (average_expectation S Hsome)). lra.
    - intros x noise level a b White. apply (Rmult_le_reg_l (size S)); [easy|].
      rewrite <- (expect_scale E HE). unfold power.
      rewrite (expect_ext E _ _ (fun o => eq_sym (sum_average S _ Hsome))), (expect_sum E HE).
      apply (Rle_trans _ (sum S (fun i => a * a * dist2 d (x i) origin + b * b * level))).
      + apply sum_le. intros i (Centred & Small & _)%White.
        rewrite (centred_square d a b (x i) (fun o => noise o i)) by easy. nra.
      + rewrite sum_plus, sum_scale, sum_const, sum_average by easy. lra.
  Qed.

  Lemma mean_of_white d noise level : white P E d noise level ->
    E (fun o => dist2 d (mean S (noise o)) origin) <= / size S * level.
  Proof.
    intros White. pose proof (size_pos _ Hsome).
    rewrite (expect_ext E _ (fun o => / size S * / size S *
      sum S (fun i => sum S (fun k => inner d (noise o i) origin (noise o k) origin)))).
    2: { intros o. unfold inner, dist2, origin. rewrite (sum_ext S _ _ (fun i _ => sum_swap S _ _)).
         rewrite (sum_swap S), <- sum_scale. apply sum_ext. intros j _.
         rewrite (sum_ext S _ (fun i => sum S (fun k => noise o k j) * noise o i j)).
         - rewrite sum_scale. unfold mean, average. field. lra.
         - intros i _. rewrite Rmult_comm, <- sum_scale. apply sum_ext. intros. lra. }
    rewrite (expect_scale E HE), (expect_sum E HE).
    replace (/ size S * level) with (/ size S * / size S * (size S * level)) by (field; lra).
    apply Rmult_le_compat_l; [apply Rle_0_sqr|]. apply sum_at_most. intros i Hi.
    destruct (White i Hi) as (_ & Small & Apart). rewrite (expect_sum E HE).
    destruct (complement [i] S) as [Others Split]; [now repeat constructor|now intros k [<-|[]]|].
    rewrite (sum_perm _ _ _ Split). cbn [app]. rewrite sum_cons, (sum_flat Others _ 0).
    - now rewrite Rmult_0_r, Rplus_0_r.
    - pose proof Hdistinct as Once. rewrite Split in Once. apply NoDup_cons_iff in Once as [Once _].
      intros k Hk. apply Apart; [rewrite Split; now right|congruence].
  Qed.

  Lemma mean_takes_up d : takes_up d (fun x => dist2 d (mean S x) origin) (/ size S).
  Proof.
    pose proof (size_pos _ Hsome). repeat split; [now apply Rlt_le, Rinv_0_lt_compat|..].
    - intros. apply dist2_nonneg.
    - unfold dist2, mean, origin. rewrite (expect_const _ (average_expectation S Hsome)), sum_const.
      lra.
    - intros x noise level a b White.
      rewrite (expect_ext E _
        (fun o => dist2 d (fun j => a * mean S x j + b * mean S (noise o) j) origin))
        by (intros; f_equal; extensionality j; now apply mean_linear).
      rewrite (centred_square d a b _ (fun o => mean S (noise o))).
      + pose proof (mean_of_white d noise level White). nra.
      + intros j. rewrite (expect_ext E _ (fun o => / size S * sum S (fun i => noise o i j)))
          by (intros; apply Rmult_comm).
        rewrite (expect_scale E HE), (expect_sum E HE), (sum_flat _ _ 0); [lra|].
        now intros i [? _]%White.
  Qed.

  Lemma noise_alone d Q share noise level : takes_up d Q share -> white P E d noise level ->
    E (fun o => Q (noise o)) <= share * level.
  Proof.
    intros (_ & _ & _ & H) White. specialize (H (fun _ _ => 0) _ _ 0 1 White).
    rewrite (expect_ext E _ (fun o => Q (noise o))) in H; [lra|].
    intros o. f_equal. extensionality i. extensionality j. lra.
  Qed.
End Noise.

Lemma similar_nonneg P zeta (u : point) p : similar P zeta -> in_ball P (u OfZ) -> 0 <= zeta p.
Proof. intros H Hu. eapply Rle_trans; [apply sqrt_pos|apply (H u p Hu)]. Qed.

Section Miss.
  Variables (P : problem) (n f : nat) (kappa : R) (rule : nat -> rows -> vector).
  Context {D : Type} (E : (D -> R) -> R) (K : nat).
  Hypotheses (Hrule : tolerates P n f kappa rule) (HK : (0 < K)%nat).
  Variables (eta : part -> R) (reply : list (point * D) -> nat -> point).
  Variables (attack : round D -> nat -> point) (start : point).
  Local Notation u := (solver P eta reply attack rule start).
  Local Notation given := (aggregated P rule eta reply attack start).
  Local Notation seen := (seen P rule eta reply attack start).
  Local Notation M := (over_rounds E K).
  Local Notation S := (members P).

  (** The honest replies are a [base] plus a [rest]. The base has a standard deviation of at most ζ,
      and its mean lags behind the exact direction. *)
  Lemma miss_by_parts p (base : round D -> rows) zeta : is_expectation E -> 0 <= zeta ->
    (forall r, sd (dim P p) S (base r) <= zeta) ->
    let rest r i j := reply (seen (next r)) i p j - base r i j in
    miss P E K u given p
    <= sqrt kappa * zeta
       + rms M (fun r => sqrt kappa * sd (dim P p) S (rest r) + len (dim P p) (mean S (rest r)))
       + rms M (fun r => dist (dim P p) (mean S (base r)) (direction P (u (past r)) p)).
  Proof.
    intros HE Hzeta Base rest. pose proof (over_rounds_expectation E HE K HK) as HM.
    rewrite <- (rms_const M HM zeta Hzeta), <- (Rmult_1_l (rms M (fun r => _ + _))),
      <- (Rmult_1_l (rms M (fun r => dist _ _ _))).
    apply (rms_below_3 _ HM); [apply sqrt_pos|lra..|]. intros r. split; [apply dist_nonneg|].
    pose proof (aggregated_near_base P n f kappa rule eta reply attack start Hrule r p (base r))
      as A.
    pose proof (Rmult_le_compat_l _ _ _ (sqrt_pos kappa) (Base r)).
    eapply Rle_trans; [apply (triangle _ _ (mean S (base r)))|]. cbv zeta in A. unfold rest. lra.
  Qed.

  (** The same if the base is the exact directions, which do not lag. *)
  Lemma miss_by_rest p zeta : is_expectation E -> similar P zeta -> in_ball P (start OfZ) ->
    let rest r i j := reply (seen (next r)) i p j - message P i (u (past r)) p j in
    miss P E K u given p
    <= sqrt kappa * zeta p
       + rms M (fun r => sqrt kappa * sd (dim P p) S (rest r) + len (dim P p) (mean S (rest r))).
  Proof.
    intros HE Hzeta Hstart rest.
    eapply Rle_trans; [apply (miss_by_parts p (fun r i => message P i (u (past r)) p)
      (zeta p) HE)|].
    { apply (similar_nonneg P _ _ p Hzeta Hstart). } { intros r. now apply Hzeta, solver_in_ball. }
    rewrite (expect_ext (rms _) (fun r => dist _ _ _) (fun _ => 0)) by (intros; apply dist_self).
    rewrite (rms_const _ (over_rounds_expectation E HE K HK)), Rplus_0_r by lra. apply Rle_refl.
  Qed.

  (** A rest that is made of white noise. That noise may be of another draw than the round's. *)
  Lemma rest_of_noise {A} (F : (A -> R) -> R) d (rest : round D -> rows) e :
    is_expectation E -> is_expectation F -> 0 <= e ->
    (forall Q share, takes_up P F d Q share -> M (fun r => Q (rest r)) <= share * (e * e)) ->
    rms M (fun r => sqrt kappa * sd d S (rest r) + len d (mean S (rest r)))
    <= noise_weight kappa (INR (n - f)) * e.
  Proof.
    intros HE HF He H. pose proof (over_rounds_expectation E HE K HK) as HM.
    destruct (some_members P n f kappa rule Hrule) as [Hsome <-], Hrule as (_ & [Once _] & _).
    pose proof (size_pos _ Hsome) as Ph. pose proof (sqrt_lt_R0 _ Ph).
    eapply Rle_trans; [apply (rms_plus _ HM)|]. rewrite (rms_scale _ HM) by apply sqrt_pos.
    unfold noise_weight. in_reals. rewrite Rmult_plus_distr_r. apply Rplus_le_compat.
    - apply Rmult_le_compat_l, (rms_at_most _ HM); [apply sqrt_pos|easy|].
      rewrite <- (Rmult_1_l (e * e)). eapply Rle_trans; [|now apply H, power_takes_up].
      apply (expect_le _ HM). intros r. unfold sd.
      rewrite sqrt_sqrt, power_splits by (easy || apply variance_nonneg).
      pose proof (dist2_nonneg d (mean S (rest r)) origin). lra.
    - apply (rms_at_most _ HM); [apply Rmult_le_pos; [apply over_nonneg|]; lra|].
      rewrite (expect_ext M _ _ (fun r => len_squared d _)).
      eapply Rle_trans; [apply (H (fun x => dist2 d (mean S x) origin)); now apply mean_takes_up|].
      rewrite <- (sqrt_sqrt (size S)) at 1 by lra. right. field. lra.
  Qed.

  Lemma over_rounds_at_most t most : (forall k, in_round E k t <= most) -> M t <= most.
  Proof.
    intros H. apply over_le; [apply size_pos; now rewrite seq_length|]. rewrite Rmult_comm.
    now apply sum_at_most.
  Qed.
End Miss.

Lemma over_root_squared a b : 0 < b -> a / sqrt b * (a / sqrt b) = a * a / b.
Proof. intros Hb. pose proof (sqrt_lt_R0 _ Hb). rewrite <- (sqrt_sqrt b) at 3 by lra. field. lra.
Qed.

Lemma batch_noise sigma batch : 0 <= sigma -> 0 < batch ->
  0 <= sigma / sqrt batch /\ sigma / sqrt batch * (sigma / sqrt batch) = sigma * sigma / batch.
Proof.
  intros Hs Hb. split; [apply over_nonneg, sqrt_pos|apply over_root_squared]; easy.
Qed.

Lemma noise_weight_nonneg kappa h : 0 <= noise_weight kappa h.
Proof. apply Rplus_le_le_0_compat; [|apply over_nonneg]; cbn; try apply sqrt_pos; lra. Qed.
