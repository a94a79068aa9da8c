(** The weighted geometric median, exact and to a residual. As in Median.v, no search is
    modelled. *)

From Byzopt Require Import Median WeightedGeometry.

Definition weighted_geometric_median (n d : nat) (w : nat -> R) (x : rows) (v : vector) : Prop :=
  forall u, weighted_distance n d w x v <= weighted_distance n d w x u.

Lemma weighted_cosines_below_residual n d w x v u : 0 < dist d u v ->
  weighted_sum (seq 0 n) w (cosine d x v u) <= weighted_residual n d w x v.
Proof.
  intros Apart. set (pull := weighted_pull n d w x v).
  assert (E : weighted_sum (seq 0 n) w (cosine d x v u)
              = inner d pull origin u v / dist d u v - weight_at n d w x v).
  { unfold inner, pull, weighted_pull, weight_at, origin. at_reals.
    erewrite (sum_ext (seq 0 d)) by (intros; now rewrite Rminus_0_r, Rmult_comm, <- sum_scale).
    rewrite sum_swap, <- sum_over, <- sum_minus. apply sum_ext. intros i _.
    unfold cosine. destruct Rle_dec.
    - rewrite (sum_flat _ _ 0) by (intros; lra). lra.
    - rewrite (sum_ext _ _ (fun j => w i / dist d v (x i) * ((x i j - v j) * (u j - v j))))
        by (intros; lra).
      rewrite sum_scale. unfold inner. field. lra. }
  destruct (inner_bounds d pull origin u v) as [_ B]. apply over_le in B; [|easy].
  rewrite E. unfold weighted_residual, norm. at_reals. fold origin pull. destruct Rle_dec; lra.
Qed.

Lemma weighted_cosines_at_median n d w x v u : (forall i, 0 <= w i) -> 0 < dist d u v ->
  weighted_geometric_median n d w x v -> weighted_sum (seq 0 n) w (cosine d x v u) <= 0.
Proof.
  intros Hw Apart Least. set (bend i := 1 / (2 * dist d v (x i))).
  apply (below_all_multiples _ (weighted_sum (seq 0 n) w bend)). intros t Ht.
  specialize (Least (moved d v u t)). unfold weighted_distance in Least. at_reals.
  pose proof (weighted_le (seq 0 n) w _ _ Hw (fun i _ _ => short_step d x v u Apart t i Ht)) as H.
  apply (Rle_trans _ _ _ Least) in H. revert H. cbv beta.
  rewrite (sum_ext _ (fun i => w i * (_ + _))
    (fun i => w i * dist d v (x i) - t * (w i * cosine d x v u i) + t * t * (w i * bend i)))
    by (intros; unfold bend; ring).
  rewrite sum_plus, sum_minus, !sum_scale. intros H. apply (Rmult_le_reg_l t); lra.
Qed.

Lemma weighted_near_by_cosines n f d w S x v rho :
  shares n f w -> among n S -> (n - f <= length S)%nat -> 0 <= rho < margin n f w ->
  let mu := weighted_mean S w x in
  (0 < dist d mu v -> weighted_sum (seq 0 n) w (cosine d x v mu) <= rho) ->
  dist2 d v mu <= weighted_gm_kappa_at n f w rho * weighted_variance d S w x.
Proof.
  intros Valid HS HL Hrho mu H. pose proof (honest_mass n f w S Valid HS HL) as Heavy.
  destruct Valid as (Hw & One & Half). assert (Pos : 0 < sum S w) by lra.
  pose proof (weighted_variance_nonneg d S w Hw Pos x) as HV.
  unfold weighted_gm_kappa_at. rewrite margin_eq in *. at_reals. simpl (INR 1).
  pose proof (dist_squared d mu v) as Square. rewrite dist2_sym in Square.
  destruct (dist_nonneg d mu v) as [HE|HE].
  2: { rewrite <- Square, <- HE, Rmult_0_l. apply Rmult_le_pos; [apply over_nonneg; lra|easy]. }
  specialize (H HE). pose proof (cosine_spec d x v _ HE) as Spec.
  set (c := cosine _ _ _ _) in *. set (E := dist d mu v) in *. set (p i := Rmax (c i) 0).
  assert (Reach : sum S w * E <= sum S (fun i => w i * (dist d v (x i) * p i))).
  { apply (Rmult_le_reg_l _ _ _ HE). rewrite <- sum_scale.
    replace (E * (sum S w * E)) with (sum S w * dist2 d v mu) by (rewrite <- Square; lra).
    unfold mu. rewrite <- weighted_sum_inner by easy. apply sum_le. intros i _. fold mu.
    destruct (Spec i) as [_ ->].
    assert (P : 0 <= E * (w i * dist d v (x i)))
      by (repeat apply Rmult_le_pos; [lra|easy|apply dist_nonneg]).
    pose proof (Rmult_le_compat_l _ _ _ P (Rmax_l (c i) 0)). unfold p. lra. }
  assert (Small : sum S (fun i => w i * (p i * p i)) <= (1 + rho) / 2).
  { destruct (the_others n S HS) as (A & _ & _ & _ & Split). rewrite Split in H, One.
    pose proof (weighted_at_least A w c (-1) Hw (fun i _ _ => proj1 (proj1 (Spec i)))).
    apply (Rle_trans _ (sum S (fun i => w i * ((1 + c i) / 2)))).
    - apply weighted_le; [easy|]. intros i _ _. destruct (Spec i) as [B _]. unfold p, Rmax.
      clearbody c. clear - B. destruct Rle_dec; nra.
    - rewrite (sum_ext S _ (fun i => (w i + w i * c i) / 2)) by (intros; lra).
      rewrite sum_over, sum_plus. lra. }
  pose proof (weighted_cauchy_schwarz S w (fun i => dist d v (x i)) p Hw) as C. cbv beta in C.
  rewrite (sum_ext S _ _ (fun i _ => f_equal (Rmult (w i)) (dist_squared d v (x i)))) in C.
  apply (Rmult_le_compat_l _ _ _ (weighted_nonneg S w _ Hw (fun i => dist2_nonneg d v (x i))))
    in Small.
  assert (P : 0 <= sum S w * E) by (apply Rmult_le_pos; lra).
  pose proof (Rle_trans _ _ _ (Rmult_le_compat _ _ _ _ P P Reach Reach) (Rle_trans _ _ _ C Small))
    as B.
  rewrite weighted_sum_dist2 in B by easy. fold mu in B. rewrite <- Square in *.
  set (V := weighted_variance d S w x) in *.
  assert (B' : sum S w * (E * E) <= (V + E * E) * ((1 + rho) / 2))
    by (apply (Rmult_le_reg_l _ _ _ Pos); clear - B; lra).
  apply (Rmult_le_compat_r _ _ _ (Rle_0_sqr E)) in Heavy. unfold Rsqr in Heavy.
  replace (_ * V) with ((1 + rho) * V / (1 - 2 * hostile_share n f w - rho)) by lra.
  apply le_over; [lra|]. clear - B' Heavy. lra.
Qed.

(** Any point at all, with the κ that a call of [gm] reports at its step limit. *)
Theorem weighted_gm_achieved n f d w S x v rho :
  shares n f w -> among n S -> (n - f <= length S)%nat ->
  weighted_residual n d w x v <= rho < margin n f w ->
  dist2 d v (weighted_mean S w x) <= weighted_gm_kappa_at n f w rho * weighted_variance d S w x.
Proof.
  intros Hw HS HL H. apply weighted_near_by_cosines; [easy..| |].
  - split; [|easy]. eapply Rle_trans; [|apply H]. unfold weighted_residual. at_reals.
    destruct Rle_dec; lra.
  - intros HE. eapply Rle_trans; [now apply weighted_cosines_below_residual|apply H].
Qed.

Theorem weighted_gm_robust n f d w rule : shares n f w ->
  (forall x, weighted_residual n d w x (rule x) <= weighted_gm_tolerance n f w) ->
  weighted_robust n f d w (weighted_gm_kappa n f w) rule.
Proof.
  intros Hw H x S HS HL. apply weighted_gm_achieved; [easy..|]. split; [easy|].
  apply hostile_share_range in Hw. unfold weighted_gm_tolerance. rewrite margin_eq. at_reals.
  rewrite (INR_IZR_INZ 1000), (INR_IZR_INZ 10). cbv [Z.of_nat Pos.of_succ_nat Pos.succ]. lra.
Qed.

Theorem exact_weighted_gm_robust n f d w rule : shares n f w ->
  (forall x, weighted_geometric_median n d w x (rule x)) ->
  weighted_robust n f d w (1 / margin n f w) rule.
Proof.
  intros Hw H x S HS HL. rewrite <- (Rplus_0_r 1), <- (Rminus_0_r (margin n f w)).
  apply weighted_near_by_cosines; [easy..| |].
  - apply hostile_share_range in Hw. rewrite margin_eq. lra.
  - intros. apply weighted_cosines_at_median; [apply Hw|easy..].
Qed.
