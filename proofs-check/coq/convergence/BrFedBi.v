(** Theorem 2 of the paper, corrected: BR-FedBi converges with any robust rule, under any attack. *)

From Byzopt Require Export Noise.

(** The oracle without noise. *)
Definition exactly (P : problem) {D} (_ : D) : nat -> point -> point := message P.

Lemma white_silence P {D} (E : (D -> R) -> R) d noise level : is_expectation E -> 0 <= level ->
  (forall a i j, noise a i j = 0) -> white P E d noise level.
Proof.
  intros HE Hlevel H i _.
  assert (Zero : forall t, (forall a, t a = 0) -> E t = 0)
    by (intros t Ht; rewrite (expect_ext E _ _ Ht); apply (expect_const E HE)).
  repeat split; intros; rewrite Zero; try easy; intros a; unfold dist2, inner, origin;
    rewrite (sum_flat _ _ 0); intros; rewrite ?H; lra.
Qed.

Lemma exactly_unbiased P {D} (E : (D -> R) -> R) : is_expectation E ->
  unbiased P E (exactly P) (fun _ => 0) 1.
Proof.
  intros HE. split; [lra|]. split; [lra|]. intros u _.
  apply white_silence; [easy|lra|]. intros. unfold noise_of, exactly. lra.
Qed.

Section BrFedBi.
  Variables (P : problem) (c : constants R) (zeta : part -> R).
  Variables (n f : nat) (kappa : R) (rule : nat -> rows -> vector).
  Hypotheses (HP : regular P c) (Hzeta : similar P zeta) (Hrule : tolerates P n f kappa rule).

  (** The server can evaluate this bound in any round with exact directions, whatever its steps.
      [sent p] holds the replies, of which those of the members are honest. *)
  Theorem residual_certificate u (sent : part -> rows) : in_ball P (u OfZ) ->
    (forall p i, In i (members P) -> sent p i = message P i u p) ->
    len (dim_x P) (gradient P (u OfX))
    <= weighted c (fun p => len (dim P p) (rule (dim P p) (sent p)) + sqrt kappa * zeta p).
  Proof.
    intros Hu Honest. apply (Rle_trans _ _ _ (gradient_by_directions P c u HP Hu)).
    apply weighted_le_parts; [apply HP|]. intros p.
    pose proof (rule_near_mean P n f kappa rule Hrule (dim P p) _ _ (Honest p)) as Near.
    pose proof (Rmult_le_compat_l _ _ _ (sqrt_pos kappa) (Hzeta u p Hu)). rewrite dist_sym in Near.
    pose proof (len_by_dist (dim P p) (direction P u p) (rule (dim P p) (sent p))).
    unfold direction, sd in *. lra.
  Qed.

  Variables (eta away : part -> R) (start : point) (K : nat).
  Hypotheses (Hsteps : short_steps c eta) (Hroom : 0 < room c eta (drift c eta)).
  Hypotheses (Hstart : starts_within P start away) (HK : (0 < K)%nat).

  Theorem br_fedbi_converges_with_noise {D} (E : (D -> R) -> R) sample sigma batch attack :
    is_expectation E -> unbiased P E sample sigma batch ->
    mean_error P E K (solver P eta (latest sample) attack rule start)
    <= plain_bound c eta away (INR K) (sampled_error kappa (INR (n - f)) zeta sigma batch).
  Proof.
    intros HE [Hbatch Hnoise].
    apply (converges_with_errors P c eta away E K _ _ HP Hsteps Hstart HE HK
             (solver_follows P rule eta (latest sample) attack start)); [|easy].
    intros p. destruct (Hnoise p) as [Hsigma White], (batch_noise _ _ Hsigma Hbatch) as [Pe Square].
    assert (Hball := fun draws => solver_in_ball P rule eta (latest sample) attack start draws
                                    (proj1 Hstart)).
    set (u := solver _ _ _ _ _ _) in Hball.
    eapply Rle_trans;
      [apply (miss_by_rest P n f kappa rule E K Hrule HK _ _ _ _ p zeta HE Hzeta), Hstart|].
    apply Rplus_le_compat_l, (rest_of_noise P n f kappa rule E K Hrule HK E); try easy.
    intros Q share HQ. apply over_rounds_at_most; [easy|]. intros k. at_reals. rewrite Square.
    apply (expect_at_most _ (after_expectation E HE k)). intros before.
    exact (noise_alone P E _ Q share _ _ HQ (White _ (Hball before))).
  Qed.

  (** With exact directions nothing is drawn, and an attack is any function of the round's
      number. *)
  Theorem br_fedbi_converges attack :
    mean_error P surely K (solver P eta (latest (exactly P)) attack rule start)
    <= plain_bound c eta away (INR K) (fun p => sqrt kappa * zeta p).
  Proof.
    eapply Rle_trans; [apply br_fedbi_converges_with_noise, exactly_unbiased;
                       apply surely_expectation|].
    right. f_equal. extensionality p. unfold sampled_error. at_reals. lra.
  Qed.
End BrFedBi.
