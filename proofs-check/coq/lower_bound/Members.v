(** One client of an instance: its derivatives, and Assumptions 1 and 2. *)

From Byzopt Require Export Bilevel Clusters.

Lemma slope_by_remainder t slope K :
  (forall x h, exists e, 0 <= e <= h * h /\ t (x + h) = t x + slope x * h + K * e) ->
    has_slope t slope.
Proof.
  intros H x eps Heps. pose proof (Rabs_pos K) as PK.
  assert (P : 0 < eps / (Rabs K + 1)) by (apply Rdiv_lt_0_compat; lra).
  exists (mkposreal _ P). cbn. intros h Hh Small. destruct (H x h) as (e & He & ->).
  replace (_ - slope x) with (K * (e / h)) by (field; lra). pose proof (Rabs_pos_lt h Hh).
  assert (B : Rabs (e / h) <= Rabs h).
  { apply (Rmult_le_reg_r (Rabs h)); [easy|]. rewrite <- !Rabs_mult.
    replace (e / h * h) with e by (field; lra). rewrite !Rabs_pos_eq; lra. }
  rewrite Rabs_mult. apply (Rle_lt_trans _ (Rabs K * (eps / (Rabs K + 1)))).
  - apply Rmult_le_compat_l; lra.
  - assert (eps / (Rabs K + 1) * (Rabs K + 1) = eps) by (field; lra). lra.
Qed.

(** [None], the quadratic form, is wider than any radius. *)
Definition wider (least : R) (radius : option R) : Prop :=
  match radius with Some r => least <= r | None => True end.

Lemma clip_cases r v : 0 <= r ->
  r <= v /\ clip (Some r) v = r \/ v <= - r /\ clip (Some r) v = - r \/ - r <= v
    <= r /\ clip (Some r) v = v.
Proof. intros. unfold clip. in_reals. repeat destruct Rle_dec; lra. Qed.

Ltac by_clip r v H := destruct (clip_cases r v H) as [[? ->]|[[? ->]|[? ->]]].

Lemma huber_remainder radius v k : wider 0 radius ->
  0 <= 2 * (huber radius (v + k) - huber radius v - clip radius v * k) <= k * k.
Proof.
  intros H. unfold huber. in_reals. replace (1 + 1) with 2 by lra.
  destruct radius as [r|]; [|cbn; pose proof (pow2_ge_0 k); lra].
  set (p := clip (Some r) v). set (q := clip (Some r) (v + k)).
  assert (0 <= (v + k - q) * (q - p) /\ 0 <= (v - p) * (p - q)) as [A B].
  { unfold p, q. cbn [wider] in H. by_clip r v H; by_clip r (v + k) H; split; nra. }
  pose proof (pow2_ge_0 (q - p)). pose proof (pow2_ge_0 (k - (q - p))). lra.
Qed.

Lemma huber_slope radius t slope alpha p q c e : wider 0 radius ->
  (forall x, t x = alpha * huber radius (p * x + q) + c * x + e) ->
  (forall x, slope x = alpha * p * clip radius (p * x + q) + c) -> has_slope t slope.
Proof.
  intros Hr Ht Hs. apply (slope_by_remainder _ _ (alpha * p * p / 2)). intros x h.
  rewrite !Ht, Hs. destruct (Req_dec p 0) as [->|Hp].
  { exists 0. rewrite !Rmult_0_l. pose proof (pow2_ge_0 h). lra. }
  pose proof (huber_remainder radius (p * x + q) (p * h) Hr) as B.
  replace (p * (x + h) + q) with (p * x + q + p * h) by lra.
  pose proof (Rsqr_pos_lt p Hp) as Pp. unfold Rsqr in Pp.
  match type of B with 0 <= ?rest <= _ => exists (rest / (p * p)) end.
  repeat split; [apply le_over; lra|apply over_le; lra|now field].
Qed.

Lemma parabola_slope t slope K :
  (forall x h, t (x + h) = t x + slope x * h + K * (h * h)) -> has_slope t slope.
Proof.
  intros H. apply (slope_by_remainder _ _ K). intros x h. exists (h * h).
  pose proof (pow2_ge_0 h). split; [lra|easy].
Qed.

Lemma member_truthful radius lambda alpha a gamma b : wider 0 radius ->
  truthful (member radius lambda alpha a gamma b).
Proof.
  intros Hr. repeat split; intros z; unfold member;
    cbn [upper upper_x upper_y lower lower_x lower_y lower_xy lower_yy]; in_reals.
  - apply (huber_slope radius _ _ alpha 1 (- z) (- a) 0 Hr); intros x;
      replace (1 * x + - z) with (x - z) by lra; lra.
  - apply (huber_slope radius _ _ alpha (-1) z 0 (- a * z) Hr); intros y;
      replace (-1 * y + z) with (z - y) by lra; lra.
  - apply (parabola_slope _ _ (gamma * lambda * lambda / 2)). intros. field.
  - apply (parabola_slope _ _ (gamma / 2)). intros. field.
  - apply (parabola_slope _ _ 0). intros. ring.
  - apply (parabola_slope _ _ 0). intros. ring.
Qed.

Lemma clip_lipschitz r v w : 0 <= r -> Rabs (clip (Some r) v - clip (Some r) w) <= Rabs (v - w).
Proof.
  intros H. pose proof (Rle_abs (v - w)). pose proof (Rle_abs (- (v - w))). rewrite Rabs_Ropp in *.
  apply Rabs_le. by_clip r v H; by_clip r w H; lra.
Qed.

Lemma huber_lipschitz r v w : 0 <= r ->
  Rabs (huber (Some r) v - huber (Some r) w) <= r * Rabs (v - w).
Proof.
  intros H. assert (Half : forall v w, huber (Some r) v - huber (Some r) w <= r * Rabs (v - w)).
  { clear v w. intros v w. destruct (huber_remainder (Some r) v (w - v) H) as [B _].
    replace (v + (w - v)) with w in B by lra.
    apply (Rle_trans _ (clip (Some r) v * (v - w))); [lra|]. eapply Rle_trans; [apply Rle_abs|].
    rewrite Rabs_mult. apply Rmult_le_compat_r, Rabs_le; [apply Rabs_pos|]. by_clip r v H; lra. }
  pose proof (Half v w). specialize (Half w v). rewrite Rabs_minus_sym in Half. apply Rabs_le. lra.
Qed.

(** t is c·s(y - λx) plus a constant, where s does not stretch. *)
Lemma lipschitz_through (s : R -> R) c lambda t :
  (forall v w, Rabs (s v - s w) <= Rabs (v - w)) ->
  (forall x y x' y', t x y - t x' y' = c * (s (lambda * x - y) - s (lambda * x' - y'))) ->
    lipschitz t.
Proof.
  intros Hs Ht. exists (Rabs c * (Rabs lambda + 1)). intros x y x' y'.
  rewrite Ht, Rabs_mult, Rmult_assoc. apply Rmult_le_compat_l; [apply Rabs_pos|].
  eapply Rle_trans; [apply Hs|]. replace (_ - _) with (lambda * (x - x') + - (y - y')) by lra.
  eapply Rle_trans; [apply Rabs_triang|]. rewrite Rabs_mult, Rabs_Ropp.
  pose proof (Rabs_pos (x - x')).
  pose proof (Rmult_le_pos _ _ (Rabs_pos lambda) (Rabs_pos (y - y'))). lra.
Qed.

Lemma member_assumption_1 r lambda alpha a gamma b : 0 <= r ->
  assumption_1 (member (Some r) lambda alpha a gamma b).
Proof.
  intros Hr. unfold assumption_1, member.
  cbn [upper upper_x upper_y lower lower_x lower_y lower_xy lower_yy]. in_reals. split.
  - exists (Rabs alpha * r). intros x y y'.
    replace (_ - _) with (alpha * (huber (Some r) (x - y) - huber (Some r) (x - y'))) by lra.
    rewrite Rabs_mult, Rmult_assoc, (Rabs_minus_sym y). apply Rmult_le_compat_l; [apply Rabs_pos|].
    replace (y' - y) with (x - y - (x - y')) by lra. now apply huber_lipschitz.
  - repeat apply Forall_cons; [apply (lipschitz_through (clip (Some r)) alpha 1)
      |apply (lipschitz_through (clip (Some r)) (- alpha) 1)
      |apply (lipschitz_through (fun v => v) (lambda * gamma) lambda)
      |apply (lipschitz_through (fun v => v) (- gamma) lambda)
      |apply (lipschitz_through (fun v => v) 0 0)|apply (lipschitz_through (fun v => v) 0 0)|easy];
      intros; auto using clip_lipschitz; rewrite ?Rmult_1_l; lra.
Qed.

Lemma member_assumption_2 radius lambda alpha a gamma b : 0 < gamma ->
  assumption_2 (member radius lambda alpha a gamma b).
Proof. exists gamma. split; [easy|]. intros. cbn. right. field. Qed.
