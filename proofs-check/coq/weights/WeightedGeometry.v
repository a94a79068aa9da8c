(** Weighted means and variances, and the mass of the honest rows. *)

From Byzopt Require Export WeightedRobust Ranking.

Notation weighted_sum S w t := (sum S (fun i => w i * t i)).

Lemma weighted_le S (w t u : nat -> R) : (forall i, 0 <= w i) ->
  (forall i, In i S -> 0 < w i -> t i <= u i) -> weighted_sum S w t <= weighted_sum S w u.
Proof.
  intros Hw H. apply sum_le. intros i Hi. destruct (Hw i) as [P| <-]; [|lra].
  apply Rmult_le_compat_l; auto.
Qed.

Lemma weighted_const S w c : sum S (fun i => w i * c) = sum S w * c.
Proof. by_terms S. Qed.

Lemma weighted_shift S w t c : sum S (fun i => w i * (t i - c)) = weighted_sum S w t - sum S w * c.
Proof. by_terms S. Qed.

Lemma weighted_at_most S (w t : nat -> R) c : (forall i, 0 <= w i) ->
  (forall i, In i S -> 0 < w i -> t i <= c) -> weighted_sum S w t <= sum S w * c.
Proof. rewrite <- weighted_const. apply weighted_le. Qed.

Lemma weighted_at_least S (w t : nat -> R) c : (forall i, 0 <= w i) ->
  (forall i, In i S -> 0 < w i -> c <= t i) -> sum S w * c <= weighted_sum S w t.
Proof. rewrite <- weighted_const. apply weighted_le. Qed.

Lemma weighted_nonneg S (w t : nat -> R) :
  (forall i, 0 <= w i) -> (forall i, 0 <= t i) -> 0 <= weighted_sum S w t.
Proof. intros. apply sum_nonneg. intros. now apply Rmult_le_pos. Qed.

Lemma weighted_swap S J (w : nat -> R) t :
  sum S (fun i => w i * sum J (t i)) = sum J (fun j => sum S (fun i => w i * t i j)).
Proof. rewrite <- sum_swap. apply sum_ext. intros. now rewrite sum_scale. Qed.

Lemma weighted_cauchy_schwarz S (w t u : nat -> R) : (forall i, 0 <= w i) ->
  sum S (fun i => w i * (t i * u i)) * sum S (fun i => w i * (t i * u i))
  <= sum S (fun i => w i * (t i * t i)) * sum S (fun i => w i * (u i * u i)).
Proof.
  intros Hw. assert (E : forall a b, sum S (fun i => w i * (a i * b i))
                                     = sum S (fun i => sqrt (w i) * a i * (sqrt (w i) * b i))).
  { intros. apply sum_ext. intros i _. rewrite <- (sqrt_sqrt _ (Hw i)) at 1. ring. }
  rewrite !E. apply cauchy_schwarz.
Qed.

Lemma weighted_square S (w t : nat -> R) : (forall i, 0 <= w i) ->
  weighted_sum S w t * weighted_sum S w t <= sum S w * sum S (fun i => w i * (t i * t i)).
Proof.
  intros H%(weighted_cauchy_schwarz S w (fun _ => 1) t). rewrite weighted_const in H.
  rewrite (sum_ext S _ (fun i => w i * t i)) in H by (intros; ring). lra.
Qed.

Definition weighted_spread (S : list nat) (w t : nat -> R) : R :=
  weighted_average S w (fun i => (t i - weighted_average S w t) * (t i - weighted_average S w t)).

Lemma weighted_average_opp S w t : weighted_average S w (fun i => - t i) = - weighted_average S w t.
Proof.
  unfold weighted_average. rewrite (sum_ext S _ (fun i => - (w i * t i))) by (intros; ring).
  rewrite sum_opp. lra.
Qed.

Lemma weighted_spread_opp S w t : weighted_spread S w (fun i => - t i) = weighted_spread S w t.
Proof.
  unfold weighted_spread. rewrite weighted_average_opp. f_equal. extensionality i. ring.
Qed.

Lemma weighted_variance_by_columns d S w x :
  weighted_variance d S w x = sum (seq 0 d) (fun j => weighted_spread S w (fun i => x i j)).
Proof.
  unfold weighted_variance, weighted_spread, dist2, weighted_average at 1 2.
  now rewrite weighted_swap, sum_over.
Qed.

Lemma weighted_by_columns d S w x v kappa :
  (forall j, (v j - weighted_mean S w x j) * (v j - weighted_mean S w x j)
             <= kappa * weighted_spread S w (fun i => x i j)) ->
  dist2 d v (weighted_mean S w x) <= kappa * weighted_variance d S w x.
Proof. intros H. rewrite weighted_variance_by_columns, <- sum_scale. now apply sum_le. Qed.

Section Moments.
  Variables (d : nat) (S : list nat) (w : nat -> R).
  Hypotheses (nonneg : forall i, 0 <= w i) (positive : 0 < sum S w).

  Lemma sum_weighted_average t : weighted_sum S w t = sum S w * weighted_average S w t.
  Proof. unfold weighted_average. field. lra. Qed.

  Lemma weighted_spread_nonneg t : 0 <= weighted_spread S w t.
  Proof. apply over_nonneg; [apply weighted_nonneg; [easy|intros; apply Rle_0_sqr]|lra]. Qed.

  Lemma weighted_variance_nonneg x : 0 <= weighted_variance d S w x.
  Proof. apply over_nonneg; [apply weighted_nonneg; auto using dist2_nonneg|lra]. Qed.

  Lemma weighted_sum_dist2 x v : sum S (fun i => w i * dist2 d v (x i))
    = sum S w * (weighted_variance d S w x + dist2 d v (weighted_mean S w x)).
  Proof.
    rewrite weighted_variance_by_columns. unfold dist2.
    rewrite weighted_swap, <- sum_plus, <- sum_scale. apply sum_ext. intros j _.
    unfold weighted_spread. fold (weighted_mean S w x j). set (m := weighted_mean S w x j).
    rewrite Rmult_plus_distr_l, <- sum_weighted_average.
    rewrite (sum_ext S _ (fun i => w i * ((x i j - m) * (x i j - m)) + 2 * (m - v j) * (w i * x i j)
                                   + w i * (v j * v j - m * m))) by (intros; ring).
    rewrite !sum_plus, sum_scale, weighted_const, (sum_weighted_average (fun i => x i j)).
    fold (weighted_mean S w x j) m. ring.
  Qed.

  Lemma weighted_sum_inner x v : sum S (fun i => w i * inner d (x i) v (weighted_mean S w x) v)
    = sum S w * dist2 d v (weighted_mean S w x).
  Proof.
    unfold inner, dist2. rewrite weighted_swap, <- sum_scale. apply sum_ext. intros j _.
    set (m := weighted_mean S w x j).
    rewrite (sum_ext S _ (fun i => (m - v j) * (w i * (x i j - v j)))) by (intros; ring).
    rewrite sum_scale, weighted_shift, sum_weighted_average. fold (weighted_mean S w x j) m. ring.
  Qed.

  (** The subset lemma for numbers. The part may hold any share of each row's weight. *)
  Lemma weighted_subset_spread part t : (forall i, 0 <= part i <= w i) ->
    let excess := sum S (fun i => part i * (t i - weighted_average S w t)) in
    excess * excess <= sum S part * (sum S w - sum S part) * weighted_spread S w t.
  Proof.
    intros Hp. set (e i := t i - weighted_average S w t). set (rest i := w i - part i).
    assert (Hr : forall i, 0 <= rest i) by (intros i; specialize (Hp i); unfold rest; lra).
    assert (Split : forall u, weighted_sum S rest u = weighted_sum S w u - weighted_sum S part u).
    { intros. rewrite <- sum_minus. apply sum_ext. intros. unfold rest. ring. }
    assert (Zero : weighted_sum S w e = 0).
    { unfold e. rewrite weighted_shift, sum_weighted_average. ring. }
    pose proof (weighted_square S part e (fun i => proj1 (Hp i))) as In.
    pose proof (weighted_square S rest e Hr) as Out.
    rewrite !Split, Zero, (sum_weighted_average (fun i => e i * e i)) in Out.
    apply (Rmult_le_compat_l _ _ _ (sum_nonneg S rest (fun i _ => Hr i))) in In.
    apply (Rmult_le_compat_l _ _ _ (sum_nonneg S part (fun i _ => proj1 (Hp i)))) in Out.
    unfold rest in In, Out. rewrite sum_minus in In, Out.
    apply (Rmult_le_reg_l _ _ _ positive). unfold weighted_spread, e in *. lra.
  Qed.

  (** A part that lacks at most the mass q, and has its mean at m or above, bounds m. *)
  Lemma below_a_part part t m q least : (forall i, 0 <= part i <= w i) ->
    sum S w - sum S part <= q -> q < least <= sum S w ->
    0 <= sum S (fun i => part i * (t i - m)) -> 0 <= m - weighted_average S w t ->
    (m - weighted_average S w t) * (m - weighted_average S w t)
    <= q / (least - q) * weighted_spread S w t.
  Proof.
    intros Hp Hq Hl Hm Hu. pose proof (weighted_subset_spread part t Hp) as B. cbv zeta in B.
    rewrite weighted_shift in B, Hm. pose proof (weighted_spread_nonneg t) as HV.
    set (mu := weighted_average S w t) in *. set (V := weighted_spread S w t) in *.
    set (j := sum S part) in *. assert (P : 0 <= j * (m - mu)) by (apply Rmult_le_pos; lra).
    assert (L : j * (m - mu) <= weighted_sum S part t - j * mu) by lra.
    pose proof (Rmult_le_compat _ _ _ _ P P L L) as L2.
    assert (Exact : j * ((m - mu) * (m - mu)) <= (sum S w - j) * V)
      by (apply (Rmult_le_reg_l j); lra).
    replace (_ * V) with (q * V / (least - q)) by lra. apply le_over; [lra|].
    assert (Hj : least - q <= j) by lra. apply (Rmult_le_compat_l _ _ _ (Rle_0_sqr (m - mu))) in Hj.
    apply (Rmult_le_compat_l _ _ _ HV) in Hq. unfold Rsqr in Hj. lra.
  Qed.
End Moments.

Lemma the_others n S : among n S ->
  exists A, among n A /\ (length S + length A = n)%nat /\ (forall i, In i A -> ~ In i S) /\
    forall t, sum (seq 0 n) t = sum S t + sum A t.
Proof.
  intros [HS Hn]. destruct (complement S (seq 0 n) HS) as [A HA].
  { intros i Hi%Hn. apply in_seq. lia. }
  assert (Once : NoDup (A ++ S)) by (rewrite Permutation_app_comm, <- HA; apply seq_NoDup).
  exists A. repeat split.
  - now apply (NoDup_left A S).
  - intros i Hi. enough (In i (seq 0 n)) as ?%in_seq by lia. rewrite HA. auto with datatypes.
  - now rewrite <- app_length, <- HA, seq_length.
  - intros i (B & C & ->)%in_split Hi. rewrite <- app_assoc in Once.
    apply NoDup_remove_2 in Once. rewrite !in_app_iff in Once. tauto.
  - intros t. now rewrite (sum_perm _ _ _ HA), sum_app.
Qed.

Lemma hostile_share_range n f w : shares n f w -> 0 <= hostile_share n f w < 1 / 2.
Proof. intros (Hw & _ & H). split; [|easy]. now apply sum_nonneg. Qed.

Lemma margin_eq n f (w : nat -> R) : margin n f w = 1 - 2 * hostile_share n f w.
Proof. unfold margin. at_reals. simpl (INR _). lra. Qed.

Lemma honest_mass n f w S : shares n f w -> among n S -> (n - f <= length S)%nat ->
  1 - hostile_share n f w <= sum S w.
Proof.
  intros (Hw & One & _) [HS Hn] HL. rewrite <- (firstn_skipn (n - f) S) in HS, Hn |- *.
  assert (H : honest n f (firstn (n - f) S)).
  { repeat split; [now apply NoDup_left in HS|auto with datatypes|now apply firstn_length_le]. }
  apply (nearest_sum n f f _ w) in H; [|easy..].
  rewrite <- (sum_perm _ _ _ (ranking_perm n w)), <- (firstn_skipn (n - f) (ranking n w)) in One.
  pose proof (sum_nonneg (skipn (n - f) S) w (fun i _ => Hw i)).
  unfold hostile_share. at_reals. rewrite sum_app in *. lra.
Qed.
