(** The coordinate-wise trimmed mean and median, with their exact constants. *)

From Byzopt Require Import Floor.

(** The middle values average no more than the honest ones among the middle and the high. *)
Lemma middle_below n f q S t Low Mid High :
  honest n f S -> (f <= q)%nat -> (2 * q < n)%nat -> Permutation ((Mid ++ High) ++ Low) (seq 0 n) ->
  length Low = q -> length High = q -> (forall a b, In a Mid -> In b High -> t a <= t b) ->
  exists u, average Mid t - average S t <= u /\ u * u <= INR q / INR (n - f - q) * spread S t.
Proof.
  intros HS Hf Hq HP HLow HHigh Hle. destruct (cut n f S _ _ HS HP) as (HT & Hin & Hh & Hn & _).
  pose proof (length_sides S Low). pose proof (length_sides S Mid). destruct HS as (_ & _ & HS).
  rewrite app_length in Hn. exists (average (inside S (Mid ++ High)) t - average S t). split.
  2: { rewrite <- HS. apply subset_spread; auto. lia. }
  apply Rplus_le_compat_r, le_over; [apply size_pos; lia|].
  rewrite inside_app, app_length in *. rewrite sum_app, plus_INR. set (a := average Mid t).
  assert (Zero : sum Mid (fun i => t i - a) = 0).
  { rewrite sum_minus, sum_const, (sum_average Mid t) by lia. unfold a. lra. }
  assert (Swap : sum (outside S Mid) (fun i => t i - a) <= sum (inside S High) (fun i => t i - a)).
  { apply exchange; [lia| |].
    - intros i k Hi%in_outside [Hk _]%in_inside. specialize (Hle i k Hi Hk). lra.
    - intros k [Hk _]%in_inside. enough (a <= t k) by lra.
      apply over_le; [apply size_pos; lia|]. rewrite Rmult_comm. apply sum_at_most. auto. }
  rewrite (sum_sides S) in Zero. rewrite !sum_minus, !sum_const in *. lra.
Qed.

Lemma trimming_robust n f d q : (f <= q)%nat -> (2 * q < n)%nat ->
  robust n f d (INR q / INR (n - f - q)) (cwtm n q).
Proof.
  intros Hf Hq x S HS. apply by_columns. intros j. unfold cwtm, middle. at_reals. unfold mean.
  set (t i := x i j). pose proof (ranking_length n t) as HL. pose proof (ranking_perm n t) as HP.
  pose proof (firstn_skipn q (ranking n t)) as E. symmetry in E.
  rewrite <- (firstn_skipn (n - 2 * q) (skipn q _)) in E.
  set (Low := firstn q _) in *. set (Mid := firstn (n - 2 * q) _) in *.
  set (High := skipn (n - 2 * q) _) in *. rewrite E in HP.
  assert (length Low = q) by (unfold Low; rewrite firstn_length; lia).
  assert (length High = q) by (unfold High; rewrite !skipn_length; lia).
  destruct (middle_below n f q S t Low Mid High) as (u & Hu & Bu); auto.
  { now rewrite Permutation_app_comm. }
  { intros a b Ha. apply (ranking_split n t (Low ++ Mid)); auto with datatypes.
    now rewrite <- app_assoc. }
  destruct (middle_below n f q S (fun i => - t i) High Mid Low) as (l & Hl & Bl); auto.
  { now rewrite (Permutation_app_comm Mid), <- app_assoc. }
  { intros a b Ha Hb. apply Ropp_le_contravar, (ranking_split n t Low (Mid ++ High)); auto
      with datatypes. }
  rewrite !average_opp in Hl. rewrite spread_opp in Bl.
  destruct (Rle_dec 0 (average Mid t - average S t)) as [P|N].
  - pose proof (Rmult_le_compat _ _ _ _ P P Hu Hu). lra.
  - assert (P : 0 <= - average Mid t - - average S t) by lra.
    pose proof (Rmult_le_compat _ _ _ _ P P Hl Hl). lra.
Qed.

Lemma trimming_tight n f d q kappa : (f <= q)%nat -> (2 * q < n)%nat -> (0 < d)%nat -> 0 <= kappa ->
  robust n f d kappa (cwtm n q) -> INR q / INR (n - f - q) <= kappa.
Proof.
  intros Hf Hq Hd Hk H. destruct (Nat.eq_dec q 0) as [->|]; [simpl; lra|].
  set (t i := if (i <? q)%nat then 0 else 1).
  apply (robust_on_diagonal _ _ _ _ _ (seq 0 (n - f)) t 1) in H; [|easy|apply honest_run; lia|].
  - destruct (two_runs 0 (n - f) q t 0 1) as [M V]; try lia; try (unfold t; now in_run).
    rewrite M, V in H. apply ratio_at_least; [lia|lra].
  - intros j. unfold cwtm, diagonal.
    rewrite ranking_in_order, middle_seq by (lia || (intros; unfold t; by_index; lra)).
    at_reals. unfold mean, average. rewrite (sum_run _ _ _ 1), seq_length by (unfold t; now in_run).
    field. apply not_0_INR. lia.
Qed.

Theorem cwtm_robust n f d : (2 * f < n)%nat -> robust n f d (cwtm_kappa n f) (cwtm n f).
Proof.
  intros H. unfold cwtm_kappa. replace (n - 2 * f)%nat with (n - f - f)%nat by lia.
  now apply trimming_robust.
Qed.

(** No rule has a smaller κ than [cwtm], and so neither has [cwtm]. *)
Theorem cwtm_optimal n f d kappa rule : (2 * f < n)%nat -> (0 < d)%nat -> 0 <= kappa ->
  robust n f d kappa rule -> cwtm_kappa n f <= kappa.
Proof. exact (kappa_lower_bound n f d kappa rule). Qed.

Theorem kappa_lower_bound_not_strict n f d : (2 * f < n)%nat ->
  exists rule, robust n f d (INR f / INR (n - 2 * f)) rule.
Proof. intros H. exists (cwtm n f). now apply cwtm_robust. Qed.

Lemma halves n : (0 < n)%nat -> exists q, ((n - 1) / 2 = q /\
  (n = 2 * q + 1 /\ n / 2 = q \/ n = 2 * q + 2 /\ n / 2 = S q))%nat.
Proof.
  exists ((n - 1) / 2)%nat.
  pose proof (Nat.div_mod n 2). pose proof (Nat.mod_upper_bound n 2).
  pose proof (Nat.div_mod (n - 1) 2). pose proof (Nat.mod_upper_bound (n - 1) 2). lia.
Qed.

Lemma skipn_nth q (l : list nat) : (q < length l)%nat -> skipn q l = nth q l 0%nat :: skipn (S q) l.
Proof. revert l. induction q; intros [|i l] H; simpl in H; try lia; [easy|]. apply IHq. lia. Qed.

Lemma cwmed_trims n : (0 < n)%nat -> cwmed (T := R) n = cwtm n ((n - 1) / 2).
Proof.
  intros Hn. extensionality x. extensionality j. unfold cwmed, cwtm, middle.
  pose proof (ranking_length n (fun i => x i j)) as HL. set (order := ranking _ _) in *.
  destruct (halves n Hn) as (q & -> & [[E ->]|[E ->]]); rewrite skipn_nth by lia.
  - replace (n - 2 * q)%nat with 1%nat by lia. unfold mean_of. simpl. lra.
  - rewrite skipn_nth by lia. replace (n - 2 * q)%nat with 2%nat by lia. unfold mean_of. simpl. lra.
Qed.

Theorem cwmed_robust n f d : (2 * f < n)%nat -> robust n f d (cwmed_kappa n f) (cwmed n).
Proof.
  intros H. rewrite cwmed_trims by lia. unfold cwmed_kappa.
  destruct (halves n) as (q & -> & ?); [lia|]. apply trimming_robust; lia.
Qed.

Theorem cwmed_tight n f d kappa : (2 * f < n)%nat -> (0 < d)%nat -> 0 <= kappa ->
  robust n f d kappa (cwmed n) -> cwmed_kappa n f <= kappa.
Proof.
  intros H Hd Hk. rewrite cwmed_trims by lia. unfold cwmed_kappa.
  destruct (halves n) as (q & -> & ?); [lia|]. apply trimming_tight; auto; lia.
Qed.

Theorem cwmed_kappa_by_parity n f : (2 * f < n)%nat ->
  (Nat.Odd n -> cwmed_kappa n f = (INR n - 1) / (INR n + 1 - 2 * INR f)) /\
  (Nat.Even n -> cwmed_kappa n f = (INR n - 2) / (INR n + 2 - 2 * INR f)).
Proof.
  intros H. unfold cwmed_kappa. destruct (halves n) as (q & -> & Hq); [lia|].
  assert (INR f <= INR q) by (apply le_INR; lia). at_reals. rewrite !minus_INR by lia.
  split; intros [k Hk];
    [replace n with (q + q + 1)%nat by lia|replace n with (q + q + 2)%nat by lia];
    rewrite !plus_INR; simpl; field; lra.
Qed.
