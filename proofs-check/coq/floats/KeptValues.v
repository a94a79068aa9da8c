(** The values that trimming keeps are no larger, in the mean, than the honest ones allow. So an
    error that is relative to them gives the attackers no say. *)

From Byzopt Require Export Ranking.

Definition kept_rows (n q : nat) (t : nat -> R) : list nat := middle n q (ranking n t).

(** The root mean square of the norms of the rows in S. *)
Definition rms_norm (d : nat) (S : list nat) (x : rows) : R :=
  sqrt (average S (fun i => dist2 d (x i) origin)).

Lemma kept_length n q t : length (kept_rows n q t) = (n - 2 * q)%nat.
Proof. unfold kept_rows, middle. rewrite firstn_length, skipn_length, ranking_length. lia. Qed.

(** At least n - f - q honest rows are among the middle and the high ones, and their average is no
    less than that of the middle. *)
Lemma middle_at_most n f q S t Low Mid High :
  honest n f S -> (f <= q)%nat -> (2 * q < n)%nat ->
  Permutation ((Mid ++ High) ++ Low) (seq 0 n) -> length Low = q -> length High = q ->
  (forall i, 0 <= t i) -> (forall a b, In a Mid -> In b High -> t a <= t b) ->
  INR (n - f - q) * average Mid t <= sum S t.
Proof.
  intros HS Hf Hq HP HLow HHigh Pos Hle. destruct (cut n f S _ _ HS HP) as (_ & _ & Hh & Hn & ->).
  pose proof (length_sides S Low). pose proof (length_sides S Mid).
  rewrite inside_app, !app_length in *. set (a := average Mid t).
  assert (Swap : sum (outside S Mid) (fun i => t i - a) <= sum (inside S High) (fun i => t i - a)).
  { apply exchange; [lia| |].
    - intros i k Hi%in_outside [Hk _]%in_inside. specialize (Hle i k Hi Hk). lra.
    - intros k [Hk _]%in_inside. enough (a <= t k) by lra.
      apply over_le; [apply size_pos; lia|]. rewrite Rmult_comm. apply sum_at_most. auto. }
  assert (Many : INR (n - f - q) * a <= (size (inside S Mid) + size (inside S High)) * a).
  { rewrite <- plus_INR. apply Rmult_le_compat_r, le_INR; [now apply average_nonneg|lia]. }
  pose proof (sum_average Mid t ltac:(lia)) as Whole. fold a in Whole.
  rewrite (sum_sides S), (length_sides S Mid), plus_INR in Whole.
  pose proof (sum_nonneg (inside S Low) t (fun i _ => Pos i)).
  rewrite !sum_minus, !sum_const in Swap. rewrite sum_app. lra.
Qed.

(** The squares of the positive parts rise with the values, and those of the negative parts fall. *)
Lemma kept_squares n f q S t : honest n f S -> (f <= q)%nat -> (2 * q < n)%nat ->
  average (kept_rows n q t) (fun i => t i * t i) <= sum S (fun i => t i * t i) / INR (n - f - q).
Proof.
  intros HS Hf Hq. pose proof (ranking_length n t) as HL. pose proof (ranking_perm n t) as HP.
  pose proof (firstn_skipn q (ranking n t)) as E. symmetry in E. unfold kept_rows, middle.
  rewrite <- (firstn_skipn (n - 2 * q) (skipn q _)) in E.
  set (Low := firstn q _) in *. set (Mid := firstn (n - 2 * q) _) in *.
  set (High := skipn (n - 2 * q) _) in *. rewrite E in HP.
  assert (length Low = q) by (unfold Low; rewrite firstn_length; lia).
  assert (length High = q) by (unfold High; rewrite !skipn_length; lia).
  set (part v := Rmax v 0 * Rmax v 0).
  assert (Pos : forall v, 0 <= part v) by (intros; apply Rle_0_sqr).
  assert (Rises : forall v w, v <= w -> part v <= part w).
  { intros v w ?. unfold part, Rmax. repeat destruct Rle_dec; nra. }
  assert (Up : INR (n - f - q) * average Mid (fun i => part (t i)) <= sum S (fun i => part (t i))).
  { apply (middle_at_most n f q S _ Low Mid High); auto; [now rewrite Permutation_app_comm|].
    intros a b Ha Hb. apply Rises, (ranking_split n t (Low ++ Mid) High); auto with datatypes.
    now rewrite <- app_assoc. }
  assert (Down :
    INR (n - f - q) * average Mid (fun i => part (- t i)) <= sum S (fun i => part (- t i))).
  { apply (middle_at_most n f q S _ High Mid Low); auto.
    - now rewrite (Permutation_app_comm Mid), <- app_assoc.
    - intros a b Ha Hb. apply Rises, Ropp_le_contravar, (ranking_split n t Low (Mid ++ High));
        auto with datatypes. }
  replace (fun i => t i * t i) with (fun i => part (t i) + part (- t i)).
  2: { extensionality i. unfold part, Rmax. repeat destruct Rle_dec; nra. }
  apply le_over; [apply lt_0_INR; lia|]. unfold average in *. rewrite !sum_plus. lra.
Qed.

Lemma kept_magnitudes n f q S t : honest n f S -> (f <= q)%nat -> (2 * q < n)%nat ->
  average (kept_rows n q t) (fun i => Rabs (t i))
  <= sqrt (sum S (fun i => t i * t i) / INR (n - f - q)).
Proof.
  intros HS Hf Hq. eapply Rle_trans, sqrt_le_1_alt, kept_squares; eauto. set (K := kept_rows n q t).
  assert (P : 0 < size K) by (apply size_pos; unfold K; rewrite kept_length; lia).
  apply le_of_squares; [apply sqrt_pos|].
  rewrite sqrt_sqrt by (apply average_nonneg; intros; apply Rle_0_sqr).
  pose proof (square_of_sum K (fun i => Rabs (t i))) as H. cbv beta in H.
  rewrite (sum_ext K (fun i => Rabs (t i) * Rabs (t i)) (fun i => t i * t i)) in H.
  2: { intros. symmetry. apply Rsqr_abs. }
  rewrite !(sum_average K) in H by now apply INR_lt.
  apply (Rmult_le_reg_l (size K * size K)); [nra|lra].
Qed.

Lemma rms_norm_at_most d S x largest : (0 < length S)%nat ->
  (forall i, In i S -> dist d (x i) origin <= largest) -> rms_norm d S x <= largest.
Proof.
  intros HS H. assert (0 <= largest).
  { destruct S as [|i S]; [easy|]. eapply Rle_trans, (H i); [apply dist_nonneg|now left]. }
  rewrite <- (sqrt_square largest) by easy. apply sqrt_le_1_alt, over_le; [now apply size_pos|].
  rewrite (Rmult_comm _ (size S)). apply sum_at_most. intros i Hi%H. rewrite <- dist_squared.
  pose proof (dist_nonneg d (x i) origin). nra.
Qed.

(** From an error in each column to the norm of the error. *)
Lemma dist_by_column_errors d S x k u v relative absolute :
  (0 < length S)%nat -> 0 < k -> 0 <= relative -> 0 <= absolute ->
  (forall j, (j < d)%nat ->
     Rabs (u j - v j) <= relative * sqrt (sum S (fun i => x i j * x i j) / k) + absolute) ->
  dist d u v <= relative * sqrt (size S / k) * rms_norm d S x + absolute * sqrt (INR d).
Proof.
  intros HS%size_pos Hk Hr Ha H.
  set (bound j := relative * sqrt (sum S (fun i => x i j * x i j) / k) + absolute).
  apply (Rle_trans _ (dist d bound origin)).
  { apply sqrt_le_1_alt, sum_le. intros j [_ Hj%H]%in_seq. fold (bound j) in Hj. unfold origin.
    revert Hj. unfold Rabs. destruct Rcase_abs; nra. }
  eapply Rle_trans; [apply (triangle d _ (fun _ => absolute))|]. apply Rplus_le_compat; right.
  - unfold rms_norm. rewrite <- (sqrt_square relative) by easy.
    rewrite <- !sqrt_mult_alt by (try apply Rmult_le_pos; try apply over_nonneg; nra).
    unfold dist, average, dist2, origin. f_equal. rewrite sum_swap, <- sum_over, <- sum_scale.
    apply sum_ext. intros j _. unfold bound. set (squares := sum S (fun i => x i j * x i j)).
    rewrite (sum_ext _ _ (fun i => x i j * x i j)) by (intros; lra). fold squares.
    transitivity (relative * relative * (sqrt (squares / k) * sqrt (squares / k))); [lra|].
    rewrite sqrt_sqrt by (apply over_nonneg; [apply sum_squares_nonneg|lra]). field. lra.
  - unfold dist, dist2, origin. rewrite sum_const, seq_length, Rminus_0_r.
    rewrite sqrt_mult_alt, sqrt_square by auto using pos_INR. lra.
Qed.
