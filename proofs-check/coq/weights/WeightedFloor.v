(** Lower bounds on a weighted κ, from rows of length 1 that are 1 on a set Z and 0 elsewhere. *)

From Byzopt Require Import WeightedTrimming.

Definition marked (Z : list nat) : rows := fun i _ => if in_dec Nat.eq_dec i Z then 1 else 0.

Lemma marked_moments S Z w : NoDup S -> NoDup Z -> incl Z S -> 0 < sum S w ->
  let p := sum Z w / sum S w in
  weighted_mean S w (marked Z) 0%nat = p /\ weighted_variance 1 S w (marked Z) = p * (1 - p).
Proof.
  intros HS HZ Hin Pos p. assert (Mean : weighted_mean S w (marked Z) 0%nat = p).
  { apply (f_equal (fun a => a / sum S w)). rewrite (sum_sides Z), (sum_flat (outside Z S) _ 0).
    2: { intros i [_ Hi]%filter_In. unfold marked. destruct in_dec; [easy|ring]. }
    rewrite (sum_ext _ _ w), (sum_perm _ Z); [ring| |].
    - apply NoDup_Permutation; [now apply NoDup_filter|easy|]. intros i. rewrite in_inside.
      specialize (Hin i). tauto.
    - intros i [_ Hi]%in_inside. unfold marked. destruct in_dec; [ring|easy]. }
  split; [easy|]. pose proof (weighted_sum_dist2 1 S w Pos (marked Z) origin) as E.
  rewrite (sum_ext S _ (fun i => w i * marked Z i 0%nat)), sum_weighted_average in E; [|easy|].
  2: { intros i _. unfold dist2, origin, marked. simpl. destruct in_dec; ring. }
  fold (weighted_mean S w (marked Z) 0%nat) in E. unfold dist2, origin in E.
  cbn [seq sum fold_right] in E. rewrite Mean in E. apply Rmult_eq_reg_l in E; lra.
Qed.

(** An output that is robust on the rows outside Z is 0. *)
Lemma unmarked_output A Z w kappa v : (forall i, In i A -> ~ In i Z) ->
  dist2 1 v (weighted_mean A w (marked Z)) <= kappa * weighted_variance 1 A w (marked Z) ->
  v 0%nat = 0.
Proof.
  intros Apart. assert (Zero : forall t : R -> R, t 0 = 0 ->
                          weighted_average A w (fun i => t (marked Z i 0%nat)) = 0).
  { intros t Ht. unfold weighted_average. rewrite (sum_flat A _ 0); [lra|].
    intros i Hi%Apart. unfold marked. destruct in_dec; [easy|]. rewrite Ht. ring. }
  unfold weighted_variance, dist2, weighted_mean. cbn [seq sum fold_right].
  rewrite (Zero (fun a => a)), (Zero (fun a => (a - 0) * (a - 0) + 0)) by ring. nra.
Qed.

Lemma marked_ratio n f w kappa rule S Z : weighted_robust n f 1 w kappa rule ->
  among n S -> (n - f <= length S)%nat -> NoDup Z -> incl Z S -> 0 < sum Z w < sum S w ->
  rule (marked Z) 0%nat = 0 -> sum Z w / (sum S w - sum Z w) <= kappa.
Proof.
  intros H HS HL HZ Hin Hz Out. specialize (H (marked Z) S HS HL).
  destruct (marked_moments S Z w) as [M V]; try easy; [apply HS|lra|].
  unfold dist2 in H. cbn [seq sum fold_right] in H. rewrite Out, M, V in H.
  assert (P : 0 < sum Z w / sum S w) by (apply Rdiv_lt_0_compat; lra).
  assert (E : sum Z w = sum Z w / sum S w * sum S w) by (field; lra).
  set (p := sum Z w / sum S w) in *. apply over_le; [lra|]. rewrite E.
  assert (B : p <= kappa * (1 - p)) by (apply (Rmult_le_reg_l p); lra).
  apply (Rmult_le_compat_l (sum S w)) in B; lra.
Qed.

(** Take the f heaviest rows as Z, and leave the next f out of S. *)
Theorem weighted_kappa_lower_bound n f w kappa rule S Z : weighted_robust n f 1 w kappa rule ->
  among n S -> (n - f <= length S)%nat -> NoDup Z -> incl Z S -> (length Z <= f)%nat ->
  0 < sum Z w < sum S w -> sum Z w / (sum S w - sum Z w) <= kappa.
Proof.
  intros H HS HL HZ Hin Few Hz. apply (marked_ratio n f w kappa rule); try easy.
  destruct (the_others n Z) as (A & HA & Count & Apart & _).
  { split; [easy|]. intros i Hi. now apply HS, Hin. }
  apply (unmarked_output A Z w kappa _ Apart), H; [easy|lia].
Qed.

(** S leaves out the f heaviest rows, and holds rows Z that weigh just as much. *)
Theorem weighted_cwtm_tight n f w kappa S Z : shares n f w -> 0 < hostile_share n f w ->
  among n S -> (n - f <= length S)%nat -> sum S w = 1 - hostile_share n f w ->
  NoDup Z -> incl Z S -> sum Z w = hostile_share n f w ->
  weighted_robust n f 1 w kappa (weighted_cwtm n f w) -> weighted_cwtm_kappa n f w <= kappa.
Proof.
  intros Hw Pos HS HL MassS HZ Hin MassZ H. pose proof Hw as (_ & One & Half).
  replace (weighted_cwtm_kappa n f w) with (sum Z w / (sum S w - sum Z w)).
  2: { unfold weighted_cwtm_kappa. rewrite margin_eq, MassS, MassZ. at_reals. field. lra. }
  apply (marked_ratio n f w kappa _ S Z H); try easy; [lra|].
  destruct (the_others n Z) as (A & HA & _ & Apart & Split).
  { split; [easy|]. intros i Hi. now apply HS, Hin. }
  apply (unmarked_output A Z w (weighted_cwtm_kappa n f w) _ Apart), weighted_by_columns. intros j.
  rewrite Split in One. apply weighted_cwtm_column; [easy..|lra].
Qed.
