(** Krum, in both variants. *)

From Byzopt Require Export Clusters.

Lemma score_nonneg n d e x v : 0 <= score n d e x v.
Proof. apply sum_nonneg. intros. apply dist2_nonneg. Qed.

Lemma score_at_most n f d e S x v : honest n f S -> (f <= e)%nat ->
  score n d e x v <= sum S (fun i => dist2 d v (x i)).
Proof. intros. apply (nearest_sum n f); auto. intros. apply dist2_nonneg. Qed.

(** A point with a low score is near the honest mean. *)
Lemma near_by_score n f d e S x v : honest n f S -> (e < n - f)%nat ->
  dist d v (mean S x)
  <= sqrt (score n d e x v / INR (n - f - e)) + sqrt (INR e / INR (n - f - e)) * sqrt
    (variance d S x).
Proof.
  intros HS He. unfold score, by_distance. at_reals. set (key i := dist2 d v (x i)).
  destruct (nearest n key (n - e)) as (HL & Far & HP & _); [lia|]. set (Near := firstn _ _) in *.
  destruct (cut n f S _ _ HS HP) as (HT & Hin & Hh & Hn & _). destruct HS as (_ & _ & HS).
  pose proof (length_sides S Far). pose proof (sum_sides S Near key) as Split.
  set (T := inside S Near) in *. eapply Rle_trans; [apply (triangle d v (mean T x))|].
  apply Rplus_le_compat.
  - apply sqrt_le_1_alt, le_over; [apply lt_0_INR; lia|].
    pose proof (sum_dist2 d T x v ltac:(lia) : sum T key = _).
    assert (0 <= sum (outside S Near) key) by (apply sum_nonneg; intros; apply dist2_nonneg).
    assert (L : INR (n - f - e) <= size T) by (apply le_INR; lia).
    apply (Rmult_le_compat_l _ _ _ (dist2_nonneg d v (mean T x))) in L.
    pose proof (Rmult_le_pos _ _ (pos_INR (length T)) (variance_nonneg d T x)). lra.
  - apply dist_le; [apply over_nonneg; apply pos_INR|apply variance_nonneg|].
    rewrite <- HS. apply subset_variance; auto. lia.
Qed.

Lemma honest_scores n f d e S x : honest n f S -> (f <= e)%nat -> (f < n)%nat ->
  sum S (fun i => score n d e x (x i)) <= size S * (2 * INR (n - f) * variance d S x).
Proof.
  intros HS He Hf. pose proof HS as (_ & _ & HL). rewrite <- HL, <- sum_pairs by lia.
  apply sum_le. intros. now apply (score_at_most n f).
Qed.

Lemma winning_score n f d e S x : honest n f S -> (f <= e)%nat -> (f < n)%nat ->
  score n d e x (krum_without n d e x) <= 2 * INR (n - f) * variance d S x.
Proof.
  intros HS He Hf. pose proof HS as (_ & Hn & HL).
  apply (Rmult_le_reg_l (size S)); [apply size_pos; lia|].
  eapply Rle_trans; [|now apply (honest_scores n f d e)].
  apply sum_at_least. intros i Hi. apply (ranking_head n (fun i => score n d e x (x i))). auto.
Qed.

(** The variance of S pays both for that of a part T and for the distance between their means. *)
Lemma variance_of_part d S T x : NoDup T -> incl T S -> (0 < length T)%nat ->
  size T * ((size S - size T) * variance d T x + size S * dist2 d (mean S x) (mean T x))
  <= (size S - size T) * size S * variance d S x.
Proof.
  intros HT HS HL. destruct (complement T S HT HS) as [U HU].
  pose proof (Permutation_length HU) as Sizes. rewrite app_length in Sizes.
  assert (Others : size T * size T * dist2 d (mean S x) (mean T x)
                   <= size U * sum U (fun i => dist2 d (mean S x) (x i))).
  { unfold dist2. rewrite sum_swap, <- !sum_scale. apply sum_le. intros j _.
    eapply Rle_trans; [|apply square_of_sum]. rewrite sum_minus, sum_const.
    pose proof (sum_perm _ _ (fun i => x i j) HU) as E.
    rewrite sum_app, (sum_average S), (sum_average T), Sizes, plus_INR in E by lia.
    replace (_ - sum U _) with (size T * (mean T x j - mean S x j)) by (unfold mean; lra). lra. }
  assert (Whole : size S * variance d S x = sum S (fun i => dist2 d (mean S x) (x i))).
  { unfold variance. rewrite <- sum_average by lia. apply sum_ext. intros. apply dist2_sym. }
  rewrite Rmult_assoc, Whole, (sum_perm _ _ _ HU), sum_app, (sum_dist2 d T), Sizes, plus_INR
    by easy.
  lra.
Qed.

(** The winner is near the mean of T, the honest rows among its neighbours. *)
Lemma winner_near_neighbours n f d e S x : honest n f S -> (f <= e < n - f)%nat ->
  exists T, NoDup T /\ incl T S /\ (n - f - e <= length T)%nat /\
    let gap := dist2 d (krum_without n d e x) (mean T x) in
    size T * gap <= 2 * size S * variance d S x /\
    size T * size T * gap <= size S * size S * variance d S x.
Proof.
  intros HS He. pose proof (winning_score n f d e S x HS ltac:(lia) ltac:(lia)) as Least.
  set (v := krum_without n d e x) in *. set (key i := dist2 d v (x i)).
  destruct (nearest n key (n - e)) as (HN & Far & HP & _); [lia|]. set (Near := firstn _ _) in *.
  destruct (cut n f S _ _ HS HP) as (HT & Hin & Hh & Hn & _). pose proof HS as (_ & Below & HL).
  pose proof (length_sides S Far). pose proof (sum_sides S Near key) as Split.
  set (T := inside S Near) in *. exists T. do 3 (split; [easy || lia|]).
  assert (PT : 0 < size T) by (apply size_pos; lia).
  assert (Lower : size T * (variance d T x + dist2 d v (mean T x)) <= score n d e x v).
  { rewrite <- sum_dist2 by lia. change (sum T key <= sum Near key).
    assert (0 <= sum (outside S Near) key) by (apply sum_nonneg; intros; apply dist2_nonneg). lra. }
  split.
  { pose proof (Rmult_le_pos _ _ (Rlt_le _ _ PT) (variance_nonneg d T x)). rewrite HL. lra. }
  assert (Upper : size T * score n d e x v
                  <= sum T (fun i => size S * (variance d S x + dist2 d (mean S x) (x i)))).
  { apply sum_at_least. intros i Hi. rewrite dist2_sym, <- sum_dist2 by lia.
    eapply Rle_trans; [apply (ranking_head n (fun i => score n d e x (x i)) i); auto|].
    now apply (score_at_most n f). }
  rewrite sum_scale, sum_plus, sum_const, sum_dist2 in Upper by lia.
  apply (Rmult_le_compat_l (size T)) in Lower; [|lra].
  pose proof (variance_of_part d S T x HT Hin ltac:(lia)). lra.
Qed.

Lemma krum_without_robust n f d e : (f <= e < n - f)%nat ->
  robust n f d (krum_kappa_without n f e) (krum_without n d e).
Proof.
  intros He x S HS. pose proof (variance_nonneg d S x) as HV.
  destruct (winner_near_neighbours n f d e S x HS He) as (T & HT & Hin & Many & Once & Twice).
  destruct HS as (_ & _ & HL). unfold krum_kappa_without. at_reals. apply dist2_le; [easy|].
  rewrite Rmult_plus_distr_r. eapply Rle_trans; [apply (triangle d _ (mean T x))|].
  rewrite <- HL in *. apply Rplus_le_compat.
  2: { apply dist_le; [apply over_nonneg; apply pos_INR|easy|]. apply subset_variance; auto. lia. }
  apply le_INR in Many. assert (Pm : 0 < INR (length S - e)) by (apply lt_0_INR; lia).
  assert (Pa : 0 <= size S / INR (length S - e)) by (apply over_nonneg; apply pos_INR).
  pose proof (dist2_nonneg d (krum_without n d e x) (mean T x)) as Pg.
  set (m := INR (length S - e)) in *. destruct Rle_dec.
  - rewrite <- (sqrt_square _ Pa). apply dist_le; [apply Rle_0_sqr|easy|].
    replace (_ * variance d S x) with (size S * size S * variance d S x / (m * m)) by (field; lra).
    apply le_over; [nra|]. assert (m * m <= size T * size T) by nra. nra.
  - simpl (INR 2). apply dist_le; [lra|easy|].
    replace (_ * variance d S x) with (2 * size S * variance d S x / m) by lra.
    apply le_over; [easy|nra].
Qed.

Theorem krum_robust n f d : (2 * f < n)%nat -> robust n f d (krum_kappa n f) (krum n f d).
Proof. intros. apply krum_without_robust. lia. Qed.

Theorem krum_blanchard_robust n f d : (2 * f + 1 < n)%nat ->
  robust n f d (krum_blanchard_kappa n f) (krum_blanchard n f d).
Proof. intros. apply krum_without_robust. lia. Qed.

Theorem krum_blanchard_not_robust f d kappa : (0 < f)%nat -> (0 < d)%nat ->
  ~ robust (2 * f + 1) f d kappa (krum_blanchard (2 * f + 1) f d).
Proof.
  intros Hf Hd H. apply (robust_keeps_consensus _ _ _ _ _ 1) in H; [lra|lia..|].
  intros j. unfold krum_blanchard, krum_without.
  rewrite ranking_tie; [unfold diagonal, dissent; now by_index|]. intros i _.
  eapply Rle_trans; [apply (score_at_most _ (f + 1)); [apply (honest_run _ _ 0)|]; lia|].
  rewrite (sum_run _ _ _ 0), Rmult_0_r; [apply score_nonneg|].
  intros k ?%in_seq. rewrite (dist2_diagonal d _ _ 1 1); [lra|..]; intros;
    unfold diagonal, dissent; now by_index.
Qed.

(** A score is at least c for each neighbour that is not among the k rows from s on. *)
Lemma score_at_least n d e x v s k c : 0 <= c ->
  (forall i, (i < n)%nat -> ~ (s <= i < s + k)%nat -> c <= dist2 d v (x i)) ->
  INR (n - e - k) * c <= score n d e x v.
Proof.
  intros Hc H. unfold score, by_distance. at_reals. set (key i := dist2 d v (x i)).
  destruct (nearest n key (n - e)) as (HL & Far & HP & _); [lia|]. set (Near := firstn _ _) in *.
  rewrite (sum_sides (seq s k)). pose proof (length_sides (seq s k) Near).
  assert (length (inside (seq s k) Near) <= length (seq s k))%nat as Few.
  { apply NoDup_incl_length; [|now intros i [_ ?]%in_inside].
    apply NoDup_filter, (NoDup_left _ Far). rewrite HP. apply seq_NoDup. }
  rewrite seq_length in Few. rewrite <- (Rplus_0_l (_ * c)). apply Rplus_le_compat.
  - apply sum_nonneg. intros. apply dist2_nonneg.
  - eapply Rle_trans; [|apply (sum_at_least _ _ c)]; [apply Rmult_le_compat_r, le_INR; [easy|lia]|].
    intros i [Hi Hout]%filter_In. destruct in_dec as [|Hs]; [easy|]. rewrite in_seq in Hs.
    apply H; [|easy]. assert (In i (seq 0 n)) as ?%in_seq by (rewrite <- HP; auto with datatypes).
    lia.
Qed.

Theorem krum_tight f d kappa : (0 < f)%nat -> (0 < d)%nat ->
  krum_kappa (3 * f) f = 9 /\ (robust (3 * f) f d kappa (krum (3 * f) f d) -> 9 <= kappa).
Proof.
  intros Hf Hd. pose proof (lt_0_INR _ Hf) as Pf. pose proof (pos_INR d) as Pd.
  assert (Eh : INR (3 * f - f) = 2 * INR f) by (rewrite minus_INR, mult_INR by lia; simpl; lra).
  split.
  { unfold krum_kappa, krum_kappa_without. at_reals. replace (3 * f - f - f)%nat with f by lia.
    rewrite Eh. unfold Rdiv. rewrite Rmult_assoc, Rinv_r, sqrt_1 by lra.
    simpl (INR 2). destruct Rle_dec; lra. }
  set (t i := if (i <? f)%nat then 2 else if (i <? 2 * f)%nat then 1 else 0). intros H.
  apply (robust_on_diagonal _ _ _ _ _ (seq f (3 * f - f)) t 2) in H; [|easy|apply honest_run; lia|].
  { destruct (two_runs f (3 * f - f) f t 1 0) as [M V]; try lia; try (unfold t; now in_run).
    rewrite M, V, Eh in H. replace (INR f / _) with (/ 2) in H by (field; lra). lra. }
  intros j. unfold krum, krum_without. rewrite ranking_tie; [unfold diagonal, t; now by_index|].
  assert (D : forall i k, dist2 d (diagonal t i) (diagonal t k) = INR d *
    ((t i - t k) * (t i - t k)))
    by (intros; now apply dist2_diagonal).
  intros i Hi. apply (Rle_trans _ (INR (3 * f - f - f) * INR d)).
  - eapply Rle_trans; [apply (score_at_most _ f); [apply (honest_run _ _ 0)|]; lia|].
    replace (3 * f - f)%nat with (f + (3 * f - f - f))%nat at 1 by lia.
    rewrite seq_app, sum_app, (sum_run 0 _ _ 0), (sum_run _ _ _ (INR d)); [lra|..];
      intros k ?%in_seq; rewrite D; unfold t; by_index; lra.
  - apply (score_at_least _ _ _ _ _ (if i <? f then 0 else if i <? 2 * f then f else 2 * f)%nat);
      [easy|].
    intros k Hk. rewrite D. unfold t. by_index; lra.
Qed.
