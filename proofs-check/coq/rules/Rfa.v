(** Guarded RFA, for any number of steps and any smoothing. *)

From Byzopt Require Import Ranking Trimming.

Lemma guarded_descends n d steps nu (x : rows) v :
  total_distance n d x (guarded n d steps nu x v) <= total_distance n d x v.
Proof.
  revert v. induction steps as [|steps IH]; intros v; cbn [guarded at_most reals]; [lra|].
  destruct Rle_dec; [|lra]. eapply Rle_trans; [apply IH|easy].
Qed.

Lemma distances_at_most d S x v a : (0 < length S)%nat -> 0 <= a ->
  dist2 d v (mean S x) <= a * variance d S x ->
  sum S (fun i => dist d v (x i)) <= size S * (sqrt (1 + a) * sqrt (variance d S x)).
Proof.
  intros HS Ha H. pose proof (variance_nonneg d S x) as HV.
  apply le_of_squares; [repeat apply Rmult_le_pos; auto using pos_INR, sqrt_pos|].
  eapply Rle_trans; [apply square_of_sum|].
  rewrite (sum_ext _ _ _ (fun i _ => dist_squared d v (x i))), sum_dist2 by easy.
  apply (Rmult_le_compat_l _ _ _ (pow2_ge_0 (size S))) in H. rewrite <- sqrt_mult by lra.
  assert (P : 0 <= (1 + a) * variance d S x) by (apply Rmult_le_pos; lra).
  apply sqrt_sqrt, (f_equal (Rmult (size S ^ 2))) in P. lra.
Qed.

Theorem rfa_robust n f d steps nu : (2 * f < n)%nat ->
  robust n f d (rfa_kappa n f) (rfa n f d steps nu).
Proof.
  intros Hn x S HS. pose proof HS as (_ & _ & HL). pose proof (variance_nonneg d S x) as HV.
  pose proof (cwtm_robust n f d Hn x S HS) as Start.
  pose proof (guarded_descends n d steps nu x (cwtm n f x)) as Descent.
  unfold rfa, rfa_kappa, total_distance in *. at_reals. simpl (INR 1). apply dist2_le; [easy|].
  set (start := cwtm n f x) in *. set (v := guarded _ _ _ _ _ _) in *.
  assert (Hm : 0 < INR (n - 2 * f)) by (apply lt_0_INR; lia).
  assert (Hr : 0 <= cwtm_kappa n f) by (apply over_nonneg; apply pos_INR).
  assert (Ef : INR f = INR (n - 2 * f) * cwtm_kappa n f)
    by (unfold cwtm_kappa; at_reals; field; lra).
  assert (Eh : size S = INR (n - 2 * f) + INR f) by (rewrite <- plus_INR; f_equal; lia).
  set (r := cwtm_kappa n f) in *.
  pose proof (distances_at_least d S x v ltac:(lia)) as End.
  pose proof (distances_at_most d S x start r ltac:(lia) Hr Start) as Begin.
  apply dist_le in Start; [|easy..].
  destruct (sum_attackers n f S HS) as (Attackers & HA & Split); [lia|]. rewrite !Split in Descent.
  assert (Fall : sum Attackers (fun i => dist d start (x i) - dist d v (x i))
                 <= size Attackers * (dist d v (mean S x) + sqrt r * sqrt (variance d S x))).
  { apply sum_at_most. intros i _. pose proof (triangle d start v (x i)).
    pose proof (triangle d start (mean S x) v). rewrite (dist_sym d v (mean S x)). lra. }
  rewrite sum_minus, HA in Fall. rewrite Eh, Ef in *. apply (Rmult_le_reg_l _ _ _ Hm). lra.
Qed.
