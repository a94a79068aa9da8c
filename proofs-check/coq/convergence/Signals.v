(** The root mean square over draws and rounds: Minkowski's inequality and the filter lemma. *)

From Coq Require Export FunctionalExtensionality.
From Byzopt Require Export Expectation Sums.

Lemma rms_nonneg {O} (E : (O -> R) -> R) w : 0 <= rms E w.
Proof. apply sqrt_pos. Qed.

Lemma expect_ext {O} (E : (O -> R) -> R) t u : (forall o, t o = u o) -> E t = E u.
Proof. intros H. f_equal. now extensionality o. Qed.

Section Expectation.
  Context {O : Type} (E : (O -> R) -> R) (HE : is_expectation E).

  Lemma expect_nonneg t : (forall o, 0 <= t o) -> 0 <= E t.
  Proof. intros H. rewrite <- (expect_const E HE 0). now apply expect_le. Qed.

  Lemma expect_at_most t most : (forall o, t o <= most) -> E t <= most.
  Proof. intros H. rewrite <- (expect_const E HE most). now apply expect_le. Qed.

  Lemma expect_linear a b t u : E (fun o => a * t o + b * u o) = a * E t + b * E u.
  Proof. now rewrite (expect_plus E HE), !(expect_scale E HE). Qed.

  Lemma expect_below a b t u w : (forall o, w o <= a * t o + b * u o) -> E w <= a * E t + b * E u.
  Proof. rewrite <- expect_linear. now apply expect_le. Qed.

  Lemma expect_sum S t : E (fun o => sum S (t o)) = sum S (fun i => E (fun o => t o i)).
  Proof.
    induction S as [|i S IH]; [exact (expect_const E HE 0)|]. rewrite sum_cons, <- IH.
    exact (expect_plus E HE _ _).
  Qed.

  Lemma rms_squared w : rms E w * rms E w = E (fun o => w o * w o).
  Proof. apply sqrt_sqrt, expect_nonneg. intros. apply Rle_0_sqr. Qed.

  Lemma rms_at_most w b : 0 <= b -> E (fun o => w o * w o) <= b * b -> rms E w <= b.
  Proof. intros Hb H. apply le_of_squares; [easy|]. now rewrite rms_squared. Qed.

  Lemma rms_le v w : (forall o, 0 <= v o <= w o) -> rms E v <= rms E w.
  Proof. intros H. apply sqrt_le_1_alt, (expect_le E HE). intros o. specialize (H o). nra. Qed.

  Lemma rms_const k : 0 <= k -> rms E (fun _ => k) = k.
  Proof. intros. unfold rms. rewrite (expect_const E HE). now apply sqrt_square. Qed.

  Lemma rms_scale k w : 0 <= k -> rms E (fun o => k * w o) = k * rms E w.
  Proof.
    intros Hk. unfold rms. rewrite (expect_ext E _ (fun o => k * k * (w o * w o))) by (intros; lra).
    rewrite (expect_scale E HE), sqrt_mult_alt, sqrt_square; nra.
  Qed.

  (** Cauchy and Schwarz. *)
  Lemma expect_product v w : E (fun o => v o * w o) <= rms E v * rms E w.
  Proof.
    pose proof (rms_nonneg E v). pose proof (rms_nonneg E w).
    assert (Young : forall s t, 2 * s * t * E (fun o => v o * w o)
                                <= s * s * (rms E v * rms E v) + t * t * (rms E w * rms E w)).
    { intros s t. rewrite !rms_squared, <- (expect_scale E HE). apply expect_below. intros o.
      pose proof (pow2_ge_0 (s * v o - t * w o)). lra. }
    set (a := rms E v) in *. set (b := rms E w) in *. set (m := E _) in *.
    destruct (Rle_dec m (a * b)) as [|N%Rnot_le_lt]; [easy|].
    destruct (Req_dec a 0) as [Ha|Ha].
    { specialize (Young (b * b + 1) m). rewrite Ha in *. nra. }
    specialize (Young m (a * a)). assert (0 < a * a) by nra. assert (0 <= a * b) by nra.
    assert (a * b * (a * b) < m * m) by nra. nra.
  Qed.

  (** Minkowski. *)
  Lemma rms_plus v w : rms E (fun o => v o + w o) <= rms E v + rms E w.
  Proof.
    pose proof (rms_nonneg E v). pose proof (rms_nonneg E w). apply rms_at_most; [lra|].
    rewrite (expect_ext E _ (fun o => v o * v o + w o * w o + 2 * (v o * w o))) by (intros; lra).
    rewrite !(expect_plus E HE), (expect_scale E HE), <- !rms_squared.
    pose proof (expect_product v w). lra.
  Qed.

  Lemma rms_below a b u v w : 0 <= a -> 0 <= b -> (forall o, 0 <= u o <= a * v o + b * w o) ->
    rms E u <= a * rms E v + b * rms E w.
  Proof.
    intros Ha Hb H. rewrite <- !rms_scale by easy. eapply Rle_trans; [|apply rms_plus].
    now apply rms_le.
  Qed.

  Lemma rms_below_3 a b c t u v w : 0 <= a -> 0 <= b -> 0 <= c ->
    (forall o, 0 <= t o <= a * u o + b * v o + c * w o) ->
    rms E t <= a * rms E u + b * rms E v + c * rms E w.
  Proof.
    intros Ha Hb Hc H. rewrite <- !rms_scale by easy. eapply Rle_trans; [apply rms_le, H|].
    eapply Rle_trans; [apply rms_plus|apply Rplus_le_compat_r, rms_plus].
  Qed.
End Expectation.

Lemma finitely_many_expectation outcomes chance : (forall o, 0 <= chance o) ->
  sum outcomes chance = 1 -> is_expectation (finitely_many outcomes chance).
Proof.
  intros Hc Total. unfold finitely_many. split; intros.
  - apply sum_le. intros. now apply Rmult_le_compat_l.
  - rewrite <- sum_plus. apply sum_ext. intros. lra.
  - rewrite <- sum_scale. apply sum_ext. intros. lra.
  - rewrite (sum_ext _ _ (fun o => k * chance o)), sum_scale, Total; intros; lra.
Qed.

Lemma surely_expectation : is_expectation surely.
Proof. now split; unfold surely. Qed.

Lemma average_expectation S : (0 < length S)%nat -> is_expectation (average S).
Proof.
  intros H%size_pos. split; intros; [now apply average_le|..]; unfold average;
    rewrite ?sum_plus, ?sum_scale, ?sum_const; field; lra.
Qed.

(** A second draw, whose law may depend on the first. *)
Lemma nested_expectation {A B O} (E : (A -> R) -> R) (F : A -> (B -> R) -> R) (g : A -> B -> O) :
  is_expectation E -> (forall a, is_expectation (F a)) ->
  is_expectation (fun t => E (fun a => F a (fun b => t (g a b)))).
Proof.
  intros HE HF. split; intros.
  - apply (expect_le E HE). intros. now apply expect_le.
  - rewrite <- (expect_plus E HE). apply expect_ext. intros. now apply expect_plus.
  - rewrite <- (expect_scale E HE). apply expect_ext. intros. now apply expect_scale.
  - rewrite <- (expect_const E HE k) at 1. apply expect_ext. intros. now apply expect_const.
Qed.

Lemma with_coin_expectation {D} chance (E : (D -> R) -> R) : 0 <= chance <= 1 ->
  is_expectation E -> is_expectation (with_coin chance E).
Proof.
  intros Hc HE. apply (nested_expectation (fun t => chance * t true + (1 - chance) * t false)
                         (fun _ => E) pair); [|easy].
  split; intros; try lra. pose proof (H true). pose proof (H false). nra.
Qed.

(** The sum of a sequence that shrinks by the share q in each round, and gains w. *)
Lemma filter_sum q K v w : 0 < q <= 1 -> (forall k, 0 <= v k) ->
  (forall k, v (S k) <= (1 - q) * v k + w k) -> q * sum (seq 0 K) v <= v 0%nat + sum (seq 0 K) w.
Proof.
  intros Hq Hv H. enough (q * sum (seq 0 K) v + v K <= v 0%nat + sum (seq 0 K) w)
    by (specialize (Hv K); lra).
  induction K as [|K IH]; [simpl; lra|]. rewrite seq_S, !sum_app, !sum_cons, !sum_nil.
  specialize (H K). cbn [Nat.add]. lra.
Qed.

Section Rounds.
  Context {D : Type} (E : (D -> R) -> R) (HE : is_expectation E).

  Lemma after_expectation k : is_expectation (after E k).
  Proof.
    induction k as [|k IH]; [now split; cbn|].
    now apply (nested_expectation (after E k) (fun _ => E) (fun before a => a :: before)).
  Qed.

  Lemma in_round_expectation k : is_expectation (in_round E k).
  Proof. apply (nested_expectation _ (fun _ => E) pair); [apply after_expectation|easy]. Qed.

  Lemma in_round_past k t : in_round E k (fun r => t (past r)) = after E k t.
  Proof. apply (expect_ext (after E k)). intros o. exact (expect_const E HE (t o)). Qed.

  Lemma in_round_next k t : in_round E k (fun r => t (next r)) = after E (S k) t.
  Proof. reflexivity. Qed.

  Variable K : nat.
  Hypothesis HK : (0 < K)%nat.
  Local Notation M := (over_rounds E K).

  Lemma over_rounds_expectation : is_expectation M.
  Proof.
    apply (nested_expectation (average (seq 0 K)) (in_round E) (fun _ r => r)).
    - apply average_expectation. now rewrite seq_length.
    - apply in_round_expectation.
  Qed.

  Lemma over_rounds_sum t : INR K * M t = sum (seq 0 K) (fun k => in_round E k t).
  Proof. rewrite sum_average, seq_length; now rewrite ?seq_length. Qed.

  (** What a quantity loses over the rounds is at most what it has to lose. *)
  Lemma telescope (t : list D -> R) most : (forall draws, t [] - t draws <= most) ->
    M (fun r => t (past r) - t (next r)) <= most / INR K.
  Proof.
    intros H. apply le_over; [now apply lt_0_INR|]. rewrite Rmult_comm, over_rounds_sum.
    replace (sum _ _) with (t [] - after E K t).
    { pose proof (after_expectation K) as HA. enough (t [] - most <= after E K t) by lra.
      rewrite <- (expect_const _ HA (t [] - most)). apply (expect_le _ HA). intros o.
      specialize (H o). lra. }
    clear HK. induction K as [|k IH]; [simpl; lra|].
    rewrite seq_S, sum_app, <- IH, sum_cons, sum_nil. cbn [Nat.add].
    rewrite (expect_ext (in_round E k) _ (fun r => 1 * t (past r) + -1 * t (next r)))
      by (intros; lra).
    rewrite (expect_linear _ (in_round_expectation k)), in_round_past, in_round_next. lra.
  Qed.

  (** The filter lemma. *)
  Lemma filtered q v w first : 0 < q <= 1 -> (forall draws, 0 <= v draws) -> v [] <= first ->
    (forall r, v (next r) <= (1 - q) * v (past r) + q * w r) ->
    rms M (fun r => v (past r)) <= first / sqrt (q * INR K) + rms M w.
  Proof.
    intros Hq Hv H0 H. pose proof over_rounds_expectation as HM. pose proof (lt_0_INR K HK).
    assert (Hs : 0 < sqrt (q * INR K)) by (apply sqrt_lt_R0; nra). pose proof (Hv []).
    assert (Start : 0 <= first / sqrt (q * INR K)) by (apply over_nonneg; lra).
    pose proof (rms_nonneg M w). apply (rms_at_most _ HM); [lra|].
    enough (M (fun r => v (past r) * v (past r)) <= first * first / (q * INR K) + rms M w * rms M w)
      as Squares.
    { replace (first * first / _) with (first / sqrt (q * INR K) * (first / sqrt (q * INR K)))
        in Squares by (rewrite <- (sqrt_sqrt (q * INR K)) at 3 by nra; field; lra). nra. }
    assert (Fall : M (fun r => v (past r) * v (past r) - v (next r) * v (next r))
                   <= first * first / INR K).
    { apply (telescope (fun draws => v draws * v draws)). intros draws. specialize (Hv draws). nra.
      }
    apply (Rmult_le_reg_l q); [lra|]. rewrite (rms_squared _ HM), <- (expect_scale _ HM).
    eapply Rle_trans; [apply (expect_below _ HM 1 q
      (fun r => v (past r) * v (past r) - v (next r) * v (next r)) (fun r => w r * w r))|].
    - intros r. pose proof (Rmult_le_compat _ _ _ _ (Hv _) (Hv _) (H r) (H r)).
      assert (0 <= q * (1 - q) * (v (past r) - w r) ^ 2)
        by (apply Rmult_le_pos; [nra|apply pow2_ge_0]).
      lra.
    - replace (q * (_ + _)) with (first * first / INR K + q * M (fun r => w r * w r))
        by (field; lra). lra.
  Qed.
End Rounds.
