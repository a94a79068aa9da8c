(** Sums over all orders of the rows. The honest rows at given places are a sample without
    replacement. *)

From Byzopt Require Export Ranking.

Definition order := list nat.

Definition over_orders (n : nat) (t : order -> R) : R :=
  sum (seq 0 (length (orders n))) (fun k => t (nth k (orders n) [])).

(** The expectation of t at a uniformly random order, by [in_orders]. *)
Definition expected (n : nat) (t : order -> R) : R := over_orders n t / INR (length (orders n)).

Lemma in_words n k w : In w (words n k) <-> length w = k /\ incl w (seq 0 n).
Proof.
  revert w. induction k as [|k IH]; intros w; cbn [words].
  - split; [now intros [<-|[]]|]. intros [->%length_zero_iff_nil _]. now left.
  - rewrite in_flat_map. split.
    + intros (rest & [<- H]%IH & (i & <- & Hi)%in_map_iff). split; [easy|now apply incl_cons].
    + destruct w as [|i rest]; [easy|]. intros [[= L] [Hi H]%incl_cons_inv].
      exists rest. split; [now apply IH|now apply (in_map (fun i => i :: rest))].
Qed.

Theorem in_orders n : NoDup (orders n) /\ forall o, In o (orders n) <-> Permutation o (seq 0 n).
Proof.
  split; [apply NoDup_nodup|]. intros o. unfold orders.
  rewrite nodup_In, filter_In, in_words, forallb_forall. split.
  - intros [[L _] H]. symmetry.
    apply NoDup_Permutation_bis; [apply seq_NoDup|rewrite seq_length; lia|].
    now intros i (k & Hk & ->%Nat.eqb_eq)%H%existsb_exists.
  - intros P. repeat split; [now rewrite P, seq_length|intros i; now rewrite P|].
    intros i Hi. apply existsb_exists. exists i. now rewrite P, Nat.eqb_refl.
Qed.

Lemma over_orders_le n t u : (forall o, Permutation o (seq 0 n) -> t o <= u o) ->
  over_orders n t <= over_orders n u.
Proof. intros H. apply sum_le. intros k Hk%in_seq. apply H, in_orders, nth_In. lia. Qed.

Lemma over_orders_ext n t u : (forall o, Permutation o (seq 0 n) -> t o = u o) ->
  over_orders n t = over_orders n u.
Proof. intros H. apply Rle_antisym; apply over_orders_le; intros o ->%H; lra. Qed.

Lemma over_orders_scale n c t : over_orders n (fun o => c * t o) = c * over_orders n t.
Proof. apply sum_scale. Qed.

Lemma over_orders_swap n A t :
  over_orders n (fun o => sum A (t o)) = sum A (fun i => over_orders n (fun o => t o i)).
Proof. apply sum_swap. Qed.

Definition swap (i j k : nat) : nat := if k =? i then j else if k =? j then i else k.

Ltac by_swap := unfold swap; repeat match goal with
  |- context [?a =? ?b] => is_var a; destruct (Nat.eqb_spec a b); subst; try congruence end.

Lemma swap_twice i j k : swap i j (swap i j k) = k.
Proof. by_swap. Qed.

Lemma swap_in (S : list nat) i j k : In i S -> In j S -> In (swap i j k) S <-> In k S.
Proof. intros. by_swap; tauto. Qed.

Lemma involution_permutes {X} (flip : X -> X) l : (forall a, flip (flip a) = a) -> NoDup l ->
  (forall a, In a l -> In (flip a) l) -> Permutation l (map flip l).
Proof.
  intros Twice N H. apply NoDup_Permutation_bis; [easy|now rewrite map_length|].
  intros a Ha. rewrite <- (Twice a). auto using in_map.
Qed.

Lemma over_orders_relabel n i j t : (i < n)%nat -> (j < n)%nat ->
  over_orders n (fun o => t (map (swap i j) o)) = over_orders n t.
Proof.
  intros Hi Hj. pose (total t (l : list order) := fold_right (fun o rest => t o + rest) 0 l).
  assert (Total : forall t, over_orders n t = total t (orders n)).
  { intros u. unfold over_orders. induction (orders n) as [|o l IH] using rev_ind; [easy|].
    rewrite app_length, seq_app, sum_app, (sum_ext _ _ (fun k => u (nth k l []))), IH
      by (intros k ?%in_seq; now rewrite app_nth1 by lia).
    cbn. rewrite nth_middle. clear. induction l; cbn in *; [lra|]. unfold total in *. lra. }
  rewrite !Total. transitivity (total t (map (map (swap i j)) (orders n))).
  { clear Total. induction (orders n); cbn; [easy|]. now f_equal. }
  assert (P : Permutation (orders n) (map (map (swap i j)) (orders n))).
  { apply involution_permutes; [|apply in_orders|].
    - intros o. now rewrite map_map, (map_ext _ _ (swap_twice i j)), map_id.
    - intros o P%in_orders. apply in_orders. rewrite P. symmetry.
      apply involution_permutes; [apply swap_twice|apply seq_NoDup|].
      intros k. apply swap_in; apply in_seq; lia. }
  clear Total. unfold total. induction P; cbn; lra.
Qed.

Definition one_if (i k : nat) : R := if i =? k then 1 else 0.

Lemma sum_one_if A i t : NoDup A -> In i A -> sum A (fun k => one_if i k * t k) = t i.
Proof.
  intros N (B & C & ->)%in_split. apply NoDup_remove_2 in N.
  rewrite <- (sum_perm _ _ _ (Permutation_middle _ _ _)), sum_cons, (sum_flat _ _ 0); unfold one_if.
  - rewrite Nat.eqb_refl. lra.
  - intros k Hk. destruct (Nat.eqb_spec i k); [now subst|lra].
Qed.

Definition at_place (p : nat) (o : order) : nat := nth p o 0%nat.

Lemma at_place_swap n p o i j : (p < n)%nat -> Permutation o (seq 0 n) ->
  at_place p (map (swap i j) o) = swap i j (at_place p o).
Proof.
  intros Hp P. unfold at_place. rewrite <- (map_nth (swap i j)). apply nth_indep.
  now rewrite map_length, P, seq_length.
Qed.

(** The weight w cannot tell the rows of A apart, and is 0 unless these places hold such rows. *)
Definition blind (n : nat) (A Places : list nat) (w : order -> R) : Prop :=
  NoDup A /\ (forall i, In i A \/ In i Places -> (i < n)%nat) /\
  forall o, Permutation o (seq 0 n) ->
    (forall i j, In i A -> In j A -> w (map (swap i j) o) = w o) /\
    (w o = 0 \/ forall p, In p Places -> In (at_place p o) A).

Lemma by_occupant n A Places w p t : blind n A Places w -> In p Places ->
  over_orders n (fun o => w o * t (at_place p o) o)
  = sum A (fun i => over_orders n (fun o => w o * one_if (at_place p o) i * t i o)).
Proof.
  intros (N & _ & H) Hp. rewrite <- (over_orders_swap n A (fun o i => _ * t i o)).
  apply over_orders_ext. intros o [_ [->|Held]]%H.
  - rewrite (sum_flat _ _ 0); intros; lra.
  - rewrite <- (sum_one_if A _ (fun i => w o * t i o)) by auto. apply sum_ext. intros. lra.
Qed.

Lemma one_place n A Places w p t : blind n A Places w -> In p Places ->
  size A * over_orders n (fun o => w o * t (at_place p o)) = sum A t * over_orders n w.
Proof.
  intros B Hp. set (chance i := over_orders n (fun o => w o * one_if (at_place p o) i)).
  assert (Split : forall t, over_orders n (fun o => w o * t (at_place p o)) = sum A
    (fun i => t i * chance i)).
  { intros u. rewrite (by_occupant n A Places w p (fun i _ => u i)) by easy. apply sum_ext.
    intros i _.
    unfold chance. rewrite <- over_orders_scale. apply over_orders_ext. intros. lra. }
  rewrite Split. replace (over_orders n w) with (sum A (fun i => 1 * chance i))
    by (etransitivity; [symmetry; apply (Split (fun _ => 1))|apply over_orders_ext; intros; lra]).
  rewrite (Rmult_comm (sum A t)), <- !sum_scale. apply sum_ext. intros i Hi.
  rewrite (sum_flat _ _ (chance i)); [lra|]. intros j Hj. rewrite Rmult_1_l.
  destruct B as (_ & Below & H). unfold chance. rewrite <- (over_orders_relabel n i j) by auto.
  apply over_orders_ext. intros o P. rewrite (proj1 (H o P)), (at_place_swap n) by auto.
  unfold one_if. generalize (at_place p o). intros k. by_swap.
Qed.

Lemma two_places n A Places w p q gap : blind n A Places w -> In p Places -> In q Places ->
  p <> q -> (forall i, gap i i = 0) ->
  size A * ((size A - 1) * over_orders n (fun o => w o * gap (at_place p o) (at_place q o)))
  = sum A (fun i => sum A (gap i)) * over_orders n w.
Proof.
  intros B Hp Hq Apart Zero. rewrite <- (one_place n A Places w p) by easy. f_equal.
  rewrite (by_occupant n A Places w p (fun i o => gap i (at_place q o))),
    (by_occupant n A Places w p (fun i _ => sum A (gap i))), <- sum_scale by easy.
  apply sum_ext. intros i Hi. destruct B as (N & Below & H).
  destruct (complement [i] A) as [Rest P]; [now repeat constructor|now intros k [<-|[]]|].
  rewrite P in N. apply NoDup_cons_iff in N as [New N].
  assert (Among : forall k, In k A <-> i = k \/ In k Rest) by (intros; now rewrite P).
  rewrite (Permutation_length P), (sum_perm _ _ _ P). cbn [app length].
  rewrite S_INR, sum_cons, Zero, Rplus_0_l. replace (size Rest + 1 - 1) with (size Rest) by lra.
  rewrite (one_place n Rest [q] (fun o => w o * one_if (at_place p o) i)); [| |now left].
  { rewrite <- over_orders_scale. apply over_orders_ext. intros. lra. }
  split; [easy|]. split; [intros k [Hk|[<-|[]]]; apply Below; rewrite Among; auto|].
  intros o Po. destruct (H o Po) as [Same Held]. split.
  - intros j k Hj Hk. rewrite Same, (at_place_swap n) by (rewrite ?Among; auto).
    unfold one_if. generalize (at_place p o). intros a. by_swap; contradiction.
  - destruct Held as [->|Held]; [left; lra|]. unfold one_if.
    destruct (Nat.eqb_spec (at_place p o) i) as [E|]; [right|left; lra]. intros ? [<-|[]].
    destruct (proj1 (Among _) (Held q Hq)) as [E'|]; [|easy]. destruct Apart.
    assert (No : NoDup o) by (rewrite Po; apply seq_NoDup).
    apply (proj1 (NoDup_nth o 0%nat) No); [rewrite Po, seq_length; auto..|exact (eq_trans E E')].
Qed.

Lemma sum_map (g : nat -> nat) A t : sum (map g A) t = sum A (fun p => t (g p)).
Proof. induction A; [easy|]. cbn [map]. rewrite !sum_cons. now f_equal. Qed.

Lemma sample_mean n d S Places w x : blind n S Places w -> NoDup Places ->
  (0 < length Places)%nat -> (1 < length S)%nat ->
  over_orders n (fun o => w o * dist2 d (mean S x) (mean (map (fun p => at_place p o) Places) x))
  = (size S - size Places) / size Places / (size S - 1) * variance d S x * over_orders n w.
Proof.
  intros B N HP HS. pose proof (size_pos _ HP) as Ps. pose proof (lt_INR _ _ HS) as Ph.
  simpl (INR 1) in Ph.
  set (V := variance d S x). set (W := over_orders n w). set (s := size Places) in *.
  rewrite (over_orders_ext n _ (fun o => sum Places (fun p =>
    / s * (w o * dist2 d (mean S x) (x (at_place p o)))
    + - / (2 * s * s) * sum Places (fun q => w o * dist2 d (x (at_place p o))
        (x (at_place q o)))))).
  2: { intros o _. set (Sample := map _ _).
       assert (L : length Sample = length Places) by apply map_length.
       pose proof (sum_dist2 d Sample x (mean S x) ltac:(lia)) as One.
       pose proof (sum_pairs d Sample x ltac:(lia)) as Two. rewrite L in One, Two.
       fold s in One, Two.
       unfold Sample at 1 in One. unfold Sample at 1 2 in Two. rewrite sum_map in One, Two.
       rewrite (sum_ext _ _ _ (fun p _ => sum_map _ _ _)) in Two. rewrite sum_plus, !sum_scale.
       rewrite (sum_ext Places _ _ (fun p _ => sum_scale Places (w o) _)), sum_scale, One, Two.
       field. lra. }
  rewrite over_orders_swap,
    (sum_flat _ _ (/ s * (V * W) - / (2 * s * s) *
      ((s - 1) * (2 * size S * V * W / (size S - 1)))));
    [fold s; field; lra|].
  intros p Hp. unfold over_orders at 1.
  rewrite sum_plus, !sum_scale, sum_swap, <- Ropp_mult_distr_l.
  apply (f_equal2 (fun a b => / s * a - / (2 * s * s) * b)).
  - apply (Rmult_eq_reg_l (size S)); [|lra].
    etransitivity; [apply (one_place n S Places w p (fun i => dist2 d (mean S x) (x i)) B Hp)|].
    rewrite (sum_ext _ _ _ (fun i _ => dist2_sym d _ (x i))), sum_average by lia.
    fold (variance d S x) V W. lra.
  - assert (Zero : forall i, dist2 d (x i) (x i) = 0)
      by (intros; unfold dist2; rewrite (sum_flat _ _ 0); intros; lra).
    set (c := 2 * size S * V * W / (size S - 1)).
    rewrite (sum_ext _ _ (fun q => c - one_if p q * c)).
    { rewrite sum_minus, sum_const, (sum_one_if _ _ (fun _ => c)) by easy. fold s. lra. }
    intros q Hq. unfold one_if. destruct (Nat.eqb_spec p q) as [<-|Apart].
    + rewrite (sum_flat _ _ 0); intros; rewrite ?Zero; lra.
    + pose proof (two_places n S Places w p q (fun i k => dist2 d (x i) (x k)) B Hp Hq Apart Zero)
        as E.
      cbv beta in E. rewrite (sum_pairs d S x) in E by lia.
      apply (Rmult_eq_reg_l (size S - 1)); [|lra]. apply (Rmult_eq_reg_l (size S)); [|lra].
      etransitivity; [apply E|]. unfold c. fold V W. field. lra.
Qed.
