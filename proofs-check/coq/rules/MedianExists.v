(** All rows have a geometric median, and it passes the stopping test. So the hypotheses of
    [exact_gm_robust] and [gm_robust] can be met. The library's extreme value theorem would bring in
    the excluded middle, so it is not used. *)

From Byzopt Require Import Median.

Lemma least_on_interval g M L : 0 <= M -> 0 <= L -> (forall s t, g s <= g t + L * Rabs (s - t)) ->
  {t | - M <= t <= M /\ forall s, - M <= s <= M -> g t <= g s}.
Proof.
  intros HM HL Lip.
  set (Beaten t := exists u, - M <= u <= M /\ forall s, - M <= s < t -> g u < g s).
  assert (Start : Beaten (- M)) by (exists 0; split; intros; lra).
  assert (Top : is_upper_bound Beaten M).
  { intros t (u & Hu & H). apply Rnot_lt_le. intros Ht. specialize (H u). lra. }
  destruct (completeness Beaten) as (t & Above & Least); [now exists M|now exists (- M)|].
  exists t. split; [auto|]. intros s Hs. apply Rnot_lt_le. intros Better.
  set (step := (g t - g s) / (L + 1)). assert (P : 0 < step) by (apply Rdiv_lt_0_compat; lra).
  assert (E : step * (L + 1) = g t - g s) by (unfold step; field; lra).
  enough (t <= t - step) by lra. apply Least. intros t' (u & Hu & H). apply Rnot_lt_le.
  intros Close.
  enough (t + step <= t) by lra. apply Above.
  assert (Each : forall z, - M <= z < t + step -> g u < g z \/ g s < g z).
  { intros z Hz. destruct (Rlt_dec z t'); [left; apply H; lra|right]. specialize (Lip t z).
    assert (L * Rabs (t - z) <= L * step) by (apply Rmult_le_compat_l, Rabs_le; lra). lra. }
  destruct (Rle_dec (g u) (g s)); [exists u|exists s]; (split; [easy|]); intros z ?%Each; lra.
Qed.

Definition in_box (M : R) (k : nat) (v : vector) : Prop :=
  forall j, if (j <? k)%nat then - M <= v j <= M else v j = 0.
Definition put (k : nat) (t : R) (v : vector) : vector := fun j => if (j =? k)%nat then t else v j.

Lemma least_on_box M L k : 0 <= M -> 0 <= L -> forall F : vector -> R,
  (forall u v c, (forall j, Rabs (u j - v j) <= c) -> F u <= F v + L * c) ->
  {v | in_box M k v /\ forall u, in_box M k u -> F v <= F u}.
Proof.
  intros HM HL. induction k as [|k IH]; intros F Lip.
  { exists origin. split; [easy|]. intros u Hu. right. f_equal. extensionality j. symmetry.
    apply (Hu j). }
  assert (Slice : forall t, {v | in_box M k v /\ forall u, in_box M k u -> F (put k t v) <= F
    (put k t u)}).
  { intros t. apply (IH (fun v => F (put k t v))). intros u v c H. apply Lip. intros j.
    specialize (H j).
    unfold put. destruct (j =? k)%nat; [|easy]. pose proof (Rabs_pos (u j - v j)). apply Rabs_le.
    lra. }
  destruct (least_on_interval (fun t => F (put k t (proj1_sig (Slice t)))) M L HM HL)
    as (t & Ht & Best).
  { intros s t. destruct (Slice s) as (u & ? & Hu), (Slice t) as (v & Hv & ?). cbn [proj1_sig].
    apply (Rle_trans _ _ _ (Hu v Hv)), Lip. intros j. unfold put. destruct (j =? k)%nat; [lra|].
    pose proof (Rabs_pos (s - t)). apply Rabs_le. lra. }
  exists (put k t (proj1_sig (Slice t))). split.
  - intros j. pose proof (proj1 (proj2_sig (Slice t)) j) as H. revert H.
    generalize (proj1_sig (Slice t)). intros v. unfold put.
    destruct (Nat.eqb_spec j k), (Nat.ltb_spec j k), (Nat.ltb_spec j (S k)); try lia; easy.
  - intros u Hu. pose proof (Hu k) as Hk. rewrite (proj2 (Nat.ltb_lt k (S k))) in Hk by lia.
    apply (Rle_trans _ _ _ (Best _ Hk)). destruct (Slice (u k)) as (v & ? & Hv). cbn [proj1_sig].
    apply (Rle_trans _ (F (put k (u k) (put k 0 u)))); [apply Hv|right; f_equal].
    + intros j. specialize (Hu j). unfold put.
      destruct (Nat.eqb_spec j k), (Nat.ltb_spec j k), (Nat.ltb_spec j (S k)); try lia; easy.
    + extensionality j. unfold put. destruct (Nat.eqb_spec j k); congruence.
Qed.

Lemma a_median n d x : {v | geometric_median n d x v}.
Proof.
  set (M := sum (seq 0 n) (fun i => sum (seq 0 d) (fun j => Rabs (x i j)))).
  assert (Row : forall i, 0 <= sum (seq 0 d) (fun j => Rabs (x i j)))
    by (intros; apply sum_nonneg; intros; apply Rabs_pos).
  assert (HM : 0 <= M) by now apply sum_nonneg.
  destruct (least_on_box M (INR n * sqrt (INR d)) d HM) with (F := total_distance n d x)
    as (v & _ & Best).
  - apply Rmult_le_pos; [apply pos_INR|apply sqrt_pos].
  - intros u v c H. assert (Pc : 0 <= c) by (eapply Rle_trans, (H 0%nat); apply Rabs_pos).
    unfold total_distance. at_reals.
    rewrite Rmult_assoc, <- (seq_length n 0), <- sum_const, seq_length, <- sum_plus.
    apply sum_le. intros i _. pose proof (triangle d u v (x i)).
    enough (dist d u v <= sqrt (INR d) * c) by lra.
    rewrite <- (sqrt_square c Pc). apply dist_le; [apply pos_INR|apply Rle_0_sqr|].
    rewrite <- (seq_length d 0) at 2. apply sum_at_most. intros j _. apply (Rsqr_le_abs_1 _ c).
    now rewrite (Rabs_pos_eq c).
  - exists v. intros u. set (clamped j := if (j <? d)%nat then Rmax (- M) (Rmin M (u j)) else 0).
    apply (Rle_trans _ (total_distance n d x clamped)).
    { apply Best. intros j. unfold clamped, Rmax, Rmin. destruct (j <? d)%nat; [|easy].
      repeat destruct Rle_dec; lra. }
    unfold total_distance. at_reals. apply sum_le. intros i Hi. apply sqrt_le_1_alt, sum_le.
    intros j Hj.
    assert (B : Rabs (x i j) <= M).
    { eapply Rle_trans, (sum_term i _ _ Hi Row). apply (sum_term j _ (fun j => Rabs (x i j)) Hj).
      intros. apply Rabs_pos. }
    apply in_seq in Hj. unfold clamped. rewrite (proj2 (Nat.ltb_lt j d)) by lia. revert B.
    generalize (u j) (x i j) M. clear. intros a b M. unfold Rabs, Rmin, Rmax.
    destruct Rcase_abs; repeat destruct Rle_dec; intros; nra.
Qed.

Lemma median_has_no_residual n d x v : geometric_median n d x v -> residual n d x v = 0.
Proof.
  intros H. set (p := pull n d x v). set (u j := v j + p j).
  enough (dist d p origin <= copies n d x v)
    by (unfold residual; at_reals; fold origin p; destruct Rle_dec; lra).
  assert (Same : dist d u v = dist d p origin)
    by (unfold dist; f_equal; apply sum_ext; intros; unfold u, origin; lra).
  destruct (dist_nonneg d p origin) as [P| <-].
  2: { apply sum_nonneg. intros. at_reals. destruct Rle_dec; simpl; lra. }
  rewrite <- Same in P. pose proof (cosines_at_median n d x v u P H) as C.
  rewrite sum_cosines in C by easy. fold p in C.
  replace (inner d p origin u v) with (dist2 d u v) in C
    by (apply sum_ext; intros; unfold u, origin; lra).
  rewrite <- dist_squared in C. replace (_ / dist d u v) with (dist d u v) in C by (field; lra).
  lra.
Qed.

Theorem gm_exists n d :
  exists rule, forall x, geometric_median n d x (rule x) /\ residual n d x (rule x) = 0.
Proof.
  exists (fun x => proj1_sig (a_median n d x)). intros x. destruct (a_median n d x).
  auto using median_has_no_residual.
Qed.
