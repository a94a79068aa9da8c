(** Theorem 4 of the paper, corrected: BR-FedBiP converges, and its floor has the noise of the large
    batch alone. *)

From Byzopt Require Export Noise Lag.

Section Page.
  Variables (P : problem) (c : constants R) (zeta : part -> R).
  Variables (n f : nat) (kappa : R) (rule : nat -> rows -> vector).
  Hypotheses (HP : regular P c) (Hzeta : similar P zeta) (Hrule : tolerates P n f kappa rule).

  (** [batch] is b, [refresh] is b', and [chance] is p. *)
  Context {D : Type} (E : (D -> R) -> R).
  Variables (small large : D -> nat -> point -> point) (sigma : part -> R).
  Variables ell batch refresh chance : R.
  Hypotheses (HE : is_expectation E) (Hchance : 0 < chance <= 1).
  Hypotheses (Hlarge : unbiased P E large sigma refresh).
  Hypothesis Hsmall : noise_lipschitz P E small ell batch.

  Variables (eta away : part -> R) (start : point) (K : nat).
  Hypotheses (Hstart : starts_within P start away) (HK : (0 < K)%nat).

  Variable attack : round (bool * D) -> nat -> point.
  Local Notation reply := (page small large).
  Local Notation u := (solver P eta reply attack rule start).
  Local Notation seen := (seen P rule eta reply attack start).
  Local Notation C := (with_coin chance E).
  Local Notation M := (over_rounds C K).
  Let HC : is_expectation C := with_coin_expectation chance E ltac:(lra) HE.
  Let HM := over_rounds_expectation C HC K HK.
  Let Hball draws := solver_in_ball P rule eta reply attack start draws (proj1 Hstart).

  (** The errors of the clients' estimates. *)
  Let rest p r : rows := fun i j => reply (seen (next r)) i p j - message P i (u (past r)) p j.

  Section Measure.
    Variables (p : part) (Q : rows -> R) (share : R).
    Hypothesis HQ : takes_up P E (dim P p) Q share.
    Let fresh := share * (sigma p * sigma p / refresh).
    Let gain := share * (ell * ell / batch).
    Let size_in k := in_round C k (fun r => Q (rest p r)).

    Lemma refreshed before : E (fun a => Q (noise_of P large (u before) p a)) <= fresh.
    Proof. apply (noise_alone P E (dim P p)), Hlarge, Hball. exact HQ. Qed.

    Lemma page_starts : size_in 0%nat <= fresh.
    Proof.
      pose proof (refreshed []) as H. set (first := E _) in H.
      change (chance * first + (1 - chance) * first <= fresh). lra.
    Qed.

    Lemma page_recursion k : size_in (S k) <= chance * fresh
      + (1 - chance) * (size_in k + gain * in_round C k (fun r => stride P u r * stride P u r)).
    Proof.
      pose proof (in_round_expectation C HC k) as HR. unfold size_in.
      rewrite <- (expect_scale _ HR), <- (expect_plus _ HR), <- (expect_const _ HR fresh).
      change (in_round C (S k) ?t) with (in_round C k (fun r => C (fun a => t (next r, a)))).
      apply (expect_below _ HR). intros r.
      apply Rplus_le_compat; apply Rmult_le_compat_l; try lra; [exact (refreshed (next r))|].
      destruct HQ as (_ & _ & _ & Adds), Hsmall as (_ & _ & White).
      specialize (Adds (rest p r) _ _ 1 1 (White _ _ p (Hball (next r)) (Hball (past r)))).
      rewrite (expect_ext E _ (fun a => Q (rest p (next r, (false, a))))) in Adds.
      { unfold gain, stride. lra. }
      intros a. f_equal. extensionality i. extensionality j. unfold rest, noise_of.
      rewrite (seen_next _ _ _ _ _ _ (next r, _)). cbn [past fst snd]. rewrite seen_next.
      cbn [page]. at_reals. lra.
    Qed.

    Lemma page_rest : M (fun r => Q (rest p r))
      <= fresh + (1 - chance) / chance * gain * (mean_stride P C K u * mean_stride P C K u).
    Proof.
      pose proof (lt_0_INR K HK) as PK. unfold mean_stride. rewrite (rms_squared _ HM).
      set (moves k := in_round C k (fun r => stride P u r * stride P u r)).
      set (excess k := Rmax 0 (size_in k - fresh)).
      assert (Pgain : 0 <= gain).
      { destruct Hsmall as [? _]. apply Rmult_le_pos; [apply HQ|apply over_nonneg; nra]. }
      assert (Sum : chance * sum (seq 0 K) excess
                    <= excess 0%nat + sum (seq 0 K) (fun k => (1 - chance) * gain * moves k)).
      { apply filter_sum; [easy|intros; apply Rmax_l|]. intros k. pose proof (page_recursion k).
        pose proof (Rmax_l _ _ : _ <= excess k). pose proof (Rmax_r _ _ : _ <= excess k).
        assert (0 <= gain * moves k).
        { apply Rmult_le_pos, (expect_nonneg _ (in_round_expectation C HC k)); [easy|].
          intros. apply Rle_0_sqr. }
        fold (moves k) in *. apply Rmax_lub; nra. }
      replace (excess 0%nat) with 0 in Sum
        by (pose proof page_starts; unfold excess; rewrite Rmax_left; lra).
      unfold moves in Sum. rewrite sum_scale, <- over_rounds_sum in Sum by easy.
      pose proof (sum_le (seq 0 K) _ excess (fun k _ => Rmax_r 0 (size_in k - fresh))) as Less.
      unfold size_in in Less.
      rewrite sum_minus, sum_const, seq_length, <- over_rounds_sum in Less by easy.
      apply (Rmult_le_reg_l (chance * INR K)); [nra|]. rewrite Rmult_plus_distr_l.
      set (moved := M (fun r => stride P u r * _)) in *.
      replace (_ * (_ * moved)) with ((1 - chance) * gain * (INR K * moved)) by (field; lra). nra.
    Qed.
  End Measure.

  Theorem br_fedbip_converges : let tau := page_lag kappa (INR (n - f)) ell chance batch in
    lagged_steps c eta tau ->
    mean_error P C K u
    <= lagged_bound c eta away (INR K) tau (sampled_error kappa (INR (n - f)) zeta sigma refresh).
  Proof.
    intros tau (Hsteps & Same & Feedback & Room). pose proof Hsmall as (Hbatch & Pell & _).
    pose proof (noise_weight_nonneg kappa (INR (n - f))).
    set (s := sqrt ((1 - chance) / (chance * batch))).
    assert (Ps : 0 <= ell * s) by (apply Rmult_le_pos, sqrt_pos; easy).
    apply (converges_with_lag P c eta away C K _ _ HP Hsteps Hstart HC HK
             (solver_follows P rule eta reply attack start) _ _ Same);
               [| |exact Feedback|exact Room].
    { now apply Rmult_le_pos. }
    intros p. pose proof Hlarge as [Hrefresh Hsigma]. destruct (Hsigma p) as [Psigma _].
    destruct (batch_noise _ _ Psigma Hrefresh) as [Pe Square].
    eapply Rle_trans;
      [apply (miss_by_rest P n f kappa rule C K Hrule HK _ _ _ _ p zeta HC Hzeta), Hstart|].
      set (moved := mean_stride P C K u).
    pose proof (Rmult_le_pos _ _ Ps (rms_nonneg _ _ : 0 <= moved)) as Pm.
    eapply Rle_trans; [apply Rplus_le_compat_l,
      (rest_of_noise P n f kappa rule C K Hrule HK E _ (rest p)
         (sigma p / sqrt refresh + ell * s * moved)); try easy; [lra|]|].
    2: { unfold tau, page_lag, sampled_error. in_reals. fold s.
         change (mean_stride _ _ _ _) with moved. lra. }
    intros Q share HQ. apply (Rle_trans _ _ _ (page_rest p Q share HQ)). fold moved.
    assert (Root : (1 - chance) / chance = s * s * batch).
    { unfold s. rewrite sqrt_sqrt by (apply over_nonneg; nra). field. lra. }
    rewrite <- Square, Root. pose proof (Rmult_le_pos _ _ (proj1 HQ) (Rmult_le_pos _ _ Pe Pm)).
    replace (s * s * batch * _) with (share * (s * s * ell * ell)) by (field; lra). lra.
  Qed.
End Page.
