(** Bulyan. Its κ holds whichever n - 2f rows are picked, so all that the proof needs of the Krum
    stage is that it picks so many. *)

From Byzopt Require Import Trimming WeightedGeometry.

Lemma few_attackers n f S l : honest n f S -> among n l -> (length (outside S l) <= f)%nat.
Proof.
  intros HS [Hl Hn]. destruct (complement l (seq 0 n) Hl) as [Rest P].
  { intros i Hi%Hn. apply in_seq. lia. }
  destruct (cut n f S l Rest HS (Permutation_sym P)) as (_ & _ & ? & ? & _).
  pose proof (length_sides S l). pose proof (length_sides S Rest). lia.
Qed.

Lemma honest_part n S l : among n l -> NoDup (inside S l) /\ incl (inside S l) S.
Proof. intros [Hl _]. split; [now apply NoDup_filter|now intros i [_ H]%in_inside]. Qed.

Lemma among_halves n A B : among n (A ++ B) -> among n A /\ among n B.
Proof.
  intros [H Hn]. repeat split; auto with datatypes; [now apply NoDup_left in H|].
  apply (NoDup_left B A). now rewrite Permutation_app_comm.
Qed.

Lemma abs_le_roots u a V : 0 <= a -> u * u <= a * V -> Rabs u <= sqrt a * sqrt V.
Proof.
  intros Ha H. rewrite <- sqrt_Rsqr_abs, <- sqrt_mult_alt by easy. now apply sqrt_le_1_alt.
Qed.

Lemma abs_bounds u : - Rabs u <= u <= Rabs u.
Proof. split_Rabs; lra. Qed.

Section Column.
  Variables (n f : nat) (S : list nat) (t : nat -> R).
  Hypotheses (is_honest : honest n f S) (majority : (f < n)%nat).
  Let mu := average S t.
  Let deviation := sqrt (spread S t).

  (** A point with j honest values on either side is near the honest mean. *)
  Lemma between_honest_values Down Up j p : among n Down -> among n Up -> (0 < j <= n - f)%nat ->
    (j + f <= length Down)%nat -> (j + f <= length Up)%nat ->
    (forall i, In i Down -> t i <= p) -> (forall i, In i Up -> p <= t i) ->
    Rabs (p - mu) <= sqrt (INR (n - f - j) / INR j) * deviation.
  Proof.
    intros HD HU Hj LD LU Below Above. pose proof is_honest as (_ & _ & HL).
    assert (Near : forall l, among n l -> (j + f <= length l)%nat -> 0 < size (inside S l) /\
      Rabs (average (inside S l) t - mu) <= sqrt (INR (n - f - j) / INR j) * deviation).
    { intros l Hl Long. pose proof (few_attackers n f S l is_honest Hl).
      pose proof (length_sides S l). destruct (honest_part n S l Hl).
      split; [apply size_pos; lia|]. apply abs_le_roots; [apply over_nonneg; apply pos_INR|].
      replace j with (length S - (n - f - j))%nat at 2 by lia. apply subset_spread; auto. lia. }
    destruct (Near Down HD LD) as [PD ND], (Near Up HU LU) as [PU NU].
    assert (average (inside S Down) t <= p).
    { apply over_le; [easy|]. rewrite Rmult_comm. apply sum_at_most. intros i []%in_inside. auto. }
    assert (p <= average (inside S Up) t).
    { apply le_over; [easy|]. rewrite Rmult_comm. apply sum_at_least. intros i []%in_inside. auto. }
    split_Rabs; lra.
  Qed.

  Lemma honest_deviations T : NoDup T -> incl T S ->
    sum T (fun i => t i - mu) * sum T (fun i => t i - mu)
    <= size T * INR (n - f - length T) * spread S t.
  Proof.
    intros HT Hin. destruct is_honest as (_ & _ & HL). pose proof (NoDup_incl_length HT Hin).
    destruct (Nat.eq_dec (length T) 0) as [->%length_zero_iff_nil|Some]; [simpl; lra|].
    pose proof (subset_spread S T (n - f - length T) t HT Hin ltac:(lia)) as B. fold mu in B.
    replace (length S - _)%nat with (length T) in B by lia.
    assert (0 < size T) by (apply size_pos; lia).
    apply (Rmult_le_compat_l (size T * size T)) in B; [|nra].
    rewrite sum_minus, sum_const, sum_average by lia.
    eapply Rle_trans; [|eapply Rle_trans; [exact B|]]; right; field; lra.
  Qed.

  (** Of any s honest values, one is within √(h/s) deviations of their mean. *)
  Lemma below_honest_values T s c : NoDup T -> incl T S -> (0 < s <= length T)%nat ->
    (forall i, In i T -> c <= Rabs (t i - mu)) -> c <= sqrt (INR (n - f) / INR s) * deviation.
  Proof.
    intros HT Hin [Ps%lt_0_INR Hs%le_INR] Hc. destruct is_honest as (_ & _ & HL).
    destruct (Rle_dec c 0). { apply (Rle_trans _ 0); [easy|apply Rmult_le_pos; apply sqrt_pos]. }
    apply (Rle_trans _ _ _ (Rle_abs c)), abs_le_roots; [apply over_nonneg; apply pos_INR|].
    replace (_ * spread S t) with (size S * spread S t / INR s) by (rewrite HL; lra).
    apply le_over; [easy|]. unfold spread. rewrite <- sum_average by lia. fold mu.
    eapply Rle_trans; [|apply (sum_part T); auto; intros; apply Rle_0_sqr].
    eapply Rle_trans; [|apply (sum_at_least _ _ (c * c))]; [nra|].
    intros i Hi%Hc. split_Rabs; nra.
  Qed.

  Lemma more_attackers_harm_more a b : (0 < a <= b)%nat ->
    INR a * sqrt (INR (n - f) / INR (f + a)) <= INR b * sqrt (INR (n - f) / INR (f + b)).
  Proof.
    intros [Pa%lt_0_INR Hab%le_INR]. pose proof (pos_INR f). pose proof (pos_INR (n - f)).
    rewrite <- (sqrt_square (INR a)), <- (sqrt_square (INR b)), <- !sqrt_mult_alt, !plus_INR by nra.
    apply sqrt_le_1_alt. unfold Rdiv. rewrite <- !Rmult_assoc. apply over_le; [lra|].
    rewrite Rmult_assoc with (r2 := / _), (Rmult_comm (/ _)), <- Rmult_assoc. apply le_over; [lra|].
    assert (P : 0 <= INR (n - f) * ((INR b - INR a) * (INR f * (INR a + INR b) + INR a * INR b)))
      by (repeat apply Rmult_le_pos; nra).
    lra.
  Qed.

  (** [Kept] are nearer to p than 2f other values. *)
  Lemma kept_values Kept Dropped p reach : among n (Kept ++ Dropped) ->
    length Kept = (n - 4 * f)%nat -> length Dropped = (2 * f)%nat -> (4 * f < n)%nat ->
    (forall a b, In a Kept -> In b Dropped -> Rabs (t a - p) <= Rabs (t b - p)) ->
    0 <= reach -> Rabs (p - mu) <= reach * deviation ->
    let b := Nat.min f (n - 4 * f) in
    Rabs (sum Kept (fun i => t i - mu))
    <= (2 * size Kept * sqrt (INR f / size Kept)
        + INR b * (2 * reach + sqrt (INR (n - f) / INR (Nat.max (f + b) 1)))) * deviation.
  Proof.
    intros Both LK LD Hn Nearer Pr Hp b. destruct (among_halves n _ _ Both) as [HK HD].
    pose proof (few_attackers n f S _ is_honest Both) as Few. unfold outside in Few.
    rewrite filter_app, app_length in Few. fold (outside S Kept) (outside S Dropped) in Few.
    pose proof (length_sides S Kept). pose proof (length_sides S Dropped).
    assert (Pk : 0 < size Kept) by (apply size_pos; lia).
    assert (Pd : 0 <= deviation) by apply sqrt_pos.
    rewrite (sum_sides S), Rmult_plus_distr_r.
    apply (Rle_trans _ _ _ (Rabs_triang _ _)), Rplus_le_compat.
    - rewrite <- (sqrt_square (2 * size Kept)), <- sqrt_mult_alt by nra.
      replace (_ * (INR f / _)) with (size Kept * INR (4 * f))
        by (rewrite mult_INR; simpl; field; lra).
      apply abs_le_roots; [apply Rmult_le_pos; apply pos_INR|]. destruct (honest_part n S Kept HK).
      eapply Rle_trans; [now apply honest_deviations|].
      apply Rmult_le_compat_r; [apply spread_nonneg|].
      apply Rmult_le_compat; try apply pos_INR; apply le_INR; lia.
    - set (Hostile := outside S Kept) in *. set (a := length Hostile) in *.
      destruct (Nat.eq_dec a 0) as [->%length_zero_iff_nil|Some].
      { rewrite sum_nil, Rabs_R0. pose proof (sqrt_pos (INR (n - f) / INR (Nat.max (f + b) 1))).
        repeat apply Rmult_le_pos; [apply pos_INR|lra..]. }
      set (far := (2 * reach + sqrt (INR (n - f) / INR (f + a))) * deviation).
      assert (Each : forall i, In i Hostile -> Rabs (t i - mu) <= far).
      { intros i Hi%in_outside. destruct (honest_part n S Dropped HD) as [HT Hin].
        enough (Rabs (t i - mu) - 2 * Rabs (p - mu) <= sqrt (INR (n - f) / INR (f + a)) * deviation)
          by (unfold far; lra).
        apply (below_honest_values _ _ _ HT Hin); [lia|]. intros k [Hk _]%in_inside.
        specialize (Nearer i k Hi Hk). clear - Nearer. split_Rabs; lra. }
      apply (Rle_trans _ (INR a * far)).
      { apply Rabs_le. rewrite Ropp_mult_distr_r. split; [apply sum_at_least|apply sum_at_most];
          intros i Hi%Each; pose proof (abs_bounds (t i - mu)); lra. }
      unfold far. rewrite <- Rmult_assoc, Nat.max_l by lia. apply Rmult_le_compat_r; [easy|].
      pose proof (more_attackers_harm_more a b ltac:(lia)).
      assert (INR a <= INR b) by (apply le_INR; lia). nra.
  Qed.
End Column.

Lemma ranking_cut n key k : (k < n)%nat -> let order := ranking n key in
  (forall a, In a (firstn (S k) order) -> key a <= key (nth k order 0%nat)) /\
  (forall b, In b (skipn k order) -> key (nth k order 0%nat) <= key b) /\
  forall l, (k <= l < n)%nat -> key (nth k order 0%nat) <= key (nth l order 0%nat).
Proof.
  intros Hk order. pose proof (ranking_length n key : length order = n) as HL.
  destruct (nth_split order 0%nat (n := k)) as (A & B & E & <-); [lia|].
  set (c := nth _ order _) in *.
  assert (After : forall b, In b (c :: B) -> key c <= key b).
  { intros b [<-|Hb]; [lra|]. apply (ranking_split n key (A ++ [c]) B); auto with datatypes.
    now rewrite <- app_assoc. }
  repeat split.
  - rewrite E, <- Nat.add_1_r, firstn_app_2. intros a [Ha|[<-|[]]]%in_app_or; [|lra].
    apply (ranking_split n key A (c :: B)); auto with datatypes.
  - now rewrite E, skipn_app, skipn_all, Nat.sub_diag.
  - intros l Hl. rewrite E, app_length in HL. rewrite E, app_nth2 by lia. apply After, nth_In. lia.
Qed.

Lemma all_entries (l : list nat) : map (fun i => nth i l 0%nat) (seq 0 (length l)) = l.
Proof.
  induction l as [|i l IH]; [easy|]. cbn [length seq]. rewrite <- seq_shift, map_cons, map_map.
  now f_equal.
Qed.

(** Any order of the picked rows, cut in two. *)
Lemma picks_in_order n picks (key : nat -> R) k : among n picks ->
  let index i := nth i picks 0%nat in
  let order := ranking (length picks) key in
  among n (map index (firstn k order) ++ map index (skipn k order)).
Proof.
  intros [Once Hn] index order. rewrite <- map_app, firstn_skipn.
  assert (P : Permutation (map index order) picks).
  { unfold order, index. now rewrite ranking_perm, all_entries. }
  split; [now rewrite P|]. intros i. rewrite P. apply Hn.
Qed.

Lemma median_of_picks n f S picks t : honest n f S -> (4 * f < n)%nat -> among n picks ->
  length picks = (n - 2 * f)%nat ->
  let j := ((n + 1) / 2 - 2 * f)%nat in
  Rabs (cwmed (length picks) (fun i _ => t (nth i picks 0%nat)) 0%nat - average S t)
  <= sqrt (INR (n - f - j) / INR j) * sqrt (spread S t).
Proof.
  intros HS Hn HP HL j. unfold cwmed. set (key i := t (nth i picks 0%nat)).
  pose proof (Nat.div_mod (n + 1) 2). pose proof (Nat.mod_upper_bound (n + 1) 2).
  destruct (halves (length picks)) as (q & -> & Hq); [lia|].
  set (q' := (length picks / 2)%nat) in *.
  destruct (among_halves n _ _ (picks_in_order n picks key (Datatypes.S q) HP)) as [Down _].
  destruct (among_halves n _ _ (picks_in_order n picks key q' HP)) as [_ Up].
  destruct (ranking_cut (length picks) key q) as (Below & _ & Rising); [lia|].
  destruct (ranking_cut (length picks) key q') as (_ & Above & _); [lia|].
  specialize (Rising q' ltac:(lia)). at_reals. simpl (INR 2).
  apply (between_honest_values n f S t HS ltac:(lia) _ _ j _ Down Up);
    rewrite ?map_length, ?firstn_length, ?skipn_length, ?ranking_length; try lia.
  - intros i (a & <- & Ha%Below)%in_map_iff. unfold key in *. lra.
  - intros i (a & <- & Ha%Above)%in_map_iff. unfold key in *. lra.
Qed.

Lemma sum_over_map (index : nat -> nat) l t : sum (map index l) t = sum l (fun i => t (index i)).
Proof. induction l as [|i l IH]; [easy|]. cbn [map]. now rewrite !sum_cons, IH. Qed.

Theorem bulyan_robust_for_any_picks n f d (pick : rows -> list nat) : (4 * f < n)%nat ->
  (forall x, among n (pick x) /\ length (pick x) = (n - 2 * f)%nat) ->
  robust n f d (bulyan_kappa n f) (fun x => near_median_of n f (pick x) x).
Proof.
  intros Hn Picks x S HS. destruct (Picks x) as [HP HL]. apply by_columns. intros j.
  set (t i := x i j). pose proof (median_of_picks n f S _ t HS Hn HP HL) as Median.
  unfold near_median_of, around, by_distance, rows_at, bulyan_kappa. cbv zeta in *. at_reals.
  rewrite <- HL. set (key := fun i : nat => dist2 1 _ _). set (k := (length _ - 2 * f)%nat).
  pose proof (picks_in_order n _ key k HP) as Both. set (order := ranking _ key) in *.
  assert (LK : length (firstn k order) = (n - 4 * f)%nat)
    by (unfold order; rewrite firstn_length, ranking_length; lia).
  apply (kept_values n f S t HS ltac:(lia) _ _ _ _ Both) in Median;
    rewrite ?map_length, ?skipn_length; try (easy || lia || apply sqrt_pos).
  2: { unfold order. rewrite ranking_length. lia. }
  2: { intros ? ? (a & <- & Ha)%in_map_iff (b & <- & Hb)%in_map_iff. apply Rsqr_le_abs_0.
       pose proof (ranking_split _ key _ _ a b (eq_sym (firstn_skipn k order)) Ha Hb) as Nearer.
       unfold key, dist2 in Nearer. cbn [seq sum fold_right] in Nearer. unfold Rsqr, t. lra. }
  cbv zeta in Median. fold order in Median.
  rewrite sum_over_map, sum_minus, sum_const, sum_average, map_length, LK in Median by lia.
  assert (Pk : 0 < INR (n - 4 * f)) by (apply lt_0_INR; lia).
  rewrite <- Rmult_minus_distr_l, Rabs_mult, (Rabs_pos_eq (INR _)) in Median by lra.
  set (error := mean _ _ 0%nat - _). change (average _ _ - _) with error in Median.
  set (c := INR 2 * _ + _).
  assert (Bound : Rabs error <= c * sqrt (spread S t)).
  { apply (Rmult_le_reg_l _ _ _ Pk), (Rle_trans _ _ _ Median). unfold c. simpl (INR 2).
    right. field. lra. }
  rewrite <- (sqrt_sqrt _ (spread_nonneg S t)). clearbody c error. clear - Bound. split_Rabs; nra.
Qed.

Lemma without_winner_perm f d (x : rows) rest : (0 < length rest)%nat ->
  exists winner, Permutation rest (winner :: without_winner f d x rest).
Proof.
  intros HL. unfold without_winner. set (key := fun i : nat => score _ _ _ _ _).
  assert (Best : (hd 0 (ranking (length rest) key) < length rest)%nat).
  { apply (ranking_in _ key). apply (ranking_in _ key) in HL. destruct (ranking _ _); simpl; auto. }
  eexists. now rewrite Permutation_middle, <- skipn_nth, firstn_skipn.
Qed.

Lemma rows_that_remain n f d (x : rows) k : (k <= n)%nat ->
  let rest := Nat.iter k (without_winner f d x) (seq 0 n) in
  among n rest /\ length rest = (n - k)%nat.
Proof.
  induction k as [|k IH]; intros Hk.
  { repeat split; [apply seq_NoDup|intros i ?%in_seq; lia|simpl; rewrite seq_length; lia]. }
  destruct IH as ([Once Below] & HL); [lia|]. simpl. set (rest := Nat.iter k _ _) in *.
  destruct (without_winner_perm f d x rest) as [winner P]; [lia|].
  rewrite P in Once, HL. repeat split; [now inversion Once| |cbn [length] in HL; lia].
  intros i Hi. apply Below. rewrite P. now right.
Qed.

Lemma bulyan_picks_enough n f d (x : rows) : (2 * f <= n)%nat ->
  among n (bulyan_picks n f d x) /\ length (bulyan_picks n f d x) = (n - 2 * f)%nat.
Proof.
  intros Hn. split.
  { split; [apply NoDup_filter, seq_NoDup|]. intros i [?%in_seq _]%filter_In. lia. }
  pose proof (rows_that_remain n f d x (n - 2 * f) ltac:(lia)) as [[Once Below] HL].
  unfold bulyan_picks. set (rest := Nat.iter _ _ _) in *.
  pose proof (length_sides rest (seq 0 n)) as Sides.
  rewrite (inside_all n _ rest _ (conj Once (conj Below HL))), seq_length in Sides by easy.
  unfold outside in Sides. lia.
Qed.

Theorem bulyan_robust n f d : (4 * f < n)%nat -> robust n f d (bulyan_kappa n f) (bulyan n f d).
Proof.
  intros Hn. apply (bulyan_robust_for_any_picks n f d (bulyan_picks n f d) Hn).
  intros x. apply bulyan_picks_enough. lia.
Qed.
