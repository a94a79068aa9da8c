(** Nearest-neighbour mixing with weights. *)

From Byzopt Require Import Portions.

(** Two measures of equal mass. Where [near] is the greater, rows are no farther from v than where
    [fair] is, and those differences have a mass of at most b. *)
Lemma moved_mass d U (near fair : nat -> R) x v c b :
  let gained i := Rmax (near i - fair i) 0 in let lost i := Rmax (fair i - near i) 0 in
  sum U near = sum U fair -> (forall i, 0 <= near i /\ 0 <= fair i) -> sum U lost <= b ->
  (forall i, In i U -> (fair i < near i -> dist2 d v (x i) <= c) /\
                       (near i < fair i -> c <= dist2 d v (x i))) ->
  dist2 d (fun j => sum U (fun i => near i * x i j)) (fun j => sum U (fun i => fair i * x i j))
  <= 4 * b * sum U (fun i => fair i * dist2 d v (x i)).
Proof.
  intros gained lost Same Hp Hb Hc. set (key i := dist2 d v (x i)).
  assert (Hg : forall i, 0 <= gained i) by (intros; apply Rmax_r).
  assert (Hl : forall i, 0 <= lost i) by (intros; apply Rmax_r).
  assert (Parts : forall i, gained i - lost i = near i - fair i).
  { intros i. unfold gained, lost, Rmax. do 2 destruct Rle_dec; lra. }
  assert (Even : sum U gained = sum U lost).
  { pose proof (sum_ext U _ _ (fun i _ => Parts i)) as E. rewrite !sum_minus in E. lra. }
  assert (Swap : weighted_sum U gained key <= weighted_sum U lost key).
  { apply (Rle_trans _ (sum U gained * c)); [apply weighted_at_most|rewrite Even;
      apply weighted_at_least]; try easy.
    all: intros i Hi%Hc; unfold gained, lost, key, Rmax; destruct Rle_dec; lra. }
  assert (Part : weighted_sum U lost key <= weighted_sum U fair key).
  { apply sum_le. intros i _. apply Rmult_le_compat_r; [apply dist2_nonneg|].
    specialize (Hp i). apply Rmax_lub; lra. }
  apply (Rle_trans _ (2 * sum U lost * (weighted_sum U gained key + weighted_sum U lost key))).
  - unfold key, dist2. rewrite !weighted_swap, <- sum_plus, <- sum_scale.
    apply sum_le. intros j _. set (e i := v j - x i j).
    replace (sum U (fun i => near i * x i j) - _)
      with (weighted_sum U lost e - weighted_sum U gained e).
    + pose proof (weighted_square U gained e Hg) as CG. rewrite Even in CG.
      pose proof (weighted_square U lost e Hl) as CL.
      pose proof (pow2_ge_0 (weighted_sum U lost e + weighted_sum U gained e)).
      unfold e in *. lra.
    + rewrite <- sum_minus.
      rewrite (sum_ext U _ (fun i => near i * (x i j - v j) - fair i * (x i j - v j))).
      * rewrite sum_minus, !weighted_shift, Same. ring.
      * intros i _. rewrite <- !Rmult_minus_distr_r, <- Parts. unfold e. ring.
  - pose proof (sum_nonneg U lost (fun i _ => Hl i)).
    pose proof (weighted_nonneg U gained key Hg (fun i => dist2_nonneg d v (x i))).
    replace (4 * b * _) with (2 * b * (2 * weighted_sum U fair key)) by (unfold key; ring).
    apply Rmult_le_compat; lra.
Qed.

Lemma weighted_nearest_mean n f d w S x v : shares n f w -> among n S -> (n - f <= length S)%nat ->
  dist2 d (weighted_around n f d w x v) (weighted_mean S w x)
  <= 4 * hostile_share n f w / (1 - hostile_share n f w)
     * weighted_average S w (fun i => dist2 d v (x i)).
Proof.
  intros Valid HS HL. pose proof (honest_mass n f w S Valid HS HL) as Heavy.
  pose proof (hostile_share_range n f w Valid) as Ho. destruct Valid as (Hw & One & _).
  unfold weighted_around, by_distance, mean_by. at_reals. simpl (INR 1).
  set (omega := hostile_share n f w) in *. set (key i := dist2 d v (x i)).
  destruct (lowest_mass w Hw n key (1 - omega)) as (Hnear & Mass & c & Hc); [lra|].
  set (near := portion _ _ _) in *. rewrite Mass.
  set (fair i := if in_dec Nat.eq_dec i S then (1 - omega) / sum S w * w i else 0).
  assert (Hfair : forall i, 0 <= fair i <= w i).
  { intros i. specialize (Hw i). unfold fair. destruct in_dec; [|lra].
    assert (0 <= (1 - omega) / sum S w <= 1) as B by (split; [apply le_over|apply over_le]; lra).
    clear - B Hw. nra. }
  assert (Fair : forall t, weighted_sum (seq 0 n) fair t = (1 - omega) * weighted_average S w t).
  { intros t. destruct (the_others n S HS) as (A & _ & _ & Apart & ->).
    rewrite (sum_flat A _ 0), (sum_ext S _ (fun i => (1 - omega) / sum S w * (w i * t i))).
    - rewrite sum_scale. unfold weighted_average. lra.
    - intros i Hi. unfold fair. destruct in_dec; [ring|easy].
    - intros i Hi%Apart. unfold fair. destruct in_dec; [easy|ring]. }
  apply (Rmult_le_reg_l ((1 - omega) * (1 - omega))); [apply Rmult_lt_0_compat; lra|].
  eapply Rle_trans; [|eapply Rle_trans; [apply (moved_mass d (seq 0 n) near fair x v c omega)|]].
  - unfold dist2. rewrite <- sum_scale. apply sum_le. intros j _. rewrite Fair.
    unfold weighted_mean. right. field. lra.
  - specialize (Fair (fun _ => 1)). unfold weighted_average in Fair.
    rewrite !weighted_const, !Rmult_1_r in Fair. rewrite Fair, Mass. field. lra.
  - intros i. split; [apply Hnear|apply Hfair].
  - apply (Rle_trans _ (sum (seq 0 n) (fun i => w i - near i))); [|rewrite sum_minus; lra].
    apply sum_le. intros i _. specialize (Hnear i). specialize (Hfair i). apply Rmax_lub; lra.
  - intros i [_ Hi%Hc]%in_seq. specialize (Hfair i). unfold key in Hi. lra.
  - rewrite Fair. fold key. right. field. lra.
Qed.

Theorem weighted_nnm_robust n f d w kappa rule : shares n f w -> 0 <= kappa ->
  weighted_robust n f d w kappa rule ->
  weighted_robust n f d w (weighted_nnm_kappa n f w kappa) (weighted_nnm n f d w rule).
Proof.
  intros Valid Hk H x S HS HL. pose proof (honest_mass n f w S Valid HS HL) as Heavy.
  pose proof Valid as (Hw & _ & Half). assert (Pos : 0 < sum S w) by lra.
  unfold weighted_nnm, weighted_nnm_kappa. at_reals. simpl (INR 8). simpl (INR 1).
  set (y i := weighted_around n f d w x (x i)).
  replace (fun i => stored d _) with y by (extensionality i; now rewrite stored_eq).
  set (mu := weighted_mean S w x). set (V := weighted_variance d S w x).
  set (a := 4 * hostile_share n f w / (1 - hostile_share n f w)).
  assert (C : weighted_variance d S w y + dist2 d mu (weighted_mean S w y) <= 2 * a * V).
  { apply (Rmult_le_reg_l _ _ _ Pos). rewrite <- weighted_sum_dist2 by easy.
    apply (Rle_trans _ (sum S (fun i => a * (w i * V + w i * dist2 d (x i) mu)))).
    - apply sum_le. intros i _.
      pose proof (weighted_nearest_mean n f d w S x (x i) Valid HS HL) as B.
      unfold weighted_average in B. rewrite weighted_sum_dist2, dist2_sym in B by easy.
      apply (Rmult_le_compat_l _ _ _ (Hw i)) in B.
      eapply Rle_trans; [apply B|]. unfold a, V, mu. right. field. lra.
    - rewrite sum_scale, sum_plus, weighted_const, sum_weighted_average by easy.
      change (weighted_average S w _) with V. lra. }
  apply (Rmult_le_compat_l (kappa + 1)) in C; [|lra].
  enough (dist2 d (rule y) mu
          <= (kappa + 1) * (weighted_variance d S w y + dist2 d (weighted_mean S w y) mu))
    by (rewrite (dist2_sym d mu) in C; unfold a in C; lra).
  apply (two_legs d _ (weighted_mean S w y));
    auto using weighted_variance_nonneg, dist2_nonneg; lra.
Qed.
