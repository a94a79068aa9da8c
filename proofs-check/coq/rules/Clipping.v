(** Adaptive robust clipping in front of any robust rule. *)

From Byzopt Require Import Ranking.

Lemma shorten_inside d radius (v : vector) : dist d v origin <= radius -> shorten d radius v = v.
Proof.
  intros H. extensionality j. unfold shorten, norm. at_reals. fold origin.
  destruct Rle_dec; simpl; lra.
Qed.

Lemma shorten_spec d radius (v : vector) : 0 <= radius -> exists c, 0 <= c <= 1 /\
  (forall j, shorten d radius v j = c * v j) /\ c * dist d v origin <= radius /\
  (c = 1 \/ c * dist d v origin = radius).
Proof.
  intros H. unfold shorten, norm. at_reals. fold origin.
  destruct Rle_dec; [exists 1; simpl; repeat split; lra|].
  exists (radius / dist d v origin). replace (_ * dist d v origin) with radius by (field; lra).
  repeat split; try lra; [apply le_over|apply over_le]; lra.
Qed.

(** What is cut off a row points away from the whole ball. *)
Lemma cut_points_outwards d radius (u v : vector) : 0 <= radius ->
  0 <= inner d u (shorten d radius u) (shorten d radius u) (shorten d radius v).
Proof.
  intros H. destruct (shorten_spec d radius u H) as (a & Ha & Eu & _ & Edge).
  destruct (shorten_spec d radius v H) as (b & Hb & Ev & Within & _).
  replace (inner _ _ _ _ _) with ((1 - a) * (a * dist2 d u origin - b * inner d u origin v origin)).
  2: { unfold dist2, inner. rewrite <- !sum_scale, <- sum_minus, <- sum_scale. apply sum_ext.
       intros. rewrite Eu, Ev. unfold origin. ring. }
  destruct Edge as [->| <-]; [lra|]. apply Rmult_le_pos; [lra|]. rewrite <- dist_squared.
  destruct (inner_bounds d u origin v origin) as [_ B]. apply (Rmult_le_compat_l b) in B; [|lra].
  apply (Rmult_le_compat_l _ _ _ (dist_nonneg d u origin)) in Within. lra.
Qed.

Lemma shortening_splits_variance d radius S (x : rows) : 0 <= radius -> (0 < length S)%nat ->
  let y i := shorten d radius (x i) in
  variance d S y + variance d S (fun i j => x i j - y i j) <= variance d S x.
Proof.
  intros H HS y. set (z i j := x i j - y i j). pose proof (size_pos S HS) as Ph.
  apply (Rmult_le_reg_l (size S * size S)); [now apply Rmult_lt_0_compat|].
  pose proof (sum_pairs d S x HS). pose proof (sum_pairs d S y HS). pose proof (sum_pairs d S z HS).
  enough (sum S (fun k => sum S (fun i => dist2 d (y k) (y i))) + sum S
    (fun k => sum S (fun i => dist2 d (z k) (z i)))
          <= sum S (fun k => sum S (fun i => dist2 d (x k) (x i)))) by lra.
  rewrite <- sum_plus. apply sum_le. intros k _. rewrite <- sum_plus. apply sum_le. intros i _.
  pose proof (cut_points_outwards d radius (x k) (x i) H : 0 <= inner d (x k) (y k) (y k) (y i)).
  pose proof (cut_points_outwards d radius (x i) (x k) H : 0 <= inner d (x i) (y i) (y i) (y k)).
  enough (dist2 d (x k) (x i) = dist2 d (y k) (y i) + dist2 d (z k) (z i)
            + 2 * (inner d (x k) (y k) (y k) (y i) + inner d (x i) (y i) (y i) (y k))) by lra.
  unfold dist2, inner. rewrite <- !sum_plus, <- sum_scale, <- sum_plus. apply sum_ext. intros.
  unfold z. ring.
Qed.

Lemma at_most_rank n key k : (k < n)%nat -> exists Near Far, Permutation (Near ++ Far) (seq 0 n) /\
  length Near = S k /\ forall i, In i Near -> key i <= key (nth k (ranking n key) 0%nat).
Proof.
  intros Hk. destruct (nth_split (ranking n key) 0%nat (n := k))
    as (A & B & E & L); [now rewrite ranking_length|].
  set (edge := nth _ _ _) in *. exists (A ++ [edge]), B. repeat split.
  - rewrite <- app_assoc, <- (ranking_perm n key). now rewrite E.
  - rewrite app_length. simpl. lia.
  - intros i [Hi|[<-|[]]]%in_app_or; [|lra]. apply (ranking_split n key _ _ _ _ E); simpl; auto.
Qed.

Theorem arc_robust n f d kappa rule : (2 * f < n)%nat -> 0 <= kappa ->
  robust n f d kappa rule -> robust n f d (arc_kappa n f kappa) (arc n f d rule).
Proof.
  intros Hn Hk H x S HS. pose proof HS as (_ & _ & HL). unfold arc, arc_kappa, cwtm_kappa. at_reals.
  set (k := (2 * f * (n - f) / n)%nat).
  assert (Floor : (n * k <= 2 * f * (n - f))%nat) by (apply Nat.mul_div_le; lia).
  assert (Few : (k < n - f)%nat) by (clearbody k; clear - Floor Hn; nia).
  destruct (at_most_rank n (fun i => norm d (x i)) (n - 1 - k))
    as (Near & Far & HP & HN & Short); [lia|].
  change (norm d (x (nth _ _ _))) with (arc_radius n f d x) in Short.
  assert (Pr : 0 <= arc_radius n f d x) by apply dist_nonneg.
  set (radius := arc_radius _ _ _ _) in *.
  pose proof (shortening_splits_variance d radius S x Pr ltac:(lia)) as Splits. cbv zeta in Splits.
  set (y := fun i => shorten d radius (x i)) in *. set (z := fun i j => x i j - _) in *.
  destruct (cut n f S _ _ HS HP) as (HT & Hin & Hh & HF & _). pose proof (length_sides S Far).
  set (c := INR 2 * _). assert (Pc : 0 <= c) by (apply Rmult_le_pos, over_nonneg; apply pos_INR).
  eapply Rle_trans; [|apply Rmult_le_compat_l, Splits; lra].
  apply (two_legs d _ (mean S y)); auto using variance_nonneg.
  replace (dist2 d (mean S y) _) with (dist2 d (mean (inside S Near) z) (mean S z)).
  - eapply Rle_trans; [apply (subset_variance d S _ k); auto; lia|].
    apply Rmult_le_compat_r, over_le; [apply variance_nonneg|apply lt_0_INR; lia|].
    replace (c * _) with (INR 2 * INR f * INR (length S - k) / INR (n - 2 * f)) by (unfold c; lra).
    apply le_over; [apply lt_0_INR; lia|]. rewrite <- !mult_INR, HL. apply le_INR.
    clearbody k. clear - Floor Hn Few. nia.
  - apply sum_ext. intros j _. unfold mean, average. rewrite (sum_flat (inside S Near) _ 0).
    + unfold z, y. rewrite sum_minus. lra.
    + intros i [Hi%Short _]%in_inside. unfold z, y. rewrite shorten_inside by easy. lra.
Qed.
