(** Nearest-neighbour mixing in front of any robust rule. *)

From Byzopt Require Export Ranking.

(** The mean of the n - f rows nearest to any point v. *)
Lemma nearest_mean n f d S x v : honest n f S -> (f < n)%nat ->
  size S * size S * dist2 d (mean (firstn (n - f) (by_distance n d x v)) x) (mean S x)
  <= 4 * INR f * sum S (fun i => dist2 d v (x i)).
Proof.
  intros HS Hf. unfold by_distance. at_reals. set (key i := dist2 d v (x i)).
  destruct (nearest n key (n - f)) as (HL & Far & HP & Hle); [lia|]. set (Near := firstn _ _) in *.
  destruct (cut n f S _ _ HS HP) as (_ & _ & Hh & Hn & Split). destruct HS as (_ & _ & HS).
  pose proof (length_sides S Near). pose proof (length_sides S Far).
  pose proof (sum_sides S Near) as Sides. set (Kept := outside S Near) in *.
  set (Lost := inside S Far) in *. assert (Same : length Kept = length Lost) by lia.
  assert (Key : forall l, 0 <= sum l key) by (intros; apply sum_nonneg; intros; apply dist2_nonneg).
  assert (Swap : sum Kept key <= sum Lost key).
  { apply exchange; [lia| |intros; apply dist2_nonneg].
    intros a b Ha%in_outside [Hb _]%in_inside. auto. }
  apply (Rle_trans _ (2 * size Lost * (sum Kept key + sum Lost key))).
  - unfold key, dist2. rewrite (sum_swap Kept), (sum_swap Lost), <- sum_plus, <- !sum_scale.
    apply sum_le. intros j _. set (e i := v j - x i j).
    assert (E : size S * (mean Near x j - mean S x j) = sum Lost e - sum Kept e).
    { unfold mean, e. rewrite Rmult_minus_distr_l, <- (sum_average S) by lia.
      rewrite HS, <- HL, <- sum_average, Sides, Split, !sum_minus, !sum_const, Same by lia.
      lra. }
    pose proof (square_of_sum Kept e) as CK. pose proof (square_of_sum Lost e) as CL.
    rewrite Same in CK. pose proof (pow2_ge_0 (sum Lost e + sum Kept e)).
    apply (f_equal (fun a => a * a)) in E. unfold e in *. lra.
  - assert (L : size Lost <= INR f) by (apply le_INR; lia).
    pose proof (Key Kept). pose proof (Key (inside S Near)).
    replace (4 * INR f * _) with (2 * INR f * (2 * sum S key)) by lra. rewrite Split.
    pose proof (pos_INR (length Lost)). apply Rmult_le_compat; lra.
Qed.

Lemma mix_eq n f d (x : rows) :
  mix n f d x = fun i => mean (firstn (n - f) (by_distance n d x (x i))) x.
Proof. unfold mix. rewrite stored_eq. extensionality i. now rewrite stored_eq. Qed.

Lemma mixing_contracts n f d S x : honest n f S -> (f < n)%nat ->
  variance d S (mix n f d x) + dist2 d (mean S x) (mean S (mix n f d x))
  <= 8 * INR f / INR (n - f) * variance d S x.
Proof.
  intros HS Hf. pose proof HS as (_ & _ & HL). assert (Hh : 0 < size S) by (apply size_pos; lia).
  rewrite <- HL. apply (Rmult_le_reg_l _ _ _ Hh). rewrite <- sum_dist2 by lia.
  apply (Rmult_le_reg_l (size S * size S)); [now apply Rmult_lt_0_compat|].
  apply (Rle_trans _ (4 * INR f * sum S (fun k => sum S (fun i => dist2 d (x k) (x i))))).
  - rewrite <- !sum_scale. apply sum_le. intros k _. rewrite mix_eq, dist2_sym. now apply nearest_mean.
  - rewrite sum_pairs by lia. right. field. lra.
Qed.

Theorem nnm_robust n f d kappa rule : (2 * f < n)%nat -> 0 <= kappa ->
  robust n f d kappa rule -> robust n f d (nnm_kappa n f kappa) (nnm n f d rule).
Proof.
  intros Hn Hk H x S HS. pose proof (mixing_contracts n f d S x HS ltac:(lia)) as C.
  unfold nnm, nnm_kappa. at_reals. set (y := mix n f d x) in *. specialize (H y S HS).
  apply (Rmult_le_compat_l (kappa + 1)) in C; [|lra]. simpl (INR 8). simpl (INR 1).
  enough (dist2 d (rule y) (mean S x) <= (kappa + 1) * (variance d S y + dist2 d (mean S y) (mean S x)))
    by (rewrite (dist2_sym d (mean S x)) in C; lra).
  pose proof (variance_nonneg d S y) as HV. apply dist_le in H; [|easy..].
  assert (T : dist d (rule y) (mean S x) <= sqrt kappa * sqrt (variance d S y) + dist d (mean S y) (mean S x))
    by (pose proof (triangle d (rule y) (mean S y) (mean S x)); lra).
  pose proof (dist_nonneg d (rule y) (mean S x)) as P. pose proof (Rmult_le_compat _ _ _ _ P P T T).
  rewrite <- !dist_squared, <- (sqrt_sqrt _ HV), <- (sqrt_sqrt _ Hk).
  pose proof (pow2_ge_0 (sqrt kappa * dist d (mean S y) (mean S x) - sqrt (variance d S y))). lra.
Qed.
