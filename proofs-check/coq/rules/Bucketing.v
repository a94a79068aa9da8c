(** Bucketing in front of any robust rule, in expectation over a uniformly random order. *)

From Byzopt Require Import Shuffling.

Section Buckets.
  Variables (n f width : nat) (S : list nat).
  Hypotheses (HS : honest n f S) (Hw : (0 < width)%nat) (Hh : (1 < n - f)%nat).
  Let N := buckets n width.
  Hypothesis HN : (f < N)%nat.
  Let last := Datatypes.S ((n - 1) mod width).

  Lemma bucket_sizes b : (b < N)%nat ->
    (0 < last <= width)%nat /\ length (places n width b) = if N - 1 =? b then last else width.
  Proof.
    unfold N, last, buckets, places. rewrite seq_length. clear HN. intros Hb.
    pose proof (Nat.div_mod (n - 1) width ltac:(lia)).
    pose proof (Nat.mod_upper_bound (n - 1) width ltac:(lia)).
    set (q := ((n - 1) / width)%nat) in *. split; [lia|]. destruct (Nat.eqb_spec (q + 1 - 1) b).
    - replace b with q by lia. lia.
    - pose proof (Nat.mul_le_mono_r (b + 1) q width ltac:(lia)). lia.
  Qed.

  Lemma in_places b p : In p (places n width b) -> (p < n /\ p / width = b)%nat.
  Proof. intros H%in_seq. split; [lia|]. symmetry.
  apply (Nat.div_unique _ _ _ (p - b * width)); lia. Qed.

  Definition attacked (o : order) : list nat :=
    filter (fun p => if in_dec Nat.eq_dec (at_place p o) S then false else true) (seq 0 n).

  (** The first N - f buckets without an attacker. *)
  Definition chosen (o : order) : list nat :=
    firstn (N - f) (outside (map (fun p => p / width)%nat (attacked o)) (seq 0 N)).

  Lemma in_chosen o b : In b (chosen o) -> (b < N)%nat /\ forall p, In p (places n width b) ->
    In (at_place p o) S.
  Proof.
    intros H. eapply or_introl, in_or_app in H. unfold chosen in H. rewrite firstn_skipn in H.
    apply filter_In in H as [Hb%in_seq Clean]. split; [lia|]. intros p [Hp <-]%in_places.
    destruct (in_dec Nat.eq_dec (at_place p o) S) as [|Hostile] eqn:E; [easy|].
    destruct (in_dec _ (p / width)%nat) as [|[]]; [easy|].
    apply (in_map (fun p => p / width)%nat), filter_In.
    rewrite E, in_seq. split; [lia|easy].
  Qed.

  Lemma chosen_honest o : Permutation o (seq 0 n) -> honest N f (chosen o).
  Proof.
    intros P. repeat split; [|now intros b ?%in_chosen|].
    { eapply NoDup_left. unfold chosen. rewrite firstn_skipn. apply NoDup_filter, seq_NoDup. }
    assert (Few : (length (attacked o) <= length (outside S o))%nat).
    { rewrite <- (map_length (fun p => at_place p o) (attacked o)).
      assert (E : map (fun p => at_place p o) (seq 0 n) = o).
      { apply (nth_ext _ _ (at_place 0 o) 0%nat); rewrite map_length, seq_length;
          [now rewrite P, seq_length|].
        intros p Hp. now rewrite (map_nth (fun p => at_place p o)), seq_nth. }
      rewrite <- E at 2. unfold attacked. clear. induction (seq 0 n); cbn; [easy|].
      destruct in_dec; cbn; auto with arith. }
    pose proof (length_sides S o) as L.
    rewrite (inside_all n f S o HS P), (Permutation_length P), seq_length in L.
    destruct HS as (_ & _ & HL). unfold chosen. set (Dirty := map _ _).
    assert (length (inside Dirty (seq 0 N)) <= length Dirty)%nat.
    { apply NoDup_incl_length; [apply NoDup_filter, seq_NoDup|now intros b [_ ?]%in_inside]. }
    pose proof (length_sides Dirty (seq 0 N)) as LN. rewrite seq_length in LN.
    assert (length Dirty = length (attacked o)) by apply map_length. rewrite firstn_length. lia.
  Qed.

  Definition is_chosen (b : nat) (o : order) : R := if in_dec Nat.eq_dec b (chosen o) then 1 else 0.

  Lemma sum_chosen o t : Permutation o (seq 0 n) ->
    sum (chosen o) t = sum (seq 0 N) (fun b => is_chosen b o * t b).
  Proof.
    intros P. rewrite <- (sum_perm _ _ _ (inside_all N f _ _ (chosen_honest o P)
      (Permutation_refl _))).
    unfold is_chosen, inside. induction (seq 0 N); [easy|]. cbn [filter]. rewrite sum_cons.
    destruct in_dec; rewrite ?sum_cons; lra.
  Qed.

  Lemma choice_is_blind b : blind n S (places n width b) (is_chosen b).
  Proof.
    destruct HS as (NS & Below & _). split; [easy|]. split; [intros i [|?%in_places]; [auto|easy]|].
    intros o P. unfold is_chosen. split.
    - intros i j Hi Hj. unfold chosen. replace (attacked (map _ o)) with (attacked o); [easy|].
      apply filter_ext_in. intros p Hp%in_seq. rewrite (at_place_swap n) by (easy || lia).
      pose proof (swap_in S i j (at_place p o) Hi Hj). repeat destruct in_dec; tauto.
    - destruct in_dec as [H%in_chosen|]; tauto.
  Qed.

  Let share (s : nat) : R := kept_share n f s.

  Lemma shares_of_chosen o : Permutation o (seq 0 n) ->
    sum (chosen o) (fun b => share (length (places n width b)))
      <= (INR (N - f) - 1) * share width + share last.
  Proof.
    intros P. destruct (chosen_honest o P) as (ND & Below & L).
    destruct (bucket_sizes 0) as [HL _]; [lia|].
    assert (More : share width <= share last).
    { apply Rmult_le_compat_r; [apply Rlt_le, Rinv_0_lt_compat, lt_0_INR; lia|].
      apply Rmult_le_compat;
        [apply pos_INR|apply Rlt_le, Rinv_0_lt_compat, lt_0_INR; lia|apply le_INR; lia|].
      apply Rinv_le_contravar; [apply lt_0_INR|apply le_INR]; lia. }
    rewrite (sum_ext _ _ (fun b => share width + one_if (N - 1) b * (share last - share width))).
    2: { intros b [_ ->]%Below%bucket_sizes. unfold one_if. destruct (_ =? _); lra. }
    rewrite sum_plus, sum_const, L. set (extra := fun b => one_if _ b * _).
    assert (H : sum (chosen o) extra <= sum (seq 0 N) extra).
    { apply sum_part; [easy|intros b ?%Below; apply in_seq; lia|]. intros b. unfold extra, one_if.
      destruct (_ =? _); lra. }
    unfold extra at 2 in H.
    rewrite (sum_one_if _ _ (fun _ => _)) in H; [lra|apply seq_NoDup|apply in_seq; lia].
  Qed.

  Variables (d : nat) (x : rows).
  Let means (o : order) : rows := fun b => mean (map (fun p => at_place p o) (places n width b)) x.

  Lemma chosen_stay_near :
    over_orders n (fun o => sum (chosen o) (fun b => dist2 d (mean S x) (means o b)))
    <= over_orders n (fun _ => variance d S x * ((INR (N - f) - 1) * share width + share last)).
  Proof.
    pose proof (variance_nonneg d S x) as HV. pose proof HS as (_ & _ & HL).
    eapply Rle_trans; [|apply over_orders_le; intros o P; apply Rmult_le_compat_l,
      (shares_of_chosen o P); easy].
    rewrite over_orders_scale, !(over_orders_ext n _ _ (fun o P => sum_chosen o _ P)),
      !over_orders_swap, <- sum_scale.
    apply sum_le. intros b Hb%in_seq. destruct (bucket_sizes b) as [Last Size]; [lia|].
    assert (Ps : (0 < length (places n width b))%nat) by (destruct (_ =? _); lia).
    unfold means. rewrite (sample_mean n d S _ _ x (choice_is_blind b));
      [|apply seq_NoDup|easy|lia].
    set (s := length (places _ _ _)) in *.
    rewrite (over_orders_ext n (fun o => _ * _) (fun o => share s * is_chosen b o)),
      over_orders_scale by (intros; lra).
    rewrite <- Rmult_assoc, (Rmult_comm _ (share s)).
    apply Rmult_le_compat_r, Rmult_le_compat_r; [|easy|].
    { apply sum_nonneg. intros. unfold is_chosen. destruct in_dec; lra. }
    unfold share, kept_share. at_reals. rewrite HL.
    replace (INR (n - f) - 1) with (INR (n - f - 1)) by (rewrite minus_INR by lia; easy).
    apply Rmult_le_compat_r, Rmult_le_compat_r; try (apply Rlt_le, Rinv_0_lt_compat, lt_0_INR; lia).
    assert (H : INR (n - f) <= INR (n - f - s + s)) by (apply le_INR; lia). rewrite plus_INR in H.
    lra.
  Qed.

  Theorem bucket_robust_in_expectation kappa rule : 0 <= kappa -> robust N f d kappa rule ->
    expected n (fun o => dist2 d (bucket n width o rule x) (mean S x))
    <= bucket_kappa n f width kappa * variance d S x.
  Proof.
    intros Hk H. assert (Pk : 0 < INR (N - f)) by (apply lt_0_INR; lia). apply over_le.
    { pose proof (proj2 (proj2 (in_orders n) _) (Permutation_refl _)).
      destruct (orders n); [easy|apply lt_0_INR; simpl; lia]. }
    apply (Rle_trans _ ((kappa + 1) / INR (N - f)
      * over_orders n (fun o => sum (chosen o) (fun b => dist2 d (mean S x) (means o b))))).
    - rewrite <- over_orders_scale. apply over_orders_le. intros o P%chosen_honest.
      specialize (H (means o) _ P). destruct P as (_ & _ & L).
      rewrite sum_dist2, L, (dist2_sym d (mean S x)) by lia.
      replace (_ * (INR (N - f) * _))
        with ((kappa + 1) * (variance d (chosen o) (means o) + dist2 d (mean (chosen o) (means o))
          (mean S x)))
        by (field; lra).
      apply (two_legs d _ (mean (chosen o) (means o))); auto using variance_nonneg, dist2_nonneg;
        lra.
    - eapply Rle_trans; [apply Rmult_le_compat_l, chosen_stay_near; apply over_nonneg; lra|].
      unfold over_orders, bucket_kappa, share, last. rewrite sum_const, seq_length. fold N.
      at_reals. simpl (INR 1). lra.
  Qed.
End Buckets.
