(** The iteration converges if the errors of its directions grow with its steps. *)

From Byzopt Require Export Convergence.

(** The conditions on the steps. *)
Definition lagged_steps (c : constants R) (eta : part -> R) (tau : R) : Prop :=
  short_steps c eta /\ eta OfZ = eta OfY /\
  feedback c eta tau < 1 /\ 0 < room c eta (lagged_drift c eta tau).

Section Lag.
  Variables (P : problem) (c : constants R) (eta away : part -> R).
  Context {D : Type} (E : (D -> R) -> R) (K : nat).
  Variables (u : list D -> point) (given : round D -> point).
  Local Notation M := (over_rounds E K).
  Local Notation miss := (miss P E K u given).
  Local Notation speed := (speed P E K given).

  (** The length of a step, and its root mean square. *)
  Definition stride (r : round D) : R := apart P (u (next r)) (u (past r)).
  Definition mean_stride : R := rms M stride.

  Hypotheses (HP : regular P c) (Hsteps : short_steps c eta) (Hstart : starts_within P (u []) away).
  Hypotheses (HE : is_expectation E) (HK : (0 < K)%nat) (Hfollows : follows P eta u given).
  Let HM := over_rounds_expectation E HE K HK.
  Let Hball := stays_in_ball P eta away u given Hstart Hfollows.

  Lemma stride_by_speeds :
    mean_stride <= eta OfX * speed OfX + eta OfY * speed OfY + eta OfZ * speed OfZ.
  Proof.
    destruct Hsteps as (? & ? & ?). apply (rms_below_3 _ HM); try lra. intros r.
    split; [apply apart_nonneg|]. unfold stride, apart. rewrite Hfollows, step_parts. cbn [by_part].
    assert (Moved : forall p, 0 < eta p ->
      dist (dim P p) (fun j => u (past r) p j - eta p * given r p j) (u (past r) p)
      <= eta p * len (dim P p) (given r p)).
    { intros p Hp. rewrite dist_sym. right. apply dist_scaled; intros; unfold origin; lra. }
    repeat apply Rplus_le_compat; [now apply (Moved OfX)|now apply (Moved OfY)|].
    eapply Rle_trans; [apply project_nearer, Hball|now apply (Moved OfZ)].
  Qed.

  Lemma speeds_by_distances :
    speed OfY <= 1 * miss OfY + l_yy c * mean_off_y P E K u /\
    speed OfZ <= 1 * miss OfZ + l_yy c * mean_off_z P E K u + m_z c * mean_off_y P E K u.
  Proof.
    destruct (constants_valid _ _ HP) as (Hmu & _ & _ & ? & _).
    split; [apply (rms_below _ HM)|apply (rms_below_3 _ HM)]; try lra; intros r;
      (split; [apply len_nonneg|]); cbn [dim by_part].
    - pose proof (direction_y _ _ HP _ (Hball (past r))) as Near. rewrite <- Rplus_0_r in Near.
      apply (direction_length _ _ _ _ _ _ _ Hmu) in Near. unfold off_y.
      pose proof (len_by_dist (dim_y P) (given r OfY) (direction P (u (past r)) OfY)). lra.
    - pose proof (direction_z _ _ HP _ (Hball (past r))) as Near.
      apply (direction_length _ _ _ _ _ _ _ Hmu) in Near. unfold off_z.
      pose proof (len_by_dist (dim_y P) (given r OfZ) (direction P (u (past r)) OfZ)). lra.
  Qed.

  Theorem converges_with_lag error tau : eta OfZ = eta OfY -> 0 <= tau ->
    (forall p, miss p <= error p + tau * mean_stride) ->
    feedback c eta tau < 1 -> 0 < room c eta (lagged_drift c eta tau) ->
    mean_error P E K u <= lagged_bound c eta away (INR K) tau error.
  Proof.
    intros Same Htau Miss Feedback. apply (converges_by_bias P c eta away E K u given); try easy.
    pose proof (constants_valid _ _ HP) as Hc. destruct (gains_nonneg c Hc) as [Hky Hkz].
    destruct Hc as (Hmu & _ & _ & Hm & _). pose proof Hsteps as (_ & [Heta _] & _).
    pose proof (bias_by_errors P c eta away E K u given HP Hsteps Hstart HE HK Hfollows) as Bias.
    pose proof (y_tracks P c eta away E K u given HP Hsteps Hstart HE HK Hfollows) as By.
    pose proof (z_tracks P c eta away E K u given HP Hsteps Hstart HE HK Hfollows) as Bz.
    pose proof stride_by_speeds as Stride. destruct speeds_by_distances as [Sy Sz].
    rewrite Same in *. set (k := 1 + l_yy c / mu c). set (N := l_yy c + k * m_z c).
    assert (Pk : 0 <= k) by (pose proof (over_nonneg (l_yy c) (mu c)); unfold k; lra).
    assert (Pm : 0 <= m_z c / mu c) by (apply over_nonneg; lra).
    set (fixed := k * (1 + m_z c / mu c) * error OfY + k * error OfZ
                  + N * start_error c eta away (INR K) OfY
                  + l_yy c * start_error c eta away (INR K) OfZ).
    set (moving := (N * l_y c + l_yy c * l_z c) / mu c).
    assert (Speeds : speed OfY + speed OfZ <= fixed + moving * eta OfX / eta OfY * speed OfX
                                               + k * (2 + m_z c / mu c) * tau * mean_stride).
    { apply (Rmult_le_compat_l (l_yy c)) in Bz; [|lra].
      apply (Rmult_le_compat_l N) in By; [|unfold N; nra].
      pose proof (Rmult_le_compat_l _ _ _ Pk (Miss OfZ)) as Mz.
      pose proof (Miss OfY) as My. apply (Rmult_le_compat_l (k * (1 + m_z c / mu c))) in My; [|nra].
      apply Rle_minus in Sy, Sz, By, Bz, My, Mz. apply Rminus_le.
      match type of Sy with ?a <= 0 => match type of Sz with ?b <= 0 =>
      match type of By with ?d <= 0 => match type of Bz with ?e <= 0 =>
      match type of My with ?g <= 0 => match type of Mz with ?h <= 0 =>
        apply (Rle_trans _ (a + b + d + e + g + h)); [right|lra] end end end end end end.
      unfold fixed, moving, N, k. field. lra. }
    assert (Solved : mean_stride
      <= (eta OfY * fixed + eta OfX * (1 + moving) * speed OfX) / (1 - feedback c eta tau)).
    { apply le_over; [lra|]. apply (Rmult_le_compat_l (eta OfY)) in Speeds; [|lra].
      replace (moving * eta OfX / eta OfY) with (/ eta OfY * (moving * eta OfX)) in Speeds by lra.
      rewrite !(Rmult_plus_distr_l (eta OfY)), <- !(Rmult_assoc (eta OfY)), Rinv_r in Speeds by lra.
      unfold feedback. in_reals. fold k. lra. }
    apply (Rmult_le_compat_l ((1 + k_y c + k_z c) * tau)) in Solved; [|nra].
    apply (bias_le P c eta away E K u given HP) in Miss.
    unfold lagged_bias, lagged_drift, lag_weight, bias, weighted in *. in_reals.
    fold k N. fold fixed moving. lra.
  Qed.
End Lag.
