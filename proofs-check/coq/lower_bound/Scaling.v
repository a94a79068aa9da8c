(** Ways to get one forced error from another: ask for less, allow a larger B, or scale every lower
    loss. Scaling changes ζ_g and μ_g alike, and leaves y* and Φ as they are. *)

From Byzopt Require Export Members.

Lemma forced_less n f zeta_f B_f zeta_g B_g error less : less <= error ->
  forced n f zeta_f B_f zeta_g B_g error -> forced n f zeta_f B_f zeta_g B_g less.
Proof.
  intros Less H algorithm. destruct (H algorithm) as (clients & S & slope & HS & HA & HP & Errs).
  exists clients, S, slope. repeat (split; [easy|]). lra.
Qed.

Lemma dissimilar_larger S zeta B B' entries : B * B <= B' * B' ->
  dissimilar S zeta B entries -> dissimilar S zeta B' entries.
Proof.
  intros HB H. eapply Rle_trans; [apply H|].
  apply Rplus_le_compat_l, Rmult_le_compat_r; [apply dist2_nonneg|easy].
Qed.

Lemma forced_larger n f zeta_f B_f B_f' zeta_g B_g B_g' error :
  B_f * B_f <= B_f' * B_f' -> B_g * B_g <= B_g' * B_g' ->
  forced n f zeta_f B_f zeta_g B_g error -> forced n f zeta_f B_f' zeta_g B_g' error.
Proof.
  intros Hf Hg H algorithm.
  destruct (H algorithm) as (clients & S & slope & HS & (Each & Slopes & Points) & Rest).
  exists clients, S, slope. split; [easy|]. split; [|easy]. split; [easy|]. split.
  - destruct Slopes as (best & slopes & ? & ? & ?). exists best, slopes.
    repeat (split; [easy|]). intros x. now apply (dissimilar_larger _ _ B_f).
  - intros x y. destruct (Points x y) as (? & ? & ? & ?).
    repeat split; [apply (dissimilar_larger _ _ B_f)|apply (dissimilar_larger _ _ B_g)..]; easy.
Qed.

(** The client with the lower loss c·g. *)
Definition scale_lower (c : R) (given : client R) : client R := {|
  upper := upper given; upper_x := upper_x given; upper_y := upper_y given;
  lower x y := c * lower given x y;
  lower_x x y := c * lower_x given x y;
  lower_y x y := c * lower_y given x y;
  lower_xy x y := c * lower_xy given x y;
  lower_yy x y := c * lower_yy given x y;
|}.

Lemma average_times S c t : average S (fun i => c * t i) = c * average S t.
Proof. unfold average. rewrite sum_scale. lra. Qed.

Lemma dissimilar_scalar S zeta B t :
  dissimilar S zeta B [t] <-> spread S t <= zeta * zeta + B * B * (average S t * average S t).
Proof.
  unfold dissimilar. rewrite variance_by_columns. unfold dist2, mean.
  cbn [length seq nth sum fold_right]. change (fun i => t i) with t. lra.
Qed.

Section Scale.
  Variable c : R.
  Hypothesis Hc : 0 < c.

  Lemma partials_scale t t_x t_y : has_partials t t_x t_y ->
    has_partials (fun x y => c * t x y) (fun x y => c * t_x x y) (fun x y => c * t_y x y).
  Proof.
    intros [Hx Hy]. split; intros u v.
    - apply (derivable_pt_lim_scal (fun x => t x u)), Hx.
    - apply (derivable_pt_lim_scal (t u)), Hy.
  Qed.

  Lemma lipschitz_scale t : lipschitz t -> lipschitz (fun x y => c * t x y).
  Proof.
    intros [L H]. exists (c * L). intros x y x' y'.
    rewrite <- Rmult_minus_distr_l, Rabs_mult, (Rabs_pos_eq c), Rmult_assoc by lra.
    apply Rmult_le_compat_l; [lra|apply H].
  Qed.

  Lemma dissimilar_scale S zeta B t :
    dissimilar S zeta B [t] -> dissimilar S (c * zeta) B [fun i => c * t i].
  Proof.
    rewrite !dissimilar_scalar. intros H%(Rmult_le_compat_l (c * c)); [|apply Rle_0_sqr].
    replace (spread S (fun i => c * t i)) with (c * c * spread S t); [rewrite average_times; lra|].
    unfold spread. rewrite (average_times S c), <- average_times. unfold average. f_equal.
    apply sum_ext. intros. lra.
  Qed.

  Lemma lower_solution_scale clients S best :
    lower_solution clients S best -> lower_solution (fun i => scale_lower c (clients i)) S best.
  Proof.
    intros H x y Hy. cbn [scale_lower lower]. rewrite !average_times.
    apply Rmult_lt_compat_l; auto.
  Qed.

  Lemma admissible_scale clients S zeta_f B_f zeta_g B_g :
    admissible clients S zeta_f B_f zeta_g B_g ->
    admissible (fun i => scale_lower c (clients i)) S zeta_f B_f (c * zeta_g) B_g.
  Proof.
    intros (Each & (best & slopes & Best & Slopes) & Points). split; [|split].
    - intros i. destruct (Each i) as ((Tf & Tg & Th) & (Bounded & Smooth) & mu & Hmu & Convex).
      split; [|split].
      + split; [exact Tf|]. split; now apply partials_scale.
      + split; [exact Bounded|]. repeat apply Forall_cons_iff in Smooth as [? Smooth].
        repeat apply Forall_cons; try easy; now apply lipschitz_scale.
      + exists (c * mu). split; [now apply Rmult_lt_0_compat|]. intros x y y'.
        pose proof (Rmult_le_compat_l c _ _ (Rlt_le _ _ Hc) (Convex x y y')). cbn. lra.
    - exists best, slopes. split; [now apply lower_solution_scale|exact Slopes].
    - intros x y. destruct (Points x y) as (? & ? & ? & ?).
      repeat split; [easy|..]; now apply dissimilar_scale.
  Qed.

  Lemma forced_scale n f zeta_f B_f zeta_g B_g error :
    forced n f zeta_f B_f (zeta_g / c) B_g error -> forced n f zeta_f B_f zeta_g B_g error.
  Proof.
    intros H algorithm.
    destruct (H (fun clients => algorithm (fun i => scale_lower c (clients i))))
      as (clients & S & slope & HS & HA & (best & Best & Slope) & Errs).
    exists (fun i => scale_lower c (clients i)), S, slope. split; [easy|]. split; [|split; [|easy]].
    - replace zeta_g with (c * (zeta_g / c)) by (field; lra). now apply admissible_scale.
    - exists best. split; [now apply lower_solution_scale|exact Slope].
  Qed.
End Scale.
