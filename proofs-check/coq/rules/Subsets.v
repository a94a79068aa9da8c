(** Rules that average the best set of n - f rows: MDA and SMEA. *)

From Byzopt Require Import Ranking.

Lemma parts_sound l : forall k C, In C (parts k l) ->
  length C = k /\ exists Far, Permutation (C ++ Far) l.
Proof.
  induction l as [|i l IH]; intros [|k] C; cbn; try easy;
    try (intros [<-|[]]; split; [easy|]; eexists; apply Permutation_refl).
  intros [(C' & <- & (<- & Far & P)%IH)%in_map_iff|(L & Far & P)%IH]%in_app_or; (split; [easy|]).
  - exists Far. now constructor.
  - exists (i :: Far). rewrite <- Permutation_middle. now constructor.
Qed.

Lemma parts_complete keep l : In (filter keep l) (parts (length (filter keep l)) l).
Proof.
  induction l as [|i l IH]; [simpl; auto|]. cbn [filter]. destruct (keep i).
  - cbn. apply in_or_app. left. now apply in_map.
  - destruct (filter keep l); cbn; [auto|]. apply in_or_app. now right.
Qed.

Lemma best_set_spec n f S (cost : list nat -> R) : honest n f S ->
  let C := best_set n f cost in
  length C = (n - f)%nat /\ (exists Far, Permutation (C ++ Far) (seq 0 n)) /\
  cost C <= cost (inside S (seq 0 n)).
Proof.
  intros HS. unfold best_set. set (sets := parts _ _). set (key := fun k : nat => cost _).
  assert (Listed : In (inside S (seq 0 n)) sets).
  { pose proof (inside_all n f S _ HS (Permutation_refl _)) as P. destruct HS as (_ & _ & HL).
    unfold sets. rewrite <- HL, <- (Permutation_length P). apply parts_complete. }
  apply (In_nth _ _ []) in Listed as (s & Hs & <-). pose proof (ranking_head _ key s Hs) as Least.
  apply and_assoc. split; [|exact Least]. apply parts_sound, nth_In, (ranking_in _ key).
  apply (ranking_in _ key) in Hs. destruct (ranking _ _); simpl; auto.
Qed.

Lemma greatest_le S (t : nat -> R) c : greatest S t <= c <-> 0 <= c /\ forall i, In i S -> t i <= c.
Proof.
  rewrite <- Forall_forall. induction S as [|k S IH]; [cbn; intuition|].
  change (greatest (k :: S) t) with (larger (t k) (greatest S t)). rewrite Forall_cons_iff.
  at_reals. transitivity (t k <= c /\ greatest S t <= c); [destruct Rle_dec; lra|tauto].
Qed.

Lemma diameter_at_most d S x i k : In i S -> In k S ->
  dist2 d (x i) (x k) <= 2 * size S * variance d S x.
Proof.
  intros Hi Hk. assert (HL : (0 < length S)%nat) by (destruct S; simpl; [easy|lia]).
  unfold variance. rewrite Rmult_assoc, <- sum_average by easy.
  set (t i := dist2 d (x i) (mean S x)).
  assert (Pt : forall i, 0 <= t i) by (intros; apply dist2_nonneg).
  destruct (Nat.eq_dec i k) as [->|Other].
  { unfold dist2 at 1. rewrite (sum_flat _ _ 0) by (intros; lra). pose proof (sum_term k S t Hk Pt).
    specialize (Pt k). lra. }
  assert (P : sum [i; k] t <= sum S t).
  { apply sum_part; [repeat constructor; simpl; intuition|now intros j [<-|[<-|[]]]|easy]. }
  rewrite !sum_cons, sum_nil in P. enough (dist2 d (x i) (x k) <= (1 + 1) * (t i + t k)) by lra.
  apply (two_legs d _ (mean S x)); auto; unfold t; try rewrite (dist2_sym d (x k)); lra.
Qed.

Lemma mda_set n f d S (x : rows) : honest n f S -> exists C Far,
  mda n f d x = mean C x /\ length C = (n - f)%nat /\ Permutation (C ++ Far) (seq 0 n) /\
  forall i k, In i C -> In k C -> dist2 d (x i) (x k) <= 2 * size S * variance d S x.
Proof.
  intros HS. unfold mda. rewrite stored_eq. set (diameter := fun S : list nat => greatest _ _).
  destruct (best_set_spec n f S diameter HS) as (HC & [Far HP] & Least).
  exists (best_set n f diameter), Far. repeat split; try easy. set (top := 2 * _ * _).
  assert (P : 0 <= top).
  { unfold top. pose proof (Rmult_le_pos _ _ (pos_INR (length S)) (variance_nonneg d S x)). lra. }
  assert (Small : diameter (inside S (seq 0 n)) <= top).
  { apply greatest_le. split; [easy|]. intros i [_ Hi]%in_inside. apply greatest_le. split; [easy|].
    intros k [_ Hk]%in_inside. rewrite stored_eq. now apply diameter_at_most. }
  intros i k Hi Hk. apply (Rle_trans _ _ _ Least), greatest_le in Small as [_ Small].
  apply Small, greatest_le in Hi as [_ Hi]. rewrite stored_eq in Hi. now apply Hi.
Qed.

Theorem mda_robust n f d : (2 * f < n)%nat -> robust n f d (mda_kappa n f) (mda n f d).
Proof.
  intros Hn x S HS. destruct (mda_set n f d S x HS) as (C & Far & -> & HC & HP & Close).
  destruct (cut n f S _ _ HS HP) as (HT & Hin & Hh & HF & _). destruct HS as (_ & _ & HL).
  pose proof (length_sides S C). pose proof (length_sides S Far).
  pose proof (variance_nonneg d S x) as HV.
  assert (Ph : 0 < size S) by (apply size_pos; lia).
  unfold mda_kappa, cwtm_kappa. at_reals. apply dist2_le; [easy|]. set (T := inside S C) in *.
  set (reach := size S * (sqrt (INR 2 / size S) * sqrt (variance d S x))).
  assert (PR : 0 <= reach) by (repeat apply Rmult_le_pos; auto using sqrt_pos, pos_INR).
  assert (Each : forall i, In i C -> dist d (x i) (mean T x) <= reach).
  { intros i Hi. apply (Rmult_le_reg_l (size T)); [apply size_pos; lia|].
    eapply Rle_trans; [apply distances_at_least; lia|]. apply sum_at_most.
    intros k [Hk _]%in_inside.
    apply le_of_squares; [easy|]. rewrite dist_squared. apply (Rle_trans _ _ _ (Close i k Hi Hk)).
    unfold reach. rewrite <- sqrt_mult_alt by (apply over_nonneg; apply pos_INR). set (s := sqrt _).
    replace (size S * s * (size S * s)) with (size S * size S * (s * s)) by lra. unfold s.
    rewrite sqrt_sqrt by (apply Rmult_le_pos; [apply over_nonneg; apply pos_INR|easy]). simpl.
    right. field. lra. }
  assert (Parts : size S * dist d (mean C x) (mean T x) <= size (outside S C) * reach).
  { eapply Rle_trans; [apply (dist_by_parts d (outside S C) [] x (mean T x))|].
    - intros j. rewrite sum_nil, sum_minus, sum_const, Rmult_minus_distr_l, HL, <- HC.
      unfold mean at 1. rewrite <- sum_average, (sum_sides S C), (length_sides S C), plus_INR
        by lia.
      fold T. rewrite (sum_average T) by lia. unfold mean. lra.
    - rewrite sum_nil, Rplus_0_r. apply sum_at_most. intros i ?%in_outside. auto. }
  assert (Few : size (outside S C) * reach <= INR f * reach)
    by (apply Rmult_le_compat_r, le_INR; [easy|lia]).
  pose proof (subset_variance d S T f x HT Hin ltac:(lia)) as Sub.
  apply dist_le in Sub; [|apply over_nonneg; apply pos_INR|easy].
  replace (length S - f)%nat with (n - 2 * f)%nat in Sub by lia. rewrite <- HL.
  enough (dist d (mean C x) (mean T x) <= INR f * (sqrt (INR 2 / size S) * sqrt (variance d S x)))
    by (pose proof (triangle d (mean C x) (mean T x) (mean S x)); lra).
  apply (Rmult_le_reg_l _ _ _ Ph). unfold reach in *. lra.
Qed.

Definition along (d : nat) (u : vector) (x : rows) (i : nat) : R :=
  sum (seq 0 d) (fun j => u j * x i j).

Lemma average_along d u x S : average S (along d u x) = sum (seq 0 d) (fun j => u j * mean S x j).
Proof.
  unfold mean, average, along. rewrite sum_swap, <- sum_over. apply sum_ext. intros.
  rewrite sum_scale. lra.
Qed.

Lemma spread_along d S x u :
  spread S (along d u x) <= variance d S x * sum (seq 0 d) (fun j => u j * u j).
Proof.
  unfold spread. rewrite average_along. set (length2 := sum _ (fun j => u j * u j)).
  apply (Rle_trans _ (average S (fun i => length2 * dist2 d (x i) (mean S x)))).
  - apply average_le. intros i _. unfold along. rewrite <- sum_minus.
    rewrite (sum_ext _ _ (fun j => u j * (x i j - mean S x j))) by (intros; lra).
    apply cauchy_schwarz.
  - unfold variance, average. rewrite sum_scale. lra.
Qed.

(** The Rayleigh quotients of the covariance of S. The zero vector gives 0. *)
Definition quotient (d : nat) (S : list nat) (x : rows) (value : R) : Prop :=
  exists u, value = spread S (along d u x) / sum (seq 0 d) (fun j => u j * u j).

Lemma quotients_below_variance d S x : is_upper_bound (quotient d S x) (variance d S x).
Proof.
  intros value [u ->]. destruct (sum_squares_nonneg (seq 0 d) u) as [P| <-].
  - now apply over_le, spread_along.
  - unfold Rdiv. rewrite Rinv_0, Rmult_0_r. apply variance_nonneg.
Qed.

Lemma top_quotient d S x : {top | is_lub (quotient d S x) top}.
Proof. apply completeness; eexists; [apply quotients_below_variance|now exists origin]. Qed.

Definition top_eigenvalue (d : nat) (S : list nat) (x : rows) : R := proj1_sig (top_quotient d S x).

Theorem smea_robust n f d : (2 * f < n)%nat ->
  robust n f d (smea_kappa n f) (smea_by n f (top_eigenvalue d)).
Proof.
  intros Hn x S HS. unfold smea_by, smea_kappa, cwtm_kappa. at_reals.
  destruct (best_set_spec n f S (fun S => top_eigenvalue d S x) HS) as (LC & [Far HP] & Least).
  set (C := best_set _ _ _) in *. set (u j := mean C x j - mean S x j).
  assert (Pr : 0 <= INR f / INR (n - 2 * f)) by (apply over_nonneg; apply pos_INR).
  destruct (dist2_nonneg d (mean C x) (mean S x)) as [P| <-].
  2: { pose proof (Rmult_le_pos _ _ Pr (variance_nonneg d S x)). cbn [INR]. lra. }
  pose proof (spread_along d S x u : _ <= _ * dist2 d (mean C x) (mean S x)) as ES.
  assert (EC : spread C (along d u x) / dist2 d (mean C x) (mean S x) <= variance d S x).
  { rewrite <- (variance_perm d _ _ x (inside_all n f S _ HS (Permutation_refl _))).
    unfold top_eigenvalue in Least.
    destruct top_quotient as [a [Above ?]], top_quotient as [b [? Below]].
    apply (Rle_trans _ a); [apply Above; now exists u|].
    apply (Rle_trans _ _ _ Least), Below, quotients_below_variance. }
  apply (Rmult_le_compat_r _ _ _ (Rlt_le _ _ P)) in EC. unfold Rdiv in EC.
  rewrite Rmult_assoc, Rinv_l, Rmult_1_r in EC by lra.
  destruct (cut n f S _ _ HS HP) as (HT & Hin & Hh & HF & _). destruct HS as (_ & _ & HL).
  pose proof (length_sides S Far). set (T := inside S C) in *. set (t := along d u x) in *.
  assert (Gap : average C t - average S t = dist2 d (mean C x) (mean S x)).
  { unfold t. rewrite !average_along, <- sum_minus. apply sum_ext. intros. unfold u. lra. }
  pose proof (subset_spread S T f t HT Hin ltac:(lia)) as BS.
  pose proof (subset_spread C T f t HT (incl_filter _ _) ltac:(lia)) as BC.
  replace (length _ - f)%nat with (n - 2 * f)%nat in BS by lia.
  replace (length _ - f)%nat with (n - 2 * f)%nat in BC by lia.
  apply (Rmult_le_compat_l _ _ _ Pr) in ES, EC. apply (Rmult_le_reg_l _ _ _ P). rewrite <- Gap in *.
  pose proof (pow2_ge_0 (2 * average T t - average S t - average C t)). cbn [INR]. lra.
Qed.
