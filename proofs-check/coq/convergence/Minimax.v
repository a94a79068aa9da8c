(** With [cwtm], the floor of BR-FedBi is the least error that any algorithm can promise on the
    problems with the same constants. *)

From Byzopt Require Import Trimming.
From Byzopt Require Export Regularity BrFedBi.

Lemma count_above x : exists k, x < INR k.
Proof.
  exists (Z.to_nat (up x)). apply (Rlt_le_trans _ _ _ (proj1 (archimed x))).
  rewrite INR_IZR_INZ. apply IZR_le. lia.
Qed.

(** With a short step for x and many rounds, the bound comes as near to its floor as one likes. *)
Lemma bound_tends_to_floor c away error slack : valid c -> 0 < slack ->
  exists eta K0, short_steps c eta /\ 0 < room c eta (drift c eta) /\ forall K, (K0 < K)%nat ->
    plain_bound c eta away (INR K) error <= weighted c error * weighted c error + slack.
Proof.
  intros (Hmu & _ & _ & _ & _ & _ & Hphi) Hslack. set (e := 2 / (mu c + l_yy c)).
  assert (Pe : 0 < e) by (apply Rdiv_lt_0_compat; lra).
  set (G := (k_y c * l_y c + k_z c * l_z c) / e). set (w := weighted c error).
  set (B := mu c * (k_y c * away OfY + k_z c * away OfZ) / sqrt (e * mu c)).
  set (C := 2 * Rabs (away OfX) + w * w + 4 * Rabs (w * B) + 2 * (B * B)).
  pose proof (Rabs_pos (away OfX)). pose proof (Rabs_pos (w * B)).
  assert (PC : 0 <= C / slack) by (apply over_nonneg; unfold C; nra).
  assert (PG : 0 <= G * G) by nra. set (N := 1 + l_phi c + 2 * (G * G) + C / slack).
  assert (PN : 1 <= N) by (unfold N; lra). set (t := / N).
  assert (Pt : 0 < t) by (apply Rinv_0_lt_compat; lra).
  assert (Et : t * (1 + l_phi c + 2 * (G * G) + C / slack) = 1) by (apply Rinv_l; fold N; lra).
  assert (0 <= t * l_phi c /\ 0 <= t * (G * G) /\ 0 <= t * (C / slack)) as (? & ? & ?) by nra.
  set (eta := by_part t e e).
  assert (Room : room c eta (drift c eta) = 1 - l_phi c * t - t * (t * (G * G)))
    by (unfold room, drift, G; in_reals; cbn [eta by_part]; field; lra).
  assert (Proom : 0 < room c eta (drift c eta)) by (rewrite Room; nra).
  destruct (count_above (N * N)) as [K0 Many]. exists eta, K0.
  split; [repeat split; cbn [eta by_part]; fold e; lra|]. split; [easy|]. intros K HK%lt_INR.
  assert (Root : N <= sqrt (INR K)) by (rewrite <- (sqrt_square N) by lra; apply sqrt_le_1_alt;
    lra).
  set (s := / sqrt (INR K)).
  assert (Hs : 0 < s <= t) by (split; [apply Rinv_0_lt_compat|apply Rinv_le_contravar]; lra).
  assert (Bias : bias c eta away (INR K) error = w + B * s).
  { assert (0 < sqrt (e * mu c)) by (apply sqrt_lt_R0; nra).
    unfold bias, start_error, B, s. fold w. at_reals. cbn [eta by_part].
    rewrite !(sqrt_mult_alt (e * mu c)) by nra. field. lra. }
  apply (Rle_trans _ (2 * Rabs (away OfX) * t + (w + B * s) * (w + B * s) * (1 + t))).
  - unfold plain_bound, bound_from. rewrite Bias. in_reals. cbn [eta by_part].
    apply Rplus_le_compat.
    + rewrite <- (sqrt_sqrt (INR K)) by apply pos_INR.
      replace (_ / _) with (2 * away OfX * (s * (s / t))) by (unfold s; field; lra).
      assert (0 <= s / t <= 1) by (split; [apply over_nonneg|apply over_le]; lra).
      pose proof (Rle_abs (away OfX)). assert (0 <= s * (s / t) <= t) by nra.
      generalize dependent (s * (s / t)). intros. nra.
    + apply over_le; [easy|]. rewrite (Rmult_assoc _ (1 + t)).
      apply Rmult_le_compat_l; [apply Rle_0_sqr|]. rewrite Room.
      assert ((1 + t) * (t * (G * G)) <= 1 - l_phi c * t) by nra. nra.
  - assert (Small : t * C <= slack).
    { replace (t * C) with (t * (C / slack) * slack) by (field; lra). nra. }
    assert (Square : (w + B * s) * (w + B * s) <= w * w + t * (2 * Rabs (w * B) + B * B)).
    { pose proof (Rle_abs (w * B)). assert (s * s <= t) by nra.
      pose proof (Rle_0_sqr B : 0 <= B * B).
      assert (w * B * s <= Rabs (w * B) * t) by (generalize dependent (w * B); intros; nra).
      assert (B * B * (s * s) <= B * B * t) by now apply Rmult_le_compat_l. lra. }
    apply (Rmult_le_compat_r (1 + t)) in Square; [|lra].
    assert (0 <= (1 - t) * (t * (2 * Rabs (w * B) + B * B)))
      by (repeat apply Rmult_le_pos; try lra; pose proof (pow2_ge_0 B); lra).
    unfold C in Small. lra.
Qed.

(** A client of the hardest problem. [tilts] are the linear terms in which the clients differ. *)
Definition hardest_client (c : constants R) (tilts : part -> R) : client R :=
  let nu := l_phi c - l_xy c * k_y c - m_x c * k_z c in {|
  upper x y := nu * x * x / 2 - m_x c * x * y + m_z c * y * y / 2 - tilts OfX * x + tilts OfZ * y;
  upper_x x y := nu * x - m_x c * y - tilts OfX;
  upper_y x y := m_z c * y - m_x c * x + tilts OfZ;
  lower x y := mu c * y * y / 2 + l_xy c * x * y - tilts OfY * y;
  lower_x x y := l_xy c * y;
  lower_y x y := mu c * y + l_xy c * x - tilts OfY;
  lower_xy x y := l_xy c;
  lower_yy x y := mu c;
|}.

Lemma hardest_truthful c tilts : truthful (hardest_client c tilts).
Proof.
  repeat split; intros z; cbn [hardest_client upper upper_x upper_y lower lower_x lower_y lower_xy
    lower_yy];
    [apply (parabola_slope _ _ ((l_phi c - l_xy c * k_y c - m_x c * k_z c) / 2))
    |apply (parabola_slope _ _ (m_z c / 2))|apply (parabola_slope _ _ 0)
    |apply (parabola_slope _ _ (mu c / 2))|apply (parabola_slope _ _ 0)..]; intros; lra.
Qed.

(** The class holds problems in which y* and z* move as fast as the other constants allow. *)
Definition unrestricted (c : constants R) : Prop := k_z c <= l_y c /\ k_y c <= l_z c /\ 0 < l_phi c.

Section Hardest.
  Variables (c : constants R) (zeta : part -> R) (n f : nat).
  Hypotheses (Hc : valid c) (Hwide : unrestricted c) (Hzeta : forall p, 0 <= zeta p).
  Hypotheses (Hf : (0 < f)%nat) (Hn : (2 * f < n)%nat).

  Definition hardest_clients (i : nat) : client R :=
    hardest_client c (fun p => tilt Symmetric n f (zeta p) 0 (group_of n f i)).

  Variable scenario : bool.
  Let side : R := sign Symmetric (outer scenario) * sqrt (odds n f).
  Definition hardest_y (x : R) : R := side * zeta OfY / mu c - k_z c * x.
  Definition hardest_z (x : R) : R := (m_x c * x - m_z c * hardest_y x - side * zeta OfZ) / mu c.
  Definition hardest_slope (x : R) : R := l_phi c * x - side * weighted c zeta.
  Definition hardest : problem :=
    scalar_problem hardest_clients (honest_in n f scenario) None hardest_y hardest_z hardest_slope.

  Ltac expand := unfold hardest_slope, hardest_z, hardest_y, weighted, k_y, k_z; at_reals.

  (** The honest mean of anything that is linear in the tilts. *)
  Lemma hardest_mean (t : client R -> R) a b d :
    (forall tilts, t (hardest_client c tilts)
                   = t (hardest_client c (fun _ => 0))
                     - (a * tilts OfX + b * tilts OfY + d * tilts OfZ)) ->
    average (honest_in n f scenario) (fun i => t (hardest_clients i))
    = t (hardest_client c (fun p => side * zeta p)) /\
    sqrt (spread (honest_in n f scenario) (fun i => t (hardest_clients i)))
    <= Rabs (a * zeta OfX + b * zeta OfY + d * zeta OfZ).
  Proof.
    intros H. destruct (tilted Symmetric n f scenario (a * zeta OfX + b * zeta OfY + d * zeta OfZ)
      (t (hardest_client c (fun _ => 0))) (fun i => t (hardest_clients i)) Hf Hn) as [-> Spread].
    - intros i. unfold hardest_clients. rewrite H. unfold tilt, shift. at_reals. lra.
    - split; [|easy]. rewrite (H (fun p => side * zeta p)). unfold side. lra.
  Qed.

  Lemma hardest_messages u p :
    direction hardest u p 0%nat = scalar_message
      (hardest_client c (fun p => side * zeta p)) u p 0%nat /\
    sqrt (spread (honest_in n f scenario) (fun i => message hardest i u p 0%nat)) <= zeta p.
  Proof.
    destruct (hardest_mean (fun k => scalar_message k u p 0%nat)
                (by_part 1 0 0 p) (by_part 0 1 0 p) (by_part 0 0 (-1) p)) as [Mean Spread].
    { intros. destruct p; cbn; lra. }
    split; [easy|]. apply (Rle_trans _ _ _ Spread). specialize (Hzeta p).
    destruct p; cbn [by_part]; by_abs.
  Qed.

  Lemma hardest_phi x x' : phi hardest x' = phi hardest x
    + hardest_slope (x 0%nat) * (x' 0%nat - x 0%nat)
    + l_phi c / 2 * ((x' 0%nat - x 0%nat) * (x' 0%nat - x 0%nat)).
  Proof.
    assert (Mean : forall x y, average (honest_in n f scenario)
      (fun i => upper (hardest_clients i) x y)
                               = upper (hardest_client c (fun p => side * zeta p)) x y).
    { intros v w. apply (hardest_mean (fun k => upper k v w) v 0 (- w)). intros. cbn. lra. }
    cbn [hardest scalar_problem phi]. rewrite !Mean. cbn [hardest_client upper]. expand. field.
    destruct Hc. lra.
  Qed.

  (** The problem's y* and ∇Φ are those of its clients' losses. *)
  Lemma hardest_is_right : lower_solution hardest_clients (honest_in n f scenario) hardest_y /\
    has_slope (fun x => phi hardest (fun _ => x)) hardest_slope.
  Proof.
    destruct Hc as [Hmu _]. split.
    - intros x y Hy%Rminus_eq_contra%Rsqr_pos_lt.
      assert (Mean : forall y, average (honest_in n f scenario)
        (fun i => lower (hardest_clients i) x y)
                               = lower (hardest_client c (fun p => side * zeta p)) x y).
      { intros w. apply (hardest_mean (fun k => lower k x w) 0 w 0). intros. cbn. lra. }
      rewrite !Mean. apply Rminus_gt_0_lt.
      replace (_ - _) with (mu c / 2 * Rsqr (y - hardest_y x)); [nra|].
      cbn [hardest_client lower]. unfold Rsqr. expand. field. lra.
    - apply (parabola_slope _ _ (l_phi c / 2)). intros x h.
      rewrite (hardest_phi (fun _ => x) (fun _ => x + h)). lra.
  Qed.

  Lemma hardest_regular : regular hardest c /\ similar hardest zeta.
  Proof.
    destruct (gains_nonneg c Hc), Hwide as (? & ? & _). pose proof Hc as [Hmu _].
    split; [apply scalar_regular; fold hardest; [easy|easy|..]|].
    - intros x x'. right. apply (hardest_phi (fun _ => x) (fun _ => x')).
    - intros x x'. replace (hardest_y x - _) with (k_z c * (x' - x)) by (unfold hardest_y; lra).
      rewrite abs_scaled, Rabs_minus_sym by easy. apply Rmult_le_compat_r; [apply Rabs_pos|easy].
    - intros x x'. replace (hardest_z x - _) with (k_y c * (x - x')) by (expand; field; lra).
      rewrite abs_scaled by easy. apply Rmult_le_compat_r; [apply Rabs_pos|easy].
    - intros u x a b. exists (- a), a. rewrite Rabs_Ropp.
      do 2 (split; [lra|]). rewrite !(proj1 (hardest_messages u _)). unfold a, b, x, scalar_message.
      cbn [by_part hardest_client lower_xy lower_y lower_yy upper_x upper_y].
      expand. repeat split; field; lra.
    - intros u p _. replace (dim hardest p) with 1%nat by now destruct p. rewrite variance_scalar.
      apply hardest_messages.
  Qed.

  Definition hardest_away (start : point) : part -> R :=
    by_part (hardest_slope (start OfX 0%nat) ^ 2 / (2 * l_phi c)) (off_y hardest start)
      (off_z hardest start).

  Lemma hardest_starts start away : (forall p, hardest_away start p <= away p) ->
    starts_within hardest start away.
  Proof.
    intros H. repeat split; [|exact (H OfY)|exact (H OfZ)]. intros x.
    eapply Rle_trans; [|apply (H OfX)].
    destruct Hwide as (_ & _ & ?). rewrite (hardest_phi (start OfX) x). apply le_over; [lra|].
    pose proof (pow2_ge_0 (hardest_slope (start OfX 0%nat)
      + l_phi c * (x 0%nat - start OfX 0%nat))).
    lra.
  Qed.
End Hardest.

Section Minimax.
  Variables (c : constants R) (zeta : part -> R) (n f : nat).
  Hypotheses (Hc : valid c) (Hn : (2 * f < n)%nat).

  (** The problems with these constants, n - f honest clients, and a start that is this far away. *)
  Definition in_class (start : point) (away : part -> R) (P : problem) : Prop :=
    regular P c /\ similar P zeta /\ honest n f (members P) /\ starts_within P start away.

  (** Any algorithm errs this much on some problem of the class. It may see all the clients' losses
      and draw at random, but is not told who is honest. *)
  Definition unavoidable (start : point) (away : part -> R) (error : R) : Prop :=
    forall O (E : (O -> R) -> R) (algorithm : (nat -> client R) -> O -> R), is_expectation E ->
    exists clients S best_y best_z slope, let P :=
      scalar_problem clients S None best_y best_z slope in
      (forall i, truthful (clients i)) /\ lower_solution clients S best_y /\
      has_slope (fun x => phi P (fun _ => x)) slope /\ in_class start away P /\
      error <= E (fun o => slope (algorithm clients o) * slope (algorithm clients o)).

  (** With the same steps and rounds on the whole class, BR-FedBi errs by hardly more than this. *)
  Definition attainable rule (start : point) (away : part -> R) (error : R) : Prop :=
    forall slack, 0 < slack -> exists eta K0, forall K P attack, (K0 < K)%nat ->
    in_class start away P ->
      mean_error P surely K (solver P eta (latest (exactly P)) attack rule start) <= error + slack.

  Theorem floor_is_attainable kappa rule start away :
    0 <= kappa -> (forall d, robust n f d kappa (rule d)) ->
    attainable rule start away (error_floor c kappa zeta).
  Proof.
    intros Hk Hrule slack Hslack.
    destruct (bound_tends_to_floor c away (fun p => sqrt kappa * zeta p) slack Hc Hslack)
      as (eta & K0 & Short & Room & Bound).
    exists eta, K0. intros K P attack HK (HP & Hzeta & HS & Hstart).
    eapply Rle_trans; [apply (br_fedbi_converges P c zeta n f kappa rule HP Hzeta)
      with (away := away);
                       try easy; [split; [lia|easy]|lia]|].
    apply (Rle_trans _ _ _ (Bound K HK)). unfold error_floor, weighted. at_reals.
    pose proof (sqrt_sqrt _ Hk) as Root. set (s := sqrt kappa) in *. rewrite <- Root. lra.
  Qed.

  (** The start must be allowed to be as far away as it is in the two hardest problems. *)
  Theorem br_fedbi_minimax start : (0 < f)%nat -> unrestricted c -> (forall p, 0 <= zeta p) ->
    let floor := error_floor c (cwtm_kappa n f) zeta in
    exists least, forall away, (forall p, least p <= away p) ->
      unavoidable start away floor /\ attainable (fun _ => cwtm n f) start away floor.
  Proof.
    intros Hf Hwide Hzeta floor. assert (Pr : 0 <= odds n f) by (apply over_nonneg; apply pos_INR).
    exists (fun p => Rmax (hardest_away c zeta n f true start p)
      (hardest_away c zeta n f false start p)).
    intros away Far. split; [|apply floor_is_attainable; [exact Pr|intros; now apply cwtm_robust]].
    intros O E algorithm HE. set (clients := hardest_clients c zeta n f).
    set (error s := E (fun o => hardest_slope c zeta n f s (algorithm clients o)
                                * hardest_slope c zeta n f s (algorithm clients o))).
    assert (Both : floor <= / 2 * error true + / 2 * error false).
    { rewrite <- (expect_const E HE floor). apply (expect_below E HE). intros o.
      unfold floor, error_floor, hardest_slope. change (cwtm_kappa n f) with (odds (T := R) n f).
      cbn [sign outer coupling]. in_reals. pose proof (sqrt_sqrt _ Pr) as Root.
      set (s := sqrt _) in *. rewrite <- Root.
      pose proof (pow2_ge_0 (l_phi c * algorithm clients o)). lra. }
    assert (exists s, floor <= error s) as [s Errs]
      by (destruct (Rle_dec floor (error true)); [exists true|exists false]; lra).
    exists clients, (honest_in n f s), (hardest_y c zeta n f s), (hardest_z c zeta n f s),
      (hardest_slope c zeta n f s).
    split; [intros; apply hardest_truthful|]. apply and_assoc. split; [now apply hardest_is_right|].
    split; [|exact Errs]. apply and_assoc. split; [now apply hardest_regular|].
    split; [apply honest_in_honest; lia|]. apply hardest_starts; try easy. intros p.
    eapply Rle_trans; [|apply Far]. destruct s; [apply Rmax_l|apply Rmax_r].
  Qed.
End Minimax.

(** The symmetric instance is of such a class, and that floor is its [least_error]. *)
Theorem symmetric_floor n f zeta_f zeta_g : unrestricted (instance_constants Symmetric) /\
  error_floor (instance_constants Symmetric) (cwtm_kappa n f) (by_part zeta_f zeta_g 0)
  = least_error Symmetric n f zeta_f 0 zeta_g 0.
Proof.
  split; [unfold unrestricted, k_y, k_z; cbn; lra|].
  assert (Pr : 0 <= odds n f) by (apply over_nonneg; apply pos_INR).
  unfold error_floor, least_error, gap, shift, margin, weighted, k_y, k_z.
  change (cwtm_kappa n f) with (odds (T := R) n f). generalize dependent (odds (T := R) n f).
  intros r Pr.
  cbn. replace (r / _) with r by field. pose proof (sqrt_sqrt _ Pr) as Root.
  unfold root, real_roots.
  set (s := sqrt r) in *. rewrite <- Root. field.
Qed.
