(** BR-FedBi converges on exact replies that are up to T rounds old, with the same floor. *)

From Byzopt Require Export Noise Lag.

Lemma apart_triangle P u v w : apart P u w <= apart P u v + apart P v w.
Proof.
  pose proof (triangle (dim_x P) (u OfX) (v OfX) (w OfX)).
  pose proof (triangle (dim_y P) (u OfY) (v OfY) (w OfY)).
  pose proof (triangle (dim_y P) (u OfZ) (v OfZ) (w OfZ)). unfold apart. lra.
Qed.

Section Stale.
  Variables (P : problem) (c : constants R) (zeta : part -> R) (ell : R).
  Variables (n f : nat) (kappa : R) (rule : nat -> rows -> vector).
  Hypotheses (HP : regular P c) (Hzeta : similar P zeta) (Hell : messages_lipschitz P ell).
  Hypothesis Hrule : tolerates P n f kappa rule.

  (** The ages may be random, or chosen by the attackers. *)
  Context {D : Type} (E : (D -> R) -> R).
  Variables (age : list (point * D) -> nat -> nat) (T : nat).
  Hypotheses (HE : is_expectation E) (Hage : forall seen i, (age seen i <= T)%nat).

  Variables (eta away : part -> R) (start : point) (K : nat).
  Hypotheses (Hstart : starts_within P start away) (HK : (0 < K)%nat).

  Variable attack : round D -> nat -> point.
  Local Notation reply := (stale age (message P)).
  Local Notation u := (solver P eta reply attack rule start).
  Local Notation seen := (seen P rule eta reply attack start).
  Local Notation M := (over_rounds E K).
  Let HM := over_rounds_expectation E HE K HK.
  Let Hball draws := solver_in_ball P rule eta reply attack start draws (proj1 Hstart).

  (** The length of the last k steps. *)
  Fixpoint travelled (k : nat) (draws : list D) : R :=
    match k, draws with
    | S k, a :: before => stride P u (before, a) + travelled k before
    | _, _ => 0
    end.

  Lemma travelled_nonneg k draws : 0 <= travelled k draws.
  Proof.
    revert draws. induction k as [|k IH]; intros [|a before]; cbn [travelled]; try lra.
    apply Rplus_le_le_0_compat; [apply apart_nonneg|easy].
  Qed.

  Lemma travelled_rms k : rms M (fun r => travelled k (past r)) <= INR k * mean_stride P E K u.
  Proof.
    induction k as [|k IH]; [cbn [travelled INR]; rewrite (rms_const _ HM); lra|].
    apply (Rle_trans _ (rms M (fun r => stride P u r + travelled k (past r)))).
    2: { eapply Rle_trans; [apply (rms_plus _ HM)|]. rewrite S_INR. fold (mean_stride P E K u). lra.
    }
    set (t draws := travelled (S k) draws * travelled (S k) draws).
    assert (Fall : M (fun r => t (past r) - t (next r)) <= 0 / INR K).
    { apply (telescope E HE K HK). intros draws. unfold t. cbn [travelled]. nra. }
    apply sqrt_le_1_alt. eapply Rle_trans; [apply (expect_below _ HM 1 1
      (fun r => t (past r) - t (next r))
      (fun r => (stride P u r + travelled k (past r)) *
        (stride P u r + travelled k (past r))))|lra].
    intros [before a]. unfold t. cbn [past fst]. change (travelled (S k) (next (before, a)))
      with (stride P u (before, a) + travelled k before). lra.
  Qed.

  Lemma old_point m : forall k draws other, (m <= k)%nat -> (m <= length (seen draws))%nat ->
    let old := nth m (u draws :: map fst (seen draws)) other in
    in_ball P (old OfZ) /\ apart P (u draws) old <= travelled k draws.
  Proof.
    induction m as [|m IH]; intros k draws other Hk Hm.
    { split; [apply Hball|]. unfold apart. cbn [nth]. rewrite !dist_self, !Rplus_0_r.
      apply travelled_nonneg. }
    destruct k as [|k], draws as [|a before]; try (cbn in Hm; lia).
    rewrite (seen_next P rule eta reply attack start (before, a) : seen (a :: before) = _) in *.
    destruct (IH k before other) as [Inside Near]; [lia|cbn [length past fst] in Hm; lia|].
    split; [exact Inside|]. apply (Rle_trans _ _ _ (apart_triangle P _ (u before) _)).
    now apply Rplus_le_compat_l.
  Qed.

  Theorem stale_rows_converge : let tau := stale_lag kappa ell (INR T) in
    lagged_steps c eta tau ->
    mean_error P E K u <= lagged_bound c eta away (INR K) tau (fun p => sqrt kappa * zeta p).
  Proof.
    intros tau (Hsteps & Same & Feedback & Room). destruct Hell as [Pell Lipschitz].
    pose proof Hrule as (_ & _ & Pk & _).
    destruct (some_members P n f kappa rule Hrule) as [Hsome _].
    assert (Pt : 0 <= sqrt (1 + kappa) * ell) by (apply Rmult_le_pos; [apply sqrt_pos|easy]).
    apply (converges_with_lag P c eta away E K _ _ HP Hsteps Hstart HE HK
             (solver_follows P rule eta reply attack start) _ _ Same);
               [| |exact Feedback|exact Room].
    { apply Rmult_le_pos; [exact Pt|apply pos_INR]. }
    intros p. eapply Rle_trans;
      [apply (miss_by_rest P n f kappa rule E K Hrule HK _ _ _ _ p zeta HE Hzeta), Hstart|].
      apply Rplus_le_compat_l.
    unfold tau, stale_lag. in_reals. rewrite Rmult_assoc.
    eapply Rle_trans; [|apply Rmult_le_compat_l, travelled_rms; exact Pt].
    rewrite <- (rms_scale _ HM) by easy. apply (rms_le _ HM). intros r.
    set (rest i j := _ - message P i (u (past r)) p j). set (way := ell * travelled T (past r)).
    assert (Pw : 0 <= way) by (apply Rmult_le_pos, travelled_nonneg; easy).
    assert (Power : power (dim P p) (members P) rest <= way * way).
    { apply over_le; [now apply size_pos|]. rewrite Rmult_comm. apply sum_at_most. intros i Hi.
      rewrite <- dist_squared. enough (dist (dim P p) (rest i) origin <= way)
        by (apply Rmult_le_compat; (easy || apply dist_nonneg)).
      unfold rest, stale. set (m := Nat.min _ _).
      destruct (old_point m T (past r) (fun _ _ => zero)) as [Inside Near].
      { eapply Nat.le_trans; [apply Nat.le_min_l|apply Hage]. }
      { eapply Nat.le_trans; [apply Nat.le_min_r|]. exact (Nat.eq_le_incl _ _ (Nat.sub_0_r _)). }
      eapply Rle_trans; [|apply Rmult_le_compat_l, Near; easy].
      eapply Rle_trans; [|apply (Lipschitz i _ _ p Hi (Hball _) Inside)]. right.
      rewrite (dist_sym _ (message P i _ p)). apply dist_same. intros j. apply Rminus_0_r. }
    rewrite power_splits, <- len_squared, <- (sqrt_sqrt (variance _ _ _)) in Power
      by (easy || apply variance_nonneg).
    fold (sd (dim P p) (members P) rest) in Power. rewrite Rmult_assoc. fold way. split.
    { apply Rplus_le_le_0_compat; [apply Rmult_le_pos|]; apply sqrt_pos. }
    set (a := sd _ _ _) in *. set (b := len _ _) in *.
    apply le_of_squares; [apply Rmult_le_pos; [apply sqrt_pos|easy]|].
    replace (_ * way * _) with (sqrt (1 + kappa) * sqrt (1 + kappa) * (way * way)) by lra.
    rewrite sqrt_sqrt by lra. rewrite <- (sqrt_sqrt kappa Pk) at 3.
    pose proof (pow2_ge_0 (a - sqrt kappa * b)).
    apply (Rmult_le_compat_l (1 + sqrt kappa * sqrt kappa)) in Power; [lra|nra].
  Qed.
End Stale.
