(** Finite sums over lists of indices. *)

From Coq Require Export Lia Lra Permutation.
From Coq Require Import Psatz.
From Byzopt Require Export Robust.

Notation size S := (INR (length S)).

Lemma sum_nil t : sum [] t = 0.
Proof. reflexivity. Qed.

Lemma sum_cons i S t : sum (i :: S) t = t i + sum S t.
Proof. reflexivity. Qed.

Ltac by_terms S := induction S; rewrite ?sum_nil, ?sum_cons; try lra.

Lemma sum_le S t u : (forall i, In i S -> t i <= u i) -> sum S t <= sum S u.
Proof. by_terms S. intros H. apply Rplus_le_compat; auto with datatypes. Qed.

Lemma sum_ext S t u : (forall i, In i S -> t i = u i) -> sum S t = sum S u.
Proof. intros H. apply Rle_antisym; apply sum_le; intros i Hi; rewrite (H i Hi); lra. Qed.

Lemma sum_plus S t u : sum S (fun i => t i + u i) = sum S t + sum S u.
Proof. by_terms S. Qed.

Lemma sum_minus S t u : sum S (fun i => t i - u i) = sum S t - sum S u.
Proof. by_terms S. Qed.

Lemma sum_opp S t : sum S (fun i => - t i) = - sum S t.
Proof. by_terms S. Qed.

Lemma sum_scale S c t : sum S (fun i => c * t i) = c * sum S t.
Proof. by_terms S. Qed.

Lemma sum_over S c t : sum S (fun i => t i / c) = sum S t / c.
Proof. by_terms S. Qed.

Lemma sum_const S c : sum S (fun _ => c) = size S * c.
Proof. induction S; [simpl; lra|]. cbn [length]. rewrite sum_cons, S_INR. lra. Qed.

Lemma sum_flat S t c : (forall i, In i S -> t i = c) -> sum S t = size S * c.
Proof. intros H. rewrite <- sum_const. now apply sum_ext. Qed.

Lemma sum_app A B t : sum (A ++ B) t = sum A t + sum B t.
Proof. induction A; cbn [app]; rewrite ?sum_nil, ?sum_cons; lra. Qed.

Lemma sum_perm A B t : Permutation A B -> sum A t = sum B t.
Proof. induction 1; rewrite ?sum_cons; lra. Qed.

Lemma sum_swap A B t :
  sum A (fun i => sum B (fun j => t i j)) = sum B (fun j => sum A (fun i => t i j)).
Proof.
  induction A; [symmetry; apply (eq_trans (sum_const B 0)); simpl; lra|].
  rewrite sum_cons, IHA. symmetry. apply sum_plus.
Qed.

Lemma sum_at_least S t c : (forall i, In i S -> c <= t i) -> size S * c <= sum S t.
Proof. rewrite <- sum_const. apply sum_le. Qed.

Lemma sum_at_most S t c : (forall i, In i S -> t i <= c) -> sum S t <= size S * c.
Proof. rewrite <- sum_const. apply sum_le. Qed.

Lemma sum_nonneg S t : (forall i, In i S -> 0 <= t i) -> 0 <= sum S t.
Proof. intros H%sum_at_least. lra. Qed.

Lemma sum_squares_nonneg S t : 0 <= sum S (fun i => t i * t i).
Proof. apply sum_nonneg. intros. apply Rle_0_sqr. Qed.

Lemma complement (T S : list nat) : NoDup T -> incl T S -> exists U, Permutation S (T ++ U).
Proof.
  intros HT. revert S. induction HT as [|i T Hi _ IH]; intros S HS; [now exists S|].
  destruct (in_split i S) as (A & B & ->); [auto with datatypes|].
  destruct (IH (A ++ B)) as [U HU].
  - intros k Hk. specialize (HS k (or_intror Hk)).
    apply in_elt_inv in HS as [->|]; tauto.
  - exists U. rewrite <- Permutation_middle. now constructor.
Qed.

Lemma sum_part T S t : NoDup T -> incl T S -> (forall i, 0 <= t i) -> sum T t <= sum S t.
Proof.
  intros HT HS Ht. destruct (complement T S HT HS) as [U HU].
  rewrite (sum_perm _ _ _ HU), sum_app. pose proof (sum_nonneg U t (fun i _ => Ht i)). lra.
Qed.

Lemma sum_term i S t : In i S -> (forall i, 0 <= t i) -> t i <= sum S t.
Proof.
  intros (A & B & ->)%in_split Ht. rewrite sum_app, sum_cons.
  pose proof (sum_nonneg A t (fun i _ => Ht i)). pose proof (sum_nonneg B t (fun i _ => Ht i)). lra.
Qed.

(** Fewer and smaller terms have a smaller sum. *)
Lemma exchange A B t :
  (length A <= length B)%nat -> (forall a b, In a A -> In b B -> t a <= t b) ->
  (forall b, In b B -> 0 <= t b) -> sum A t <= sum B t.
Proof.
  revert B. induction A as [|a A IH]; intros B HL Hab HB; [now apply sum_nonneg|].
  destruct B as [|b B]; simpl in HL; [lia|]. rewrite !sum_cons.
  apply Rplus_le_compat; [|apply IH]; auto with datatypes arith.
Qed.

Lemma le_of_squares a b : 0 <= b -> a * a <= b * b -> a <= b.
Proof. intros. nra. Qed.

Lemma cauchy_schwarz S t u :
  sum S (fun i => t i * u i) * sum S (fun i => t i * u i)
  <= sum S (fun i => t i * t i) * sum S (fun i => u i * u i).
Proof.
  induction S as [|k S IH]; [simpl; lra|]. rewrite !sum_cons.
  assert (H : 0 <= sum S (fun i => u k * u k * (t i * t i) + t k * t k * (u i * u i)
                                   - 2 * t k * u k * (t i * u i))).
  { apply sum_nonneg. intros i _. pose proof (pow2_ge_0 (u k * t i - t k * u i)). lra. }
  rewrite sum_minus, sum_plus, !sum_scale in H. lra.
Qed.

Lemma square_of_sum S t : sum S t * sum S t <= size S * sum S (fun i => t i * t i).
Proof.
  pose proof (cauchy_schwarz S (fun _ => 1) t) as H. cbv beta in H.
  rewrite sum_scale, sum_const in H. lra.
Qed.

Lemma size_pos (S : list nat) : (0 < length S)%nat -> 0 < size S.
Proof. apply lt_0_INR. Qed.

Lemma sum_average S t : (0 < length S)%nat -> sum S t = size S * average S t.
Proof. intros H%size_pos. unfold average. field. lra. Qed.

Lemma over_le a b c : 0 < c -> a <= b * c -> a / c <= b.
Proof. intros Hc H. apply (Rmult_le_reg_r c); [easy|].
now replace (a / c * c) with a by (field; lra). Qed.

Lemma le_over a b c : 0 < c -> a * c <= b -> a <= b / c.
Proof. intros Hc H. apply (Rmult_le_reg_r c); [easy|].
now replace (b / c * c) with b by (field; lra). Qed.

Lemma over_nonneg a b : 0 <= a -> 0 <= b -> 0 <= a / b.
Proof.
  intros Ha [Hb| <-]; [apply le_over; lra|]. unfold Rdiv. rewrite Rinv_0. lra.
Qed.

Lemma average_nonneg S t : (forall i, In i S -> 0 <= t i) -> 0 <= average S t.
Proof. intros. apply over_nonneg; [now apply sum_nonneg|apply pos_INR]. Qed.

Lemma average_le S t u : (forall i, In i S -> t i <= u i) -> average S t <= average S u.
Proof.
  intros H%sum_le. pose proof (over_nonneg (sum S u - sum S t) (size S)) as P.
  pose proof (pos_INR (length S)). unfold average. lra.
Qed.

Lemma average_opp S t : average S (fun i => - t i) = - average S t.
Proof. unfold average. rewrite sum_opp. lra. Qed.

Lemma sum_roots S t k bound : (forall i, 0 <= t i) -> size S <= k -> sum S t <= bound ->
  sum S (fun i => sqrt (t i)) <= sqrt (k * bound).
Proof.
  intros Ht Hk Hb. pose proof (pos_INR (length S)). pose proof (sum_nonneg S t (fun i _ => Ht i)).
  apply le_of_squares; [apply sqrt_pos|]. rewrite sqrt_sqrt by (apply Rmult_le_pos; lra).
  eapply Rle_trans; [apply square_of_sum|]. rewrite (sum_ext _ _ _ (fun i _ => sqrt_sqrt _ (Ht i))).
  now apply Rmult_le_compat.
Qed.
