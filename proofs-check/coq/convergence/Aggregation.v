(** What a robust rule makes of the honest replies: the errors of the directions in a run. *)

From Byzopt Require Export Convergence.

Definition sd (d : nat) (S : list nat) (x : rows) : R := sqrt (variance d S x).

Lemma mean_ext S x y : (forall i, In i S -> x i = y i) -> mean S x = mean S y.
Proof.
  intros H. extensionality j. unfold mean, average. f_equal. apply sum_ext. intros. now rewrite H.
Qed.

Lemma variance_ext d S x y : (forall i, In i S -> x i = y i) -> variance d S x = variance d S y.
Proof.
  intros H. unfold variance, average. rewrite (mean_ext S x y H). f_equal. apply sum_ext. intros.
  now rewrite H.
Qed.

Lemma mean_linear S a b x y w j : (forall i, w i j = a * x i j + b * y i j) ->
  mean S w j = a * mean S x j + b * mean S y j.
Proof.
  intros H. unfold mean, average. rewrite (sum_ext _ _ _ (fun i _ => H i)), sum_plus, !sum_scale.
  lra.
Qed.

Lemma sd_rms d S x : sd d S x = rms (average S) (fun i => dist d (x i) (mean S x)).
Proof. unfold sd, rms. f_equal. apply (expect_ext (average S)). intros. now rewrite dist_squared.
Qed.

Lemma sd_split d S a b x y w : (0 < length S)%nat -> 0 <= a -> 0 <= b ->
  (forall i j, w i j = a * x i j + b * y i j) -> sd d S w <= a * sd d S x + b * sd d S y.
Proof.
  intros HS Ha Hb H. rewrite !sd_rms. apply rms_below; [now apply average_expectation|easy..|].
  intros i. split; [apply dist_nonneg|]. apply dist_split; [easy..|]. intros j.
  rewrite (mean_linear S a b x y w), H by easy. lra.
Qed.

(** The mean square of the rows is their variance plus the square of their mean. *)
Definition power (d : nat) (S : list nat) (x : rows) : R :=
  average S (fun i => dist2 d (x i) origin).

Lemma power_splits d S x : (0 < length S)%nat ->
  power d S x = variance d S x + dist2 d (mean S x) origin.
Proof.
  intros HS. unfold power, average. rewrite (sum_ext _ _ _ (fun i _ => dist2_sym d (x i) origin)).
  rewrite sum_dist2, dist2_sym by easy. apply size_pos in HS. field. lra.
Qed.

Section Run.
  Variables (P : problem) (n f : nat) (kappa : R) (rule : nat -> rows -> vector).

  (** The members are n - f of n clients, and the rule is κ-robust in every dimension. *)
  Definition tolerates : Prop :=
    (f < n)%nat /\ honest n f (members P) /\ 0 <= kappa /\ forall d, robust n f d kappa (rule d).

  Context {D : Type}.
  Variables (eta : part -> R) (reply : list (point * D) -> nat -> point).
  Variables (attack : round D -> nat -> point) (start : point).
  Local Notation u := (solver P eta reply attack rule start).

  Definition seen (draws : list D) : list (point * D) :=
    snd (run (dim P) (ball P) eta (members P) reply attack rule start draws).
  Definition aggregated (r : round D) : point := fun p =>
    rule (dim P p) (received (members P) (reply (seen (next r))) (attack r) p).

  Lemma seen_next r : seen (next r) = (u (past r), snd r) :: seen (past r).
  Proof. reflexivity. Qed.

  Lemma solver_follows : follows P eta u aggregated.
  Proof. now intros [before a]. Qed.

  Lemma solver_in_ball draws : in_ball P (start OfZ) -> in_ball P (u draws OfZ).
  Proof.
    intros H. destruct draws as [|a before]; [easy|].
    rewrite (solver_follows (before, a) : u (a :: before) = _), step_parts.
    now apply (project_in_ball P _ (start OfZ)).
  Qed.

  Hypothesis Hrule : tolerates.

  Lemma some_members : (0 < length (members P))%nat /\ size (members P) = INR (n - f).
  Proof. destruct Hrule as (? & (_ & _ & ->) & _). split; [lia|easy]. Qed.

  Lemma rule_near_mean d (x y : rows) : (forall i, In i (members P) -> x i = y i) ->
    dist d (rule d x) (mean (members P) y) <= sqrt kappa * sd d (members P) y.
  Proof.
    destruct Hrule as (_ & HS & Hk & H). intros Same. unfold sd.
    rewrite <- (mean_ext _ _ _ Same), <- (variance_ext _ _ _ _ Same).
    apply dist_le; [easy|apply variance_nonneg|now apply H].
  Qed.

  Lemma aggregated_near_mean r p : let sent i := reply (seen (next r)) i p in
    dist (dim P p) (aggregated r p) (mean (members P) sent)
    <= sqrt kappa * sd (dim P p) (members P) sent.
  Proof. apply rule_near_mean. intros i Hi. unfold received. now destruct in_dec. Qed.

  (** The honest replies are a [base], of which much is known, plus a [rest]. *)
  Lemma aggregated_near_base r p base : let rest i j := reply (seen (next r)) i p j - base i j in
    dist (dim P p) (aggregated r p) (mean (members P) base)
    <= sqrt kappa * sd (dim P p) (members P) base
       + (sqrt kappa * sd (dim P p) (members P) rest + len (dim P p) (mean (members P) rest)).
  Proof.
    intros rest. pose proof (aggregated_near_mean r p) as Near. cbv zeta in Near.
    set (sent i := reply _ i p) in Near. destruct some_members as [HS _].
    assert (Parts : forall i j, sent i j = 1 * base i j + 1 * rest i j)
      by (intros; unfold sent, rest; lra).
    pose proof (sd_split (dim P p) _ 1 1 _ _ _ HS Rle_0_1 Rle_0_1 Parts) as Split.
    apply (Rmult_le_compat_l _ _ _ (sqrt_pos kappa)) in Split.
    eapply Rle_trans; [apply (triangle _ _ (mean (members P) sent))|]. unfold len.
    rewrite (dist_same _ (mean _ sent) _ (mean (members P) rest) origin); [lra|]. intros j.
    rewrite (mean_linear _ 1 1 base rest sent) by easy. unfold origin. lra.
  Qed.
End Run.
