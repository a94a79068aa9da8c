(** Rows that stand in a few clusters on the diagonal: the inputs of every worst case. *)

From Byzopt Require Export Ranking.

(** Row i has t i in every column. *)
Definition diagonal (t : nat -> R) : rows := fun i _ => t i.

(** Decides the comparisons of indices in the goal. *)
Ltac by_index :=
  repeat match goal with |- context [(?a <? ?b)%nat] => destruct (Nat.ltb_spec a b); try lia end.
Ltac in_run := intros ? ?%in_seq; cbv beta; by_index.

Lemma sum_run s k t c : (forall i, In i (seq s k) -> t i = c) -> sum (seq s k) t = INR k * c.
Proof. intros H. now rewrite (sum_flat _ _ _ H), seq_length. Qed.

Lemma dist2_diagonal d u v a b :
  (forall j, u j = a) -> (forall j, v j = b) -> dist2 d u v = INR d * ((a - b) * (a - b)).
Proof. intros Hu Hv. apply sum_run. intros j _. now rewrite Hu, Hv. Qed.

Lemma variance_diagonal d S t : variance d S (diagonal t) = INR d * spread S t.
Proof. rewrite variance_by_columns. now apply sum_run. Qed.

Lemma honest_run n f s : (s <= f <= n)%nat -> honest n f (seq s (n - f)).
Proof. intros H. repeat split; [apply seq_NoDup| |apply seq_length]. intros i ?%in_seq. lia. Qed.

Lemma two_clusters A B t p q :
  (forall i, In i A -> t i = p) -> (forall i, In i B -> t i = q) -> (0 < length A + length B)%nat ->
  let w := size A / (size A + size B) in
  average (A ++ B) t = w * p + (1 - w) * q /\ spread (A ++ B) t = w * (1 - w) * ((p - q) * (p - q)).
Proof.
  intros HA HB H%lt_0_INR w. rewrite plus_INR in H.
  assert (E : forall g, average (A ++ B) (fun i => g (t i)) = w * g p + (1 - w) * g q).
  { intros g. unfold average, w. rewrite sum_app, app_length, plus_INR.
    rewrite (sum_flat A _ (g p)), (sum_flat B _ (g q)) by (intros; f_equal; auto). field. lra. }
  pose proof (E (fun v => v) : average _ t = _) as M. split; [easy|].
  unfold spread. rewrite (E (fun v => (v - _) * (v - _))), M. ring.
Qed.

(** Of the k indices from s on, the first a hold p and the others q. *)
Lemma two_runs s k a t p q : (a <= k)%nat -> (0 < k)%nat ->
  (forall i, In i (seq s a) -> t i = p) -> (forall i, In i (seq (s + a) (k - a)) -> t i = q) ->
  let w := INR a / INR k in
  average (seq s k) t = w * p + (1 - w) * q /\ spread (seq s k) t
    = w * (1 - w) * ((p - q) * (p - q)).
Proof.
  intros Ha Hk HA HB. pose proof (two_clusters _ _ t p q HA HB) as H.
  rewrite <- seq_app, <- plus_INR, !seq_length in H. replace (a + (k - a))%nat with k in H by lia.
  now apply H.
Qed.

Lemma robust_on_diagonal n f d kappa rule S t v :
  robust n f d kappa rule -> (0 < d)%nat -> honest n f S -> (forall j, rule (diagonal t) j = v) ->
  (v - average S t) * (v - average S t) <= kappa * spread S t.
Proof.
  intros H Hd%lt_0_INR HS Hv. specialize (H (diagonal t) S HS).
  rewrite variance_diagonal, (dist2_diagonal d _ _ v (average S t)) in H by easy.
  apply (Rmult_le_reg_l (INR d)); lra.
Qed.

(** With f rows at 1 and the others at 0, a robust rule returns 0. *)
Definition dissent (f i : nat) : R := if (i <? f)%nat then 1 else 0.

Lemma robust_keeps_consensus n f d kappa rule v : (f < n)%nat -> (0 < d)%nat ->
  robust n f d kappa rule -> (forall j, rule (diagonal (dissent f)) j = v) -> v = 0.
Proof.
  intros Hf Hd H Hv.
  apply (robust_on_diagonal n f d kappa rule (seq f (n - f))) in Hv;
    [|easy..|apply honest_run; lia].
  destruct (two_runs f (n - f) 0 (dissent f) 0 0)
    as [M V]; try lia; try (unfold dissent; now in_run).
  rewrite M, V in Hv. apply Rsqr_0_uniq, Rle_antisym; [unfold Rsqr; lra|apply Rle_0_sqr].
Qed.

Lemma ratio_at_least a h kappa : (0 < a < h)%nat ->
  let w := INR a / INR h in w * w <= kappa * (w * (1 - w)) -> INR a / INR (h - a) <= kappa.
Proof.
  intros [Ha%lt_0_INR Hh] w H. rewrite minus_INR by lia. apply lt_INR in Hh. apply over_le; [lra|].
  apply (Rmult_le_reg_l (w / INR h)); [repeat apply Rdiv_lt_0_compat; lra|].
  replace (_ * INR a) with (w * w) by (unfold w; field; lra).
  eapply Rle_trans; [apply H|]. right. unfold w. field. lra.
Qed.
