(** Guarded RFA with weights, for any number of steps and any smoothing. *)

From Byzopt Require Import WeightedTrimming.

Lemma weighted_guarded_descends n d w steps nu (x : rows) v :
  weighted_distance n d w x (weighted_guarded n d w steps nu x v) <= weighted_distance n d w x v.
Proof.
  revert v. induction steps as [|steps IH]; intros v; cbn [weighted_guarded at_most reals]; [lra|].
  destruct Rle_dec; [|lra]. eapply Rle_trans; [apply IH|easy].
Qed.

Section Distances.
  Variables (d : nat) (S : list nat) (w : nat -> R) (x : rows) (v : vector).
  Hypotheses (nonneg : forall i, 0 <= w i) (positive : 0 < sum S w).
  Local Notation mu := (weighted_mean S w x).
  Local Notation V := (weighted_variance d S w x).

  Lemma weighted_distances_at_least :
    sum S w * dist d v mu <= sum S (fun i => w i * dist d v (x i)).
  Proof.
    destruct (dist_nonneg d v mu) as [P| <-].
    - apply (Rmult_le_reg_l _ _ _ P). rewrite <- sum_scale, Rmult_comm, Rmult_assoc, dist_squared.
      rewrite <- weighted_sum_inner by easy. apply sum_le. intros i _. rewrite !(dist_sym d v).
      pose proof (Rmult_le_compat_l _ _ _ (nonneg i) (proj2 (inner_bounds d (x i) v mu v))). lra.
    - rewrite Rmult_0_r. apply weighted_nonneg; auto using dist_nonneg.
  Qed.

  Lemma weighted_distances_at_most a : 0 <= a -> dist2 d v mu <= a * V ->
    sum S (fun i => w i * dist d v (x i)) <= sum S w * (sqrt (1 + a) * sqrt V).
  Proof.
    intros Ha H. pose proof (weighted_variance_nonneg d S w nonneg positive x) as HV.
    apply le_of_squares; [repeat apply Rmult_le_pos; auto using sqrt_pos, Rlt_le|].
    eapply Rle_trans; [apply (weighted_square S w (fun i => dist d v (x i)) nonneg)|].
    rewrite (sum_ext S _ _ (fun i _ => f_equal (Rmult (w i)) (dist_squared d v (x i)))).
    rewrite weighted_sum_dist2, <- sqrt_mult by lra.
    apply (Rmult_le_compat_l _ _ _ (pow2_ge_0 (sum S w))) in H.
    assert (P : 0 <= (1 + a) * V) by (apply Rmult_le_pos; lra).
    apply sqrt_sqrt, (f_equal (Rmult (sum S w ^ 2))) in P. lra.
  Qed.
End Distances.

Theorem weighted_rfa_robust n f d w steps nu : shares n f w ->
  weighted_robust n f d w (weighted_rfa_kappa n f w) (weighted_rfa n f d w steps nu).
Proof.
  intros Valid x S HS HL. pose proof (honest_mass n f w S Valid HS HL) as Heavy.
  pose proof (weighted_cwtm_robust n f d w Valid x S HS HL) as Start.
  pose proof (weighted_guarded_descends n d w steps nu x (weighted_cwtm n f w x)) as Descent.
  pose proof (hostile_share_range n f w Valid) as Ho. destruct Valid as (Hw & One & _).
  assert (Pos : 0 < sum S w) by lra. pose proof (weighted_variance_nonneg d S w Hw Pos x) as HV.
  unfold weighted_rfa, weighted_rfa_kappa, weighted_distance in *. at_reals. simpl (INR 1).
  apply dist2_le; [easy|].
  set (start := weighted_cwtm n f w x) in *. set (v := weighted_guarded _ _ _ _ _ _ _) in *.
  assert (Er : weighted_cwtm_kappa n f w = hostile_share n f w / (1 - 2 * hostile_share n f w))
    by now rewrite <- margin_eq.
  set (r := weighted_cwtm_kappa n f w) in *. set (omega := hostile_share n f w) in *.
  assert (Hr : 0 <= r) by (rewrite Er; apply over_nonneg; lra).
  pose proof (weighted_distances_at_least d S w x v Hw Pos) as End.
  pose proof (weighted_distances_at_most d S w x start Hw Pos r Hr Start) as Begin.
  apply dist_le in Start; [|easy..].
  destruct (the_others n S HS) as (A & _ & _ & _ & Split). rewrite !Split in Descent.
  rewrite Split in One. set (mu := weighted_mean S w x) in *.
  set (deviation := sqrt (weighted_variance d S w x)) in *.
  assert (Fall : sum A (fun i => w i * (dist d start (x i) - dist d v (x i)))
                 <= sum A w * (dist d v mu + sqrt r * deviation)).
  { apply weighted_at_most; [easy|]. intros i _ _. pose proof (triangle d start v (x i)).
    pose proof (triangle d start mu v). rewrite (dist_sym d v mu). lra. }
  rewrite (sum_ext A _ _ (fun i _ => Rmult_minus_distr_l _ _ _)), sum_minus in Fall.
  assert (Odds : sum A w <= r * (1 - 2 * sum A w)).
  { apply (Rle_trans _ (r * (1 - 2 * omega))); [|apply Rmult_le_compat_l; lra].
    replace (r * _) with omega by (rewrite Er; field; lra). lra. }
  assert (P : 0 <= (sqrt (1 + r) + sqrt r) * deviation).
  { apply Rmult_le_pos; [apply Rplus_le_le_0_compat|]; apply sqrt_pos. }
  apply (Rmult_le_compat_l _ _ _ P) in Odds. apply (Rmult_le_reg_l (1 - 2 * sum A w)); [lra|].
  replace (sum S w) with (1 - sum A w) in End, Begin by lra.
  clear - End Begin Fall Descent Odds. lra.
Qed.
