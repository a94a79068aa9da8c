(** Means of the n - f rows nearest to a point: nearest-neighbour mixing, MoNNA and Meamed. *)

From Byzopt Require Import Clusters Trimming.

Lemma nearest_mean n f d S x v : honest n f S -> (f < n)%nat ->
  size S * size S * dist2 d (around n f d x v) (mean S x)
  <= 4 * INR f * sum S (fun i => dist2 d v (x i)).
Proof.
  intros HS Hf. unfold around, by_distance. at_reals. set (key i := dist2 d v (x i)).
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

Lemma mix_eq n f d (x : rows) : mix n f d x = fun i => around n f d x (x i).
Proof. unfold mix. rewrite stored_eq. extensionality i. now rewrite stored_eq. Qed.

Lemma mixing_contracts n f d S x : honest n f S -> (f < n)%nat ->
  variance d S (mix n f d x) + dist2 d (mean S x) (mean S (mix n f d x))
  <= 8 * INR f / INR (n - f) * variance d S x.
Proof.
  intros HS Hf. pose proof HS as (_ & _ & HL). assert (Hh : 0 < size S) by (apply size_pos; lia).
  rewrite <- HL. apply (Rmult_le_reg_l _ _ _ Hh). rewrite <- sum_dist2 by lia.
  apply (Rmult_le_reg_l (size S * size S)); [now apply Rmult_lt_0_compat|].
  apply (Rle_trans _ (4 * INR f * sum S (fun k => sum S (fun i => dist2 d (x k) (x i))))).
  - rewrite <- !sum_scale. apply sum_le. intros k _. rewrite mix_eq, dist2_sym.
    now apply nearest_mean.
  - rewrite sum_pairs by lia. right. field. lra.
Qed.

Theorem nnm_robust n f d kappa rule : (2 * f < n)%nat -> 0 <= kappa ->
  robust n f d kappa rule -> robust n f d (nnm_kappa n f kappa) (nnm n f d rule).
Proof.
  intros Hn Hk H x S HS. pose proof (mixing_contracts n f d S x HS ltac:(lia)) as C.
  unfold nnm, nnm_kappa. at_reals. set (y := mix n f d x) in *. specialize (H y S HS).
  apply (Rmult_le_compat_l (kappa + 1)) in C; [|lra]. simpl (INR 8). simpl (INR 1).
  enough (dist2 d (rule y) (mean S x) <= (kappa + 1) *
    (variance d S y + dist2 d (mean S y) (mean S x)))
    by (rewrite (dist2_sym d (mean S x)) in C; lra).
  apply (two_legs d _ (mean S y)); auto using variance_nonneg, dist2_nonneg; lra.
Qed.

Lemma around_bound n f d S x v a : honest n f S -> (f < n)%nat ->
  dist2 d v (mean S x) <= a * variance d S x ->
  dist2 d (around n f d x v) (mean S x) <= 4 * INR f / INR (n - f) * (1 + a) * variance d S x.
Proof.
  intros HS Hf Hv. pose proof (nearest_mean n f d S x v HS Hf) as H. destruct HS as (_ & _ & HL).
  assert (Hh : 0 < size S) by (apply size_pos; lia). rewrite sum_dist2 in H by lia. rewrite <- HL.
  apply (Rmult_le_reg_l (size S * size S)); [now apply Rmult_lt_0_compat|].
  apply (Rmult_le_compat_l _ _ _ (Rmult_le_pos _ _ (pos_INR f) (Rlt_le _ _ Hh))) in Hv.
  replace (_ * (_ * variance d S x)) with (4 * INR f * size S * (1 + a) * variance d S x)
    by (field; lra).
  lra.
Qed.

Theorem monna_robust_if_pivot_honest n f d pivot S x : honest n f S -> In pivot S ->
  dist2 d (monna n f d pivot x) (mean S x) <= monna_kappa f * variance d S x.
Proof.
  intros HS Hp. pose proof HS as (_ & _ & HL).
  assert (Hf : (0 < length S)%nat) by (destruct S; simpl; [easy|lia]).
  eapply Rle_trans; [apply (around_bound n f d S x _ (size S - 1)); [easy|lia|]|].
  - pose proof (subset_lemma d S [pivot] x) as H. cbn [length] in H. rewrite minus_INR in H by lia.
    replace (mean [pivot] x) with (x pivot) in H
      by (extensionality j; unfold mean, average; simpl; lra).
    simpl (INR 1) in H. eapply Rle_trans; [apply H|lra];
      [now repeat constructor|now intros i [<-|[]]|easy].
  - apply size_pos in Hf. rewrite <- HL. unfold monna_kappa. at_reals. simpl (INR 4). right. field.
    lra.
Qed.

Theorem meamed_robust n f d : (2 * f < n)%nat -> robust n f d (meamed_kappa n f) (meamed n f).
Proof.
  intros Hn x S HS. apply by_columns. intros j. unfold meamed. rewrite stored_eq.
  set (column := diagonal (fun i => x i j)).
  pose proof (around_bound n f 1 S column _ _ HS ltac:(lia) (cwmed_robust n f 1 Hn column S HS))
    as H.
  unfold column in H at 4. rewrite variance_diagonal in H. unfold dist2 in H.
  cbn [seq sum fold_right] in H.
  change (mean S column 0%nat) with (mean S x j) in H. change (fun i _ : nat => x i j) with column.
  unfold meamed_kappa. at_reals. cbn [INR] in *. lra.
Qed.
