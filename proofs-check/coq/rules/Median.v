(** The geometric median, exact and to a residual. No search is modelled: the bound holds for any
    point, in terms of the stopping test that [gm] computes at its output. *)

From Byzopt Require Export Ranking.

Definition geometric_median (n d : nat) (x : rows) (v : vector) : Prop :=
  forall u, total_distance n d x v <= total_distance n d x u.

Lemma below_all_multiples c K : (forall t, 0 < t -> c <= t * K) -> c <= 0.
Proof.
  intros H. destruct (Rle_dec K 0); [specialize (H 1); lra|]. apply Rnot_lt_le. intros P.
  assert (Ht : 0 < c / (K + 1)) by (apply Rdiv_lt_0_compat; lra). specialize (H _ Ht).
  assert (c / (K + 1) * (K + 1) = c) by (field; lra). lra.
Qed.

Section Towards.
  Variables (n d : nat) (x : rows) (v u : vector).
  Hypothesis apart : 0 < dist d u v.

  (** Of the angle at v between u and row i. A row at v resists any move, so it counts as -1. *)
  Definition cosine (i : nat) : R :=
    if Rle_dec (dist d v (x i)) 0 then -1 else inner d (x i) v u v / (dist d v (x i) * dist d u v).

  Lemma cosine_spec i :
    -1 <= cosine i <= 1 /\ inner d (x i) v u v = dist d v (x i) * cosine i * dist d u v.
  Proof.
    pose proof (inner_bounds d (x i) v u v) as B. rewrite (dist_sym d (x i)) in B.
    pose proof (dist_nonneg d v (x i)). unfold cosine. destruct Rle_dec.
    - replace (dist d v (x i)) with 0 in * by lra. lra.
    - assert (0 < dist d v (x i) * dist d u v) by (apply Rmult_lt_0_compat; lra).
      repeat split; [apply le_over; lra|apply over_le; lra|field; lra].
  Qed.

  Lemma sum_cosines :
    sum (seq 0 n) cosine = inner d (pull n d x v) origin u v / dist d u v - copies n d x v.
  Proof.
    unfold inner, pull, copies, origin. at_reals.
    erewrite (sum_ext (seq 0 d)) by (intros; now rewrite Rminus_0_r, Rmult_comm, <- sum_scale).
    rewrite sum_swap, <- sum_over, <- sum_minus. apply sum_ext. intros i _.
    unfold cosine. destruct Rle_dec.
    - rewrite (sum_flat _ _ 0) by (intros; lra). simpl. lra.
    - rewrite (sum_ext _ _ (fun j => (x i j - v j) * (u j - v j) / dist d v (x i)))
        by (intros; lra).
      rewrite sum_over. unfold inner. field. lra.
  Qed.

  Lemma cosines_below_residual : sum (seq 0 n) cosine <= residual n d x v.
  Proof.
    destruct (inner_bounds d (pull n d x v) origin u v) as [_ B]. apply over_le in B; [|easy].
    rewrite sum_cosines. unfold residual. at_reals. fold origin. destruct Rle_dec; lra.
  Qed.

  (** The point at the distance t from v towards u. *)
  Definition moved (t : R) : vector := fun j => v j + t / dist d u v * (u j - v j).

  Lemma short_step t i : 0 < t ->
    dist d (moved t) (x i) <= dist d v (x i) - t * cosine i + t * t * (1 / (2 * dist d v (x i))).
  Proof.
    intros Ht. destruct (cosine_spec i) as [_ Hc]. set (E := dist d u v) in *.
    assert (D : dist2 d (moved t) (x i)
                = dist2 d v (x i) - 2 * (t / E) * inner d (x i) v u v + t / E * (t / E) * dist2 d
                  u v).
    { unfold dist2, inner. rewrite <- !sum_scale, <- sum_minus, <- sum_plus.
      apply sum_ext. intros. unfold moved, E. ring. }
    rewrite Hc, <- !dist_squared in D. fold E in D. pose proof (dist_nonneg d v (x i)) as P.
    assert (Copy : dist d v (x i) = 0 -> cosine i = -1) by (unfold cosine; destruct Rle_dec; lra).
    set (a := dist d v (x i)) in *. set (b := dist d (moved t) (x i)) in *.
    assert (D' : b * b = a * a - 2 * t * a * cosine i + t * t) by (rewrite D; field; lra).
    clear D. destruct P as [P|P].
    - apply (Rmult_le_reg_l (2 * a)); [lra|]. pose proof (pow2_ge_0 (a - b)).
      replace (2 * a * (_ + _)) with (2 * a * a - 2 * t * a * cosine i + t * t) by (field; lra).
      lra.
    - rewrite <- P, Copy in * by easy. unfold Rdiv. rewrite Rmult_0_r, Rinv_0.
      apply le_of_squares; lra.
  Qed.

  (** Otherwise a short step towards u would lower the total distance. *)
  Lemma cosines_at_median : geometric_median n d x v -> sum (seq 0 n) cosine <= 0.
  Proof.
    intros Least. apply (below_all_multiples _ (sum (seq 0 n) (fun i => 1 / (2 * dist d v (x i))))).
    intros t Ht. specialize (Least (moved t)). unfold total_distance in Least. at_reals.
    pose proof (sum_le (seq 0 n) _ _ (fun i _ => short_step t i Ht)) as Each.
    rewrite sum_plus, sum_minus, !sum_scale in Each. apply (Rmult_le_reg_l t); lra.
  Qed.
End Towards.

Lemma near_by_cosines n f d S x v rho : honest n f S -> 0 <= rho < INR (n - 2 * f) ->
  (0 < dist d (mean S x) v -> sum (seq 0 n) (cosine d x v (mean S x)) <= rho) ->
  dist2 d v (mean S x) <= gm_kappa_at n f rho * variance d S x.
Proof.
  intros HS Hrho H. assert (Hn : (0 < n - 2 * f)%nat) by (apply INR_lt; simpl (INR 0); lra).
  pose proof HS as (_ & _ & HL). pose proof (variance_nonneg d S x) as HV.
  unfold gm_kappa_at. at_reals. pose proof (dist_squared d (mean S x) v) as Square.
  rewrite dist2_sym in Square. destruct (dist_nonneg d (mean S x) v) as [HE|HE].
  2: { rewrite <- Square, <- HE, Rmult_0_l. pose proof (pos_INR n).
       apply Rmult_le_pos; [apply over_nonneg; lra|easy]. }
  specialize (H HE). pose proof (cosine_spec d x v _ HE) as Spec.
  set (c := cosine _ _ _ _) in *. set (E := dist d (mean S x) v) in *. set (p i := Rmax (c i) 0).
  assert (Hh : 0 < size S) by (apply size_pos; lia).
  assert (Reach : size S * E <= sum S (fun i => dist d v (x i) * p i)).
  { apply (Rmult_le_reg_l _ _ _ HE). rewrite <- sum_scale.
    replace (E * (size S * E)) with (size S * dist2 d v (mean S x)) by (rewrite <- Square; lra).
    rewrite <- sum_inner by lia. apply sum_le. intros i _. destruct (Spec i) as [_ ->].
    rewrite (Rmult_comm E).
    apply Rmult_le_compat_r, Rmult_le_compat_l, Rmax_l; [lra|apply dist_nonneg]. }
  assert (Small : sum S (fun i => p i * p i) <= (size S + INR f + rho) / 2).
  { destruct (sum_attackers n f S HS) as (Attackers & <- & Split); [lia|]. rewrite Split in H.
    pose proof (sum_at_least Attackers c (-1) (fun i _ => proj1 (proj1 (Spec i)))).
    apply (Rle_trans _ (sum S (fun i => (1 + c i) / 2)));
      [|rewrite sum_over, sum_plus, sum_const; lra].
    apply sum_le. intros i _. destruct (Spec i) as [B _]. unfold p, Rmax. clearbody c. clear - B.
    destruct Rle_dec; nra. }
  pose proof (cauchy_schwarz S (fun i => dist d v (x i)) p) as C. cbv beta in C.
  apply (Rmult_le_compat_l _ _ _ (sum_squares_nonneg S (fun i => dist d v (x i)))) in Small.
  assert (P : 0 <= size S * E) by (apply Rmult_le_pos; lra).
  pose proof (Rle_trans _ _ _ (Rmult_le_compat _ _ _ _ P P Reach Reach) (Rle_trans _ _ _ C Small))
    as B.
  rewrite (sum_ext _ _ _ (fun i _ => dist_squared d v (x i))), sum_dist2 in B by lia.
  replace (_ * variance d S x) with ((INR n + rho) * variance d S x / (INR (n - 2 * f) - rho))
    by lra.
  apply le_over; [lra|]. replace n with (length S + f)%nat at 2 by lia.
  replace (n - 2 * f)%nat with (length S - f)%nat by lia. rewrite plus_INR, minus_INR by lia.
  rewrite <- Square in *. apply (Rmult_le_reg_l _ _ _ Hh). clear - B. lra.
Qed.

(** Any point at all, with the κ that a call of [gm] reports at its step limit. *)
Theorem gm_achieved n f d S x v rho : honest n f S -> residual n d x v <= rho < INR (n - 2 * f) ->
  dist2 d v (mean S x) <= gm_kappa_at n f rho * variance d S x.
Proof.
  intros HS H. apply near_by_cosines; [easy| |].
  - split; [|easy]. eapply Rle_trans; [|apply H]. unfold residual. at_reals. destruct Rle_dec; lra.
  - intros HE. eapply Rle_trans; [now apply cosines_below_residual|apply H].
Qed.

Theorem gm_robust n f d rule : (2 * f < n)%nat ->
  (forall x, residual n d x (rule x) <= gm_tolerance n f) -> robust n f d (gm_kappa n f) rule.
Proof.
  intros Hn H x S HS. apply gm_achieved; [easy|]. split; [easy|]. unfold gm_tolerance. at_reals.
  assert (0 < INR (n - 2 * f)) by (apply lt_0_INR; lia).
  rewrite (INR_IZR_INZ 1000), (INR_IZR_INZ 10). cbv [Z.of_nat Pos.of_succ_nat Pos.succ]. lra.
Qed.

Theorem exact_gm_robust n f d rule : (2 * f < n)%nat ->
  (forall x, geometric_median n d x (rule x)) -> robust n f d (INR n / INR (n - 2 * f)) rule.
Proof.
  intros Hn H x S HS. rewrite <- (Rplus_0_r (INR n)), <- (Rminus_0_r (INR (n - 2 * f))).
  apply near_by_cosines; [easy|split; [lra|apply lt_0_INR; lia]|]. intros.
  now apply cosines_at_median.
Qed.
