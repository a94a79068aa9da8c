(** Multi-Krum, for any number of kept rows. *)

From Byzopt Require Import Krum.

Lemma least_average n f S key keep : honest n f S -> (0 < keep <= n - f)%nat ->
  average (firstn keep (ranking n key)) key <= average S key.
Proof.
  intros HS Hk. destruct (nearest n key keep) as (HL & Far & HP & Hle); [lia|].
  set (Near := firstn _ _) in *. destruct (cut n f S _ _ HS HP) as (_ & _ & Hh & _ & Split).
  destruct HS as (_ & _ & HS). pose proof (length_sides S Near). set (a := average Near key).
  apply le_over; [apply size_pos; lia|].
  assert (Zero : sum Near (fun i => key i - a) = 0).
  { rewrite sum_minus, sum_const, (sum_average Near key) by lia. unfold a. lra. }
  enough (P : 0 <= sum S (fun i => key i - a)) by (rewrite sum_minus, sum_const in P; lra).
  rewrite Split, <- Zero, (sum_sides S Near). apply Rplus_le_compat_l, exchange; [lia| |].
  - intros i k Hi%in_outside [Hf _]%in_inside. specialize (Hle i k Hi Hf). lra.
  - intros k [Hf _]%in_inside. enough (a <= key k) by lra.
    apply over_le; [apply size_pos; lia|]. rewrite Rmult_comm. apply sum_at_most. auto.
Qed.

(** The distances of some rows to the honest mean, from the sum of their scores. *)
Lemma distances_by_scores n f d e S x Kept k bound : honest n f S -> (e < n - f)%nat ->
  size Kept <= k -> sum Kept (fun i => score n d e x (x i)) <= bound ->
  sum Kept (fun i => dist d (x i) (mean S x))
  <= sqrt (k * (bound / INR (n - f - e))) + k *
    (sqrt (INR e / INR (n - f - e)) * sqrt (variance d S x)).
Proof.
  intros HS He Hk Hb. eapply Rle_trans;
    [apply sum_le; intros i _; now apply (near_by_score n f d e)|].
  rewrite sum_plus, sum_const. apply Rplus_le_compat.
  - apply sum_roots; [intros; apply over_nonneg; [apply score_nonneg|apply pos_INR]|easy|].
    rewrite sum_over. apply Rmult_le_compat_r; [apply Rlt_le, Rinv_0_lt_compat, lt_0_INR; lia|easy].
  - apply Rmult_le_compat_r; [apply Rmult_le_pos; apply sqrt_pos|easy].
Qed.

Lemma within_multikrum_kappa n f d e S x v : (e < n - f)%nat ->
  dist d v (mean S x) <= sqrt (2 * INR (n - f) * variance d S x / INR (n - f - e))
                         + sqrt (INR e / INR (n - f - e)) * sqrt (variance d S x) ->
  dist2 d v (mean S x) <= multikrum_kappa_without n f e * variance d S x.
Proof.
  intros He H. pose proof (variance_nonneg d S x) as HV. pose proof (pos_INR (n - f)).
  assert (Hk : 0 < INR (n - f - e)) by (apply lt_0_INR; lia). pose proof (sqrt_lt_R0 _ Hk).
  rewrite !sqrt_div_alt, sqrt_mult in H by lra. unfold multikrum_kappa_without. at_reals.
  replace (INR 2) with 2 by (simpl; lra). set (c := sqrt (2 * INR (n - f)) + sqrt (INR e)).
  replace (c * c / _) with (c / sqrt (INR (n - f - e)) * (c / sqrt (INR (n - f - e))))
    by (rewrite <- (sqrt_sqrt (INR (n - f - e))) at 3 by lra; field; lra).
  apply dist2_le; [easy|]. unfold c. lra.
Qed.

Lemma multikrum_without_robust n f d e keep : (f <= e < n - f)%nat -> (0 < keep <= n - f)%nat ->
  robust n f d (multikrum_kappa_without n f e) (multikrum_without n d e keep).
Proof.
  intros He Hk x S HS. pose proof HS as (_ & _ & HL). apply within_multikrum_kappa; [easy|].
  unfold multikrum_without. at_reals. set (key i := score n d e x (x i)).
  pose proof (least_average n f S key keep HS Hk) as Least.
  destruct (nearest n key keep) as (HN & _); [lia|]. set (Near := firstn _ _) in *.
  assert (PN : 0 < size Near) by (apply size_pos; lia). apply (Rmult_le_reg_l _ _ _ PN).
  rewrite dist_sym. eapply Rle_trans; [apply distances_at_least; lia|].
  rewrite (sum_ext _ _ _ (fun i _ => dist_sym d _ (x i))). set (top := 2 * _ * _).
  eapply Rle_trans; [apply (distances_by_scores n f d e S x Near (size Near) (size Near * top)); try
    easy; [lra|]|].
  - rewrite sum_average by lia. apply Rmult_le_compat_l, (Rle_trans _ _ _ Least); [lra|].
    apply over_le; [apply size_pos; lia|]. rewrite Rmult_comm.
    apply (honest_scores n f d e S x HS); lia.
  - replace (size Near * (size Near * top / _))
      with (size Near * size Near * (top / INR (n - f - e))) by lra.
    rewrite sqrt_mult_alt, sqrt_square by (lra || apply Rle_0_sqr). lra.
Qed.

Theorem multikrum_fewer_robust n f d keep : (2 * f < n)%nat -> (0 < keep <= n - f)%nat ->
  robust n f d (multikrum_kappa_without n f f) (multikrum n f d keep).
Proof. intros. apply multikrum_without_robust; lia. Qed.

Theorem multikrum_blanchard_robust n f d keep : (2 * f + 1 < n)%nat -> (0 < keep <= n - f)%nat ->
  robust n f d (multikrum_kappa_without n f (f + 1)) (multikrum_blanchard n f d keep).
Proof. intros. apply multikrum_without_robust; lia. Qed.

(** With one kept row, either variant is Krum. *)
Theorem multikrum_one_robust n f d e : (f <= e < n - f)%nat ->
  robust n f d (krum_kappa_without n f e) (multikrum_without n d e 1).
Proof.
  intros He x. replace (multikrum_without n d e 1 x) with (krum_without n d e x);
    [now apply krum_without_robust|].
  unfold multikrum_without, krum_without.
  pose proof (ranking_length n (fun i => score n d e x (x i))) as HL.
  destruct (ranking _ _); simpl in HL; [lia|]. extensionality j. cbn. lra.
Qed.

Theorem multikrum_robust n f d : (2 * f < n)%nat ->
  robust n f d (multikrum_kappa n f) (multikrum n f d (n - f)).
Proof.
  intros Hn x S HS. pose proof HS as (_ & _ & HL). pose proof (variance_nonneg d S x) as HV.
  unfold multikrum, multikrum_without, multikrum_kappa, cwtm_kappa. at_reals.
  apply dist2_le; [easy|].
  set (key i := score n d f x (x i)).
  destruct (nearest n key (n - f)) as (HN & Far & HP & Hle); [lia|]. set (Near := firstn _ _) in *.
  destruct (cut n f S _ _ HS HP) as (_ & _ & Hh & HF & Split).
  pose proof (length_sides S Near). pose proof (length_sides S Far).
  pose proof (sum_sides S Near) as Sides.
  set (Kept := outside S Near) in *. set (Lost := inside S Far) in *.
  assert (Same : length Kept = length Lost) by lia.
  assert (Few : size Lost <= INR f) by (apply le_INR; lia).
  assert (Ph : 0 < size S) by (apply size_pos; lia). pose proof (pos_INR f). pose proof (pos_INR n).
  assert (Spread : sum Lost (fun i => dist2 d (x i) (mean S x)) <= size S * variance d S x).
  { unfold variance. rewrite <- sum_average, Split by lia.
    pose proof (sum_nonneg (inside S Near) _ (fun i _ => dist2_nonneg d (x i) (mean S x))). lra. }
  assert (Scores : sum Kept key <= size S * INR n * variance d S x).
  { apply (Rle_trans _ (sum Lost key)).
    { apply exchange; [lia| |intros b _; exact (score_nonneg n d f x (x b))].
      intros a b Ha%in_outside [Hb _]%in_inside. auto. }
    apply (Rle_trans _ _ _ (sum_le Lost key _
      (fun i _ => score_at_most n f d f S x (x i) HS (le_n f)))).
    rewrite (sum_ext Lost _ _ (fun i _ => sum_dist2 d S x (x i) ltac:(lia))), sum_scale, sum_plus,
      sum_const.
    rewrite Rmult_assoc. apply Rmult_le_compat_l; [lra|]. replace n with (length S + f)%nat by lia.
    rewrite plus_INR. apply (Rmult_le_compat_r _ _ _ HV) in Few. lra. }
  apply (distances_by_scores n f d f S x Kept (INR f)) in Scores; [|easy|lia|now rewrite Same].
  apply (sum_roots Lost _ (INR f)) in Spread; [|intros; apply dist2_nonneg|easy].
  assert (Parts : size S * dist d (mean Near x) (mean S x)
                  <= sum Kept (fun i => dist d (x i) (mean S x)) + sum Lost
                    (fun i => dist d (x i) (mean S x))).
  { apply dist_by_parts. intros j. rewrite !sum_minus, !sum_const, Same, Rmult_minus_distr_l.
    unfold mean at 1 2. rewrite <- (sum_average S), HL, <- HN, <- sum_average, Sides, Split by lia.
    lra. }
  replace (n - f - f)%nat with (n - 2 * f)%nat in Scores by lia. rewrite <- HL.
  replace (INR f * (_ / _))
    with (size S * INR f * INR n / INR (n - 2 * f) * variance d S x) in Scores by lra.
  rewrite <- Rmult_assoc in Spread.
  rewrite (Rmult_comm _ (variance d S x)), sqrt_mult_alt in Scores by easy.
  rewrite (Rmult_comm _ (variance d S x)), sqrt_mult_alt in Spread by easy.
  change (sum Lost (fun i => sqrt _)) with (sum Lost (fun i => dist d (x i) (mean S x))) in Spread.
  apply (Rmult_le_reg_l _ _ _ Ph). unfold Rdiv at 1.
  rewrite (Rmult_comm _ (/ size S)), <- !(Rmult_assoc (size S) _ (sqrt _)),
    <- (Rmult_assoc (size S) (/ _)), Rinv_r; lra.
Qed.

Theorem multikrum_more_not_robust n f d e keep kappa : (f < n)%nat -> (n - f < keep <= n)%nat ->
  (0 < d)%nat ->
  ~ robust n f d kappa (multikrum_without n d e keep).
Proof.
  intros Hf Hk Hd H. set (x := diagonal (dissent f)). set (key i := score n d e x (x i)).
  destruct (nearest n key keep) as (HN & Far & HP & _); [lia|]. set (Near := firstn _ _) in *.
  apply (robust_keeps_consensus _ _ _ _ _ (average Near (dissent f))) in H; try easy.
  assert (Sizes : (length Near + length Far = n)%nat) by now rewrite <- app_length, HP, seq_length.
  assert (All : sum (seq 0 n) (dissent f) = INR f).
  { replace n with (f + (n - f))%nat by lia.
    rewrite seq_app, sum_app, (sum_run 0 f _ 1), (sum_run _ _ _ 0) by (unfold dissent; now in_run).
    lra. }
  rewrite <- (sum_perm _ _ _ HP), sum_app, (sum_average Near), H in All by lia.
  assert (sum Far (dissent f) <= size Far * 1)
    by (apply sum_at_most; intros; unfold dissent; by_index; lra).
  assert (size Far < INR f) by (apply lt_INR; lia). lra.
Qed.
