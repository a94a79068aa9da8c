(** The orders of the bounds, as the paper's Theorems 2 to 4 give them. Each C depends on the
    problem's constants alone. ζ and σ stand for the greatest of their three parts. *)

From Byzopt Require Export Noise Lag.

(** Δ + a₀² + b₀² *)
Definition remoteness (away : part -> R) : R :=
  away OfX + away OfY * away OfY + away OfZ * away OfZ.

Lemma remoteness_nonneg away : 0 <= away OfX -> 0 <= remoteness away.
Proof. unfold remoteness. nra. Qed.

Lemma three_squares a b d : (a + b + d) * (a + b + d) <= 3 * (a * a + b * b + d * d).
Proof. pose proof (pow2_ge_0 (a - b)). pose proof (pow2_ge_0 (a - d)).
pose proof (pow2_ge_0 (b - d)). lra. Qed.

Ltac signs := repeat first [lra|apply Rplus_le_le_0_compat|apply over_nonneg|apply Rmult_le_pos].

Section Order.
  Variable c : constants R.
  Hypothesis Hc : valid c.

  (** Steps of order 1/(1 + τ) meet the conditions with room to spare. *)
  Lemma steps_of_order : exists a b, 0 < a /\ 0 < b /\ forall tau, 0 <= tau ->
    let eta := by_part (b * (a / (1 + tau))) (a / (1 + tau)) (a / (1 + tau)) in
    lagged_steps c eta tau /\ 1 / 2 <= room c eta (lagged_drift c eta tau) /\
    0 <= lag_weight c eta tau * eta OfY <= 2 * (1 + k_y c + k_z c) * a.
  Proof.
    destruct (gains_nonneg c Hc), Hc as (Hmu & ? & ? & ? & ? & ? & ?).
    set (k := 1 + l_yy c / mu c). set (W := k * (2 + m_z c / mu c)). set (G := 1 + k_y c + k_z c).
    set (moving := 1 + ((l_yy c + k * m_z c) * l_y c + l_yy c * l_z c) / mu c).
    set (direct := k_y c * l_y c + k_z c * l_z c).
    assert (0 <= W /\ 0 <= moving /\ 0 <= direct /\ 0 <= G) as (PW & Pm & Pd & PG)
      by (unfold W, moving, direct, k, G; repeat split; signs).
    set (a := / (2 * W + mu c + l_yy c)). assert (Pa : 0 < a) by (apply Rinv_0_lt_compat; lra).
    assert (Ea : a * (2 * W + mu c + l_yy c) = 1) by (apply Rinv_l; lra).
    set (Gamma := direct + 2 * G * a * moving). assert (0 <= Gamma) by (unfold Gamma; signs).
    assert (0 <= l_phi c * a) by nra. set (b := / (2 * Gamma + 4 * (l_phi c * a) + 1)).
    assert (Pb : 0 < b) by (apply Rinv_0_lt_compat; lra).
    assert (Eb : b * (2 * Gamma + 4 * (l_phi c * a) + 1) = 1) by (apply Rinv_l; lra).
    exists a, b. do 2 (split; [easy|]). intros tau Htau. set (e := a / (1 + tau)). intros eta.
    assert (Pe : 0 < e) by (apply Rdiv_lt_0_compat; lra).
    assert (Ee : e + e * tau = a) by (unfold e; field; lra). assert (0 <= e * tau) by nra.
    assert (Feedback : feedback c eta tau <= 1 / 2).
    { replace (feedback _ _ _) with (e * tau * W) by (unfold W, k, feedback; cbn; lra). nra. }
    assert (Lag : 0 <= lag_weight c eta tau * e <= 2 * G * a).
    { replace (_ * e) with (G * (e * tau) / (1 - feedback c eta tau))
        by (unfold lag_weight, G; in_reals; lra).
      split; [signs|]. apply over_le; [lra|]. assert (0 <= G * a) by nra.
      apply (Rle_trans _ (G * a)); nra. }
    assert (Drift : 0 <= lagged_drift c eta tau <= 1 / 2).
    { replace (lagged_drift _ _ _) with (b * (direct + lag_weight c eta tau * e * moving))
        by (unfold lagged_drift, drift, direct, moving, k; in_reals; cbn [eta by_part]; field;
          lra).
      split; [signs|]. apply (Rle_trans _ (b * Gamma)); [|nra].
      apply Rmult_le_compat_l; [lra|]. unfold Gamma. nra. }
    assert (Room : 1 / 2 <= room c eta (lagged_drift c eta tau)).
    { unfold room. in_reals. cbn [eta by_part]. assert (l_phi c * e <= l_phi c * a) by nra. nra. }
    assert (e <= 2 / (mu c + l_yy c)) by (apply le_over; nra).
    repeat split; cbn [eta by_part]; try lra. nra.
  Qed.

  Lemma bound_order : exists C, 0 <= C /\ forall tau, 0 <= tau ->
    exists eta, lagged_steps c eta tau /\
    forall away K e, 0 <= away OfX -> 0 < K ->
      lagged_bound c eta away K tau (fun _ => e) <= C * ((1 + tau) * remoteness away / K + e * e).
  Proof.
    destruct steps_of_order as (a & b & Pa & Pb & Steps).
    destruct (gains_nonneg c Hc), Hc as (Hmu & ? & ? & ? & ? & ? & ?).
    set (k := 1 + l_yy c / mu c). set (most := 2 * (1 + k_y c + k_z c) * a) in *.
    (* F is a combination of e and the two errors of the start, with these coefficients. *)
    set (of_e w := 1 + k_y c + k_z c + w * (k * (2 + m_z c / mu c))).
    set (of_y w := mu c * k_y c + w * (l_yy c + k * m_z c)).
    set (of_z w := mu c * k_z c + w * l_yy c).
    assert (Grows : forall g s w, 0 <= g -> 0 <= s -> 0 <= w <= most ->
                                  (g + w * s) * (g + w * s) <= (g + most * s) * (g + most * s))
      by (intros; apply Rmult_le_compat; nra).
    set (A := of_e most * of_e most + of_y most * of_y most + of_z most * of_z most).
    assert (PA : 0 <= A) by (unfold A; nra). set (B := 6 * A / (a * mu c)).
    assert (0 <= B /\ 0 <= 2 / (b * a)) as [PB Pd] by (unfold B; split; signs).
    exists (2 / (b * a) + B + 6 * A). split; [lra|]. intros tau Htau.
    destruct (Steps tau Htau) as (Safe & Room & Lag). set (eta := by_part _ _ _) in *.
    exists eta. split; [easy|]. intros away K e Haway HK. set (w := _ * eta OfY) in Lag.
    pose proof Safe as ((Px & [Py _] & _) & _).
    set (s := (1 + tau) / K). assert (Ps : 0 <= s) by (unfold s; signs).
    set (F := lagged_bias c eta away K tau (fun _ => e)).
    assert (Bias : F * F <= 3 * A * (e * e) + B / 2 * (s * (remoteness away - away OfX))).
    { set (y := start_error c eta away K OfY). set (z := start_error c eta away K OfZ).
      replace F with (of_e w * e + of_y w * y + of_z w * z)
        by (unfold F, of_e, of_y, of_z, w, k, y, z, lagged_bias, bias, weighted; in_reals; lra).
      apply (Rle_trans _ _ _ (three_squares _ _ _)).
      replace (B / 2 * _) with (3 * A * (y * y + z * z)).
      2: { unfold y, z, start_error, B, s, remoteness. at_reals. change (eta OfZ) with (eta OfY).
           rewrite !over_root_squared by (apply Rmult_lt_0_compat; [apply Rmult_lt_0_compat|]; lra).
           cbn [eta by_part]. field. lra. }
      assert (of_e w * of_e w <= of_e most * of_e most) by (apply Grows; unfold k; signs).
      assert (of_y w * of_y w <= of_y most * of_y most) by (apply Grows; unfold k; signs).
      assert (of_z w * of_z w <= of_z most * of_z most) by (apply Grows; signs).
      assert (Each : forall g v, g * g <= A -> g * v * (g * v) <= A * (v * v)) by (intros; nra).
      pose proof (Rle_0_sqr (of_e most)). pose proof (Rle_0_sqr (of_y most)).
      pose proof (Rle_0_sqr (of_z most)). unfold Rsqr in *.
      pose proof (Each (of_e w) e). pose proof (Each (of_y w) y). pose proof (Each (of_z w) z).
      assert (A = of_e most * of_e most + of_y most * of_y most + of_z most * of_z most) by easy.
      lra. }
    apply (Rle_trans _ (2 / (b * a) * (s * away OfX) + 2 * (F * F))).
    - apply Rplus_le_compat; [right; unfold s; cbn; field; lra|]. fold F. apply over_le; [lra|].
      in_reals. assert (0 <= l_phi c * eta OfX) by signs. pose proof (Rle_0_sqr F : 0 <= F * F).
      rewrite (Rmult_comm 2), (Rmult_assoc _ 2). apply Rmult_le_compat_l; lra.
    - replace ((1 + tau) * _ / K) with (s * remoteness away) by (unfold s; lra).
      assert (Parts : 0 <= s * away OfX <= s * remoteness away)
        by (split; [nra|apply Rmult_le_compat_l; unfold remoteness; nra]).
      pose proof (Rle_0_sqr e : 0 <= e * e). revert Bias Parts PA PB Pd.
      rewrite Rmult_minus_distr_l.
      generalize (s * away OfX) (s * remoteness away) (2 / (b * a)) (F * F). intros. clearbody A B.
      nra.
  Qed.
End Order.

Lemma noise_weight_squared kappa h : 0 <= kappa -> 0 < h ->
  noise_weight kappa h * noise_weight kappa h <= 2 * (kappa + 1 / h).
Proof.
  intros Hk Hh. unfold noise_weight. in_reals. pose proof (over_root_squared 1 h Hh).
  pose proof (sqrt_sqrt _ Hk). pose proof (pow2_ge_0 (sqrt kappa - 1 / sqrt h)). lra.
Qed.

(** The three terms of an error ε, squared. *)
Lemma error_squared kappa h zeta noise rest : 0 <= kappa -> 0 < h ->
  let e := sqrt kappa * zeta + noise_weight kappa h * noise + rest in
  e * e <= 3 * (kappa * (zeta * zeta)) + 6 * ((kappa + 1 / h) * (noise * noise))
    + 3 * (rest * rest).
Proof.
  intros Hk Hh. eapply Rle_trans; [apply three_squares|]. rewrite <- (sqrt_sqrt _ Hk) at 5.
  pose proof (Rmult_le_compat_r _ _ _ (Rle_0_sqr noise) (noise_weight_squared kappa h Hk Hh)).
  unfold Rsqr in *. lra.
Qed.

Section Rates.
  Variable c : constants R.
  Hypothesis Hc : valid c.

  (** Constant steps, for any τ, with the error of batches of this size. *)
  Lemma sampled_rate : exists C, 0 <= C /\ forall tau, 0 <= tau ->
    exists eta, lagged_steps c eta tau /\
    forall away K kappa h zeta sigma batch, 0 <= away OfX -> 0 < K -> 0 <= kappa -> 0 < h ->
    0 < batch ->
      lagged_bound c eta away K tau (sampled_error kappa h (fun _ => zeta) (fun _ => sigma) batch)
      <= C * ((1 + tau) * remoteness away / K
              + kappa * (zeta * zeta) + (kappa + 1 / h) * (sigma * sigma / batch)).
  Proof.
    destruct (bound_order c Hc) as (C & PC & Order). exists (C * 6). split; [lra|]. intros tau Htau.
    destruct (Order tau Htau) as (eta & Safe & Bound). exists eta. split; [easy|].
    intros away K kappa h zeta sigma batch Ha HK Hk Hh Hb.
    apply (Rle_trans _ _ _ (Bound away K _ Ha HK)). rewrite (Rmult_assoc C).
    apply Rmult_le_compat_l; [easy|]. apply remoteness_nonneg in Ha.
    pose proof (error_squared kappa h zeta (sigma / sqrt batch) 0 Hk Hh) as Square.
    unfold sampled_error. at_reals. cbv zeta in Square. rewrite over_root_squared in Square by easy.
    assert (0 <= (1 + tau) * remoteness away / K) by signs.
    assert (0 <= kappa * (zeta * zeta)) by nra.
    lra.
  Qed.

  Theorem br_fedbi_rate : exists C eta, short_steps c eta /\ 0 < room c eta (drift c eta) /\
    forall away K kappa h zeta sigma batch, 0 <= away OfX -> 0 < K -> 0 <= kappa -> 0 < h ->
    0 < batch ->
      plain_bound c eta away K (sampled_error kappa h (fun _ => zeta) (fun _ => sigma) batch)
      <= C * (remoteness away / K + kappa * (zeta * zeta)
        + (kappa + 1 / h) * (sigma * sigma / batch)).
  Proof.
    destruct sampled_rate as (C & _ & Rate), (Rate 0) as (eta & (Short & _ & _ & Room) & Bound);
      [lra|].
    assert (NoLag : lag_weight c eta 0 = 0) by (unfold lag_weight; at_reals; lra).
    unfold lagged_bound, lagged_bias, lagged_drift in *. rewrite NoLag in *. at_reals.
    rewrite !Rmult_0_l, Rplus_0_r in *. exists C, eta. do 2 (split; [easy|]).
    intros away K kappa h zeta sigma batch. specialize (Bound away K kappa h zeta sigma batch).
    now rewrite !Rmult_0_l, !Rplus_0_r, Rmult_1_l in Bound.
  Qed.

  (** With 1 - β = 1/√K, only κζ² remains. [first] bounds the exact directions at the start. *)
  Theorem br_fedbim_rate : exists C, forall ell K, 0 <= ell -> 1 <= K ->
    let beta := 1 - 1 / sqrt K in let tau := momentum_lag ell beta in
    0 <= beta < 1 /\ exists eta, lagged_steps c eta tau /\
    forall away kappa h zeta sigma batch first, 0 <= away OfX -> 0 <= kappa -> 0 < h -> 0 < batch ->
      lagged_bound c eta away K tau
        (momentum_error kappa h (fun _ => zeta) (fun _ => sigma) batch beta K (fun _ => first))
      <= C * (((1 + ell) * remoteness away + (kappa + 1 / h) * (sigma * sigma / batch)
        + first * first)
              / sqrt K + kappa * (zeta * zeta)).
  Proof.
    destruct (bound_order c Hc) as (C & PC & Order). exists (C * 6). intros ell K Hell HK beta tau.
    pose proof (sqrt_le_1_alt _ _ HK) as Hs. rewrite sqrt_1 in Hs. set (s := sqrt K) in *.
    assert (EK : K = s * s) by (symmetry; apply sqrt_sqrt; lra).
    assert (0 < 1 / s <= 1) by (split; [apply Rdiv_lt_0_compat|apply over_le]; lra).
    assert (Hbeta : 0 <= beta < 1) by (unfold beta; lra). split; [easy|].
    assert (Etau : tau = ell * (s - 1)) by (unfold tau, momentum_lag, beta; cbn; field; lra).
    destruct (Order tau) as (eta & Safe & Bound); [nra|]. exists eta. split; [easy|].
    intros away kappa h zeta sigma batch first Ha Hk Hh Hb.
    eapply Rle_trans; [apply (Bound away K); lra|]. rewrite (Rmult_assoc C).
    apply Rmult_le_compat_l; [easy|]. unfold momentum_error. in_reals.
    apply remoteness_nonneg in Ha.
    eapply Rle_trans; [apply Rplus_le_compat_l, (error_squared kappa h zeta _ _ Hk Hh)|].
    replace ((1 - beta) * K) with s by (unfold beta; rewrite EK; field; lra).
    replace (_ * sqrt (_ / _) * _) with (sigma * sigma / batch * ((1 - beta) / (1 + beta))).
    2: { rewrite <- over_root_squared, <- (sqrt_sqrt ((1 - beta) / (1 + beta))) at 1 by signs. ring.
    }
    rewrite over_root_squared, <- (Rmult_assoc (kappa + 1 / h)) by lra.
    set (noise := _ * (sigma * sigma / batch)). pose proof (Rle_0_sqr sigma : 0 <= sigma * sigma).
    assert (Pn : 0 <= noise) by (unfold noise; signs).
    assert (Shrinks : (1 - beta) / (1 + beta) <= 1 / s)
      by (apply over_le; [|unfold beta at 1]; nra).
    apply (Rmult_le_compat_l _ _ _ Pn) in Shrinks.
    assert (Start : (1 + tau) / K <= (1 + ell) / s).
    { apply over_le; [lra|]. replace (_ * K) with ((1 + ell) * s) by (rewrite EK; field; lra). nra.
      }
    apply (Rmult_le_compat_l _ _ _ Ha) in Start. pose proof (Rle_0_sqr first : 0 <= first * first).
    assert (Pf : 0 <= first * first / s) by signs.
    assert (beta * beta * (first * first / s) <= 1 * (first * first / s))
      by (apply Rmult_le_compat_r; nra).
    assert (0 <= remoteness away * ((1 + ell) / s)) by signs.
    assert (0 <= kappa * (zeta * zeta)) by nra.
    lra.
  Qed.

  (** With b' = b² and p = b/(b + b'), the steps do not depend on b, and a round takes at most 3b
      samples on average. So K and b' of order 1/ε reach the floor to within ε, at a cost of order
      ε^-1.5. *)
  Theorem br_fedbip_rate : exists C, forall kappa h ell, 0 <= kappa -> 0 < h -> 0 <= ell ->
    let tau := noise_weight kappa h * ell in exists eta, lagged_steps c eta tau /\
    forall batch, 0 < batch ->
      let refresh := batch * batch in let chance := batch / (batch + refresh) in
      0 < chance <= 1 /\ page_lag kappa h ell chance batch = tau /\
      chance * refresh + (1 - chance) * (2 * batch) <= 3 * batch /\
      forall away K zeta sigma, 0 <= away OfX -> 0 < K ->
        lagged_bound c eta away K tau (sampled_error kappa h (fun _ => zeta)
          (fun _ => sigma) refresh)
        <= C * ((1 + tau) * remoteness away / K
                + kappa * (zeta * zeta) + (kappa + 1 / h) * (sigma * sigma / refresh)).
  Proof.
    destruct sampled_rate as (C & _ & Rate). exists C. intros kappa h ell Hk Hh Hell tau.
    destruct (Rate tau) as (eta & Safe & Bound);
      [now apply Rmult_le_pos; [apply noise_weight_nonneg|]|].
    exists eta. split; [easy|]. intros batch Hb refresh chance.
    assert (Hr : 0 < refresh) by (unfold refresh; nra).
    assert (Hchance : 0 < chance <= 1) by (split; [apply Rdiv_lt_0_compat|apply over_le]; lra).
    assert (Balance : chance * batch = 1 - chance) by (unfold chance, refresh; field; nra).
    split; [easy|]. split; [|split; [unfold refresh; nra|intros; now apply Bound]].
    unfold page_lag. in_reals. rewrite <- Balance. unfold Rdiv. rewrite Rinv_r, sqrt_1 by nra.
    unfold tau. lra.
  Qed.
End Rates.
