(** Distances, variances and the subset lemma. *)

From Byzopt Require Export Sums.

(** The variance of numbers. *)
Definition spread (S : list nat) (t : nat -> R) : R :=
  average S (fun i => (t i - average S t) * (t i - average S t)).

Lemma spread_nonneg S t : 0 <= spread S t.
Proof. apply average_nonneg. intros. apply Rle_0_sqr. Qed.

Lemma spread_opp S t : spread S (fun i => - t i) = spread S t.
Proof. unfold spread. rewrite average_opp. unfold average. f_equal. apply sum_ext. intros. lra. Qed.

Lemma dist2_nonneg d u v : 0 <= dist2 d u v.
Proof. apply sum_squares_nonneg. Qed.

Lemma dist2_sym d u v : dist2 d u v = dist2 d v u.
Proof. apply sum_ext. intros. lra. Qed.

Lemma variance_nonneg d S x : 0 <= variance d S x.
Proof. apply average_nonneg. intros. apply dist2_nonneg. Qed.

Lemma variance_perm d A B x : Permutation A B -> variance d A x = variance d B x.
Proof.
  intros P. unfold variance, dist2, mean, average.
  rewrite (sum_perm _ _ _ P), (Permutation_length P).
  f_equal. apply sum_ext. intros i _. apply sum_ext. intros j _. now rewrite (sum_perm _ _ _ P).
Qed.

Lemma variance_by_columns d S x :
  variance d S x = sum (seq 0 d) (fun j => spread S (fun i => x i j)).
Proof. unfold variance, spread, dist2, average at 1 2. now rewrite sum_swap, sum_over. Qed.

Lemma by_columns d S x v kappa :
  (forall j, (v j - mean S x j) * (v j - mean S x j) <= kappa * spread S (fun i => x i j)) ->
  dist2 d v (mean S x) <= kappa * variance d S x.
Proof. intros H. rewrite variance_by_columns, <- sum_scale. now apply sum_le. Qed.

Lemma sum_dist2 d S x v : (0 < length S)%nat ->
  sum S (fun i => dist2 d v (x i)) = size S * (variance d S x + dist2 d v (mean S x)).
Proof.
  intros HS. rewrite variance_by_columns. unfold dist2.
  rewrite sum_swap, <- sum_plus, <- sum_scale. apply sum_ext. intros j _.
  unfold spread. fold (mean S x j). set (m := mean S x j).
  rewrite Rmult_plus_distr_l, <- sum_average by easy.
  rewrite (sum_ext S _ (fun i => (x i j - m) * (x i j - m) + 2 * (m - v j) * x i j
                                 + (v j * v j - m * m))) by (intros; lra).
  rewrite sum_plus, sum_plus, sum_scale, sum_const, (sum_average S (fun i => x i j)) by easy.
  fold (mean S x j) m. lra.
Qed.

Lemma sum_pairs d S x : (0 < length S)%nat ->
  sum S (fun k => sum S (fun i => dist2 d (x k) (x i))) = size S * (2 * size S * variance d S x).
Proof.
  intros HS. rewrite (sum_ext _ _ _ (fun k _ => sum_dist2 d S x (x k) HS)).
  rewrite sum_scale, sum_plus, sum_const, (sum_average S) by easy. fold (variance d S x). lra.
Qed.

(** The subset lemma for numbers, for a part of at least |S| - q elements. *)
Lemma subset_spread S T q t :
  NoDup T -> incl T S -> (q < length S <= length T + q)%nat ->
  (average T t - average S t) * (average T t - average S t)
  <= INR q / INR (length S - q) * spread S t.
Proof.
  intros HT HS Hq. destruct (complement T S HT HS) as [U HU].
  pose proof (Permutation_length HU) as HL. rewrite app_length in HL.
  set (e i := t i - average S t). set (u := average T t - average S t).
  assert (Hin : sum T e = size T * u).
  { unfold e, u. rewrite sum_minus, sum_const, sum_average by lia. lra. }
  assert (Hout : sum U e = - size T * u).
  { enough (sum T e + sum U e = 0) by lra. rewrite <- sum_app, <- (sum_perm _ _ _ HU).
    unfold e. rewrite sum_minus, sum_const, sum_average by lia. lra. }
  assert (HV : size S * spread S t = sum T (fun i => e i * e i) + sum U (fun i => e i * e i)).
  { rewrite <- sum_app, <- (sum_perm _ _ _ HU). symmetry. apply sum_average. lia. }
  pose proof (square_of_sum T e) as CT. pose proof (square_of_sum U e) as CU.
  rewrite Hin in CT. rewrite Hout in CU. rewrite HL, plus_INR in HV.
  assert (PT : 0 < size T) by (apply size_pos; lia). pose proof (pos_INR (length U)) as PU.
  assert (Exact : size T * (u * u) <= size U * spread S t).
  { apply (Rmult_le_reg_l (size T + size U)); [lra|].
    assert (C : size T * (u * u) <= sum T (fun i => e i * e i))
      by (apply (Rmult_le_reg_l (size T)); lra).
    apply (Rmult_le_compat_l _ _ _ PU) in C. apply (f_equal (Rmult (size U))) in HV. lra. }
  replace (_ * spread S t) with (INR q * spread S t / INR (length S - q)) by lra.
  apply le_over; [apply lt_0_INR; lia|].
  assert (L1 : INR (length S - q) <= size T) by (apply le_INR; lia).
  assert (L2 : size U <= INR q) by (apply le_INR; lia).
  apply (Rmult_le_compat_l _ _ _ (Rle_0_sqr u)) in L1.
  apply (Rmult_le_compat_l _ _ _ (spread_nonneg S t)) in L2. unfold Rsqr in L1. lra.
Qed.

Lemma subset_variance d S T q x :
  NoDup T -> incl T S -> (q < length S <= length T + q)%nat ->
  dist2 d (mean T x) (mean S x) <= INR q / INR (length S - q) * variance d S x.
Proof. intros. apply by_columns. intros j. now apply subset_spread. Qed.

Theorem subset_lemma d S T x : NoDup T -> incl T S -> T <> [] ->
  dist2 d (mean T x) (mean S x) <= INR (length S - length T) / size T * variance d S x.
Proof.
  intros HT HS Hne. pose proof (NoDup_incl_length HT HS).
  assert (0 < length T)%nat by (destruct T; simpl; [easy|lia]).
  replace (length T) with (length S - (length S - length T))%nat at 2 by lia.
  apply subset_variance; auto. lia.
Qed.

Definition origin : vector := fun _ => 0.
Definition dist (d : nat) (u v : vector) : R := sqrt (dist2 d u v).

Lemma dist_nonneg d u v : 0 <= dist d u v.
Proof. apply sqrt_pos. Qed.

Lemma dist_sym d u v : dist d u v = dist d v u.
Proof. unfold dist. now rewrite dist2_sym. Qed.

Lemma dist_squared d u v : dist d u v * dist d u v = dist2 d u v.
Proof. apply sqrt_sqrt, dist2_nonneg. Qed.

(** ⟨u - v, u' - v'⟩ *)
Definition inner (d : nat) (u v u' v' : vector) : R :=
  sum (seq 0 d) (fun j => (u j - v j) * (u' j - v' j)).

Lemma inner_bounds d u v u' v' :
  - (dist d u v * dist d u' v') <= inner d u v u' v' <= dist d u v * dist d u' v'.
Proof.
  assert (P : 0 <= dist d u v * dist d u' v') by (apply Rmult_le_pos; apply dist_nonneg).
  assert (C : inner d u v u' v' * inner d u v u' v' <= dist2 d u v * dist2 d u' v')
    by apply cauchy_schwarz.
  rewrite <- !dist_squared in C.
  split; [enough (- inner d u v u' v' <= dist d u v * dist d u' v') by lra|];
    apply le_of_squares; lra.
Qed.

Lemma triangle d u v w : dist d u w <= dist d u v + dist d v w.
Proof.
  pose proof (dist_nonneg d u v). pose proof (dist_nonneg d v w).
  pose proof (inner_bounds d u v v w). apply le_of_squares; [lra|].
  assert (E : dist2 d u w = dist2 d u v + dist2 d v w + 2 * inner d u v v w).
  { unfold dist2, inner. rewrite <- sum_scale, <- !sum_plus. apply sum_ext. intros. lra. }
  rewrite <- !dist_squared in E. lra.
Qed.

Lemma dist_le d u v a V : 0 <= a -> 0 <= V -> dist2 d u v <= a * V -> dist d u v <= sqrt a * sqrt V.
Proof. intros. rewrite <- sqrt_mult by easy. now apply sqrt_le_1_alt. Qed.

Lemma dist2_le d u v c V : 0 <= V -> dist d u v <= c * sqrt V -> dist2 d u v <= c * c * V.
Proof.
  intros HV H. rewrite <- dist_squared, <- (sqrt_sqrt V HV).
  pose proof (dist_nonneg d u v) as P. pose proof (Rmult_le_compat _ _ _ _ P P H H). lra.
Qed.

Lemma sum_inner d S x v : (0 < length S)%nat ->
  sum S (fun i => inner d (x i) v (mean S x) v) = size S * dist2 d v (mean S x).
Proof.
  intros HS. unfold inner, dist2. rewrite sum_swap, <- sum_scale. apply sum_ext. intros j _.
  rewrite (sum_ext S _ (fun i => (mean S x j - v j) * (x i j - v j))) by (intros; lra).
  rewrite sum_scale, sum_minus, sum_const, (sum_average S (fun i => x i j)) by easy.
  fold (mean S x j). lra.
Qed.

Lemma distances_at_least d S x v : (0 < length S)%nat ->
  size S * dist d v (mean S x) <= sum S (fun i => dist d v (x i)).
Proof.
  intros HS. destruct (dist_nonneg d v (mean S x)) as [P| <-].
  - apply (Rmult_le_reg_l _ _ _ P). rewrite <- sum_scale, Rmult_comm, Rmult_assoc, dist_squared.
    rewrite <- sum_inner by easy. apply sum_le. intros i _.
    rewrite Rmult_comm, !(dist_sym d v). apply inner_bounds.
  - rewrite Rmult_0_r. apply sum_nonneg. intros. apply dist_nonneg.
Qed.

Lemma two_legs d u v w a A b B : 0 <= a -> 0 <= A -> 0 <= b -> 0 <= B ->
  dist2 d u v <= a * A -> dist2 d v w <= b * B -> dist2 d u w <= (a + b) * (A + B).
Proof.
  intros Ha HA Hb HB H1%dist_le H2%dist_le; try easy.
  assert (T : dist d u w <= sqrt a * sqrt A + sqrt b * sqrt B)
    by (pose proof (triangle d u v w); lra).
  pose proof (dist_nonneg d u w) as P. pose proof (Rmult_le_compat _ _ _ _ P P T T).
  rewrite <- dist_squared, <- (sqrt_sqrt a), <- (sqrt_sqrt A), <- (sqrt_sqrt b), <- (sqrt_sqrt B)
    by easy.
  pose proof (pow2_ge_0 (sqrt a * sqrt B - sqrt b * sqrt A)). lra.
Qed.

(** Two sums of differences that make up k·(u - w). *)
Lemma dist_by_parts d A B x p u w k :
  (forall j, k * (u j - w j) = sum A (fun i => x i j - p j) - sum B (fun i => x i j - p j)) ->
  k * dist d u w <= sum A (fun i => dist d (x i) p) + sum B (fun i => dist d (x i) p).
Proof.
  intros H. destruct (dist_nonneg d u w) as [P| <-].
  2: { rewrite Rmult_0_r. apply Rplus_le_le_0_compat; apply sum_nonneg; intros; apply dist_nonneg. }
  assert (E : k * dist2 d u w = sum A (fun i => inner d u w (x i) p) + sum B
    (fun i => - inner d u w (x i) p)).
  { rewrite sum_opp. unfold inner, dist2.
    rewrite (sum_swap A), (sum_swap B), <- sum_opp, <- sum_plus, <- sum_scale.
    apply sum_ext. intros j _. rewrite !sum_scale, <- Rmult_assoc, H. lra. }
  rewrite <- dist_squared in E. apply (Rmult_le_reg_l _ _ _ P).
  rewrite Rmult_plus_distr_l, <- !sum_scale, (Rmult_comm _ (k * _)), Rmult_assoc, E.
  apply Rplus_le_compat; apply sum_le; intros i _; pose proof (inner_bounds d u w (x i) p); lra.
Qed.
