(** No rule has a κ below f/(n - 2f). *)

From Byzopt Require Export Clusters.

(** The rule is any function at all. Definition 2 asks for 0 <= κ. *)
Theorem kappa_lower_bound n f d kappa rule : (2 * f < n)%nat -> (0 < d)%nat -> 0 <= kappa ->
  robust n f d kappa rule -> INR f / INR (n - 2 * f) <= kappa.
Proof.
  intros Hn Hd%lt_0_INR Hk H. destruct (Nat.eq_dec f 0) as [->|Hf]; [simpl; lra|].
  set (t i := if (i <? f)%nat then -1 else if (i <? n - f)%nat then 0 else 1).
  pose proof (H (diagonal t) _ (honest_run n f 0 ltac:(lia))) as H1.
  pose proof (H (diagonal t) _ (honest_run n f f ltac:(lia))) as H2.
  destruct (two_runs 0 (n - f) f t (-1) 0) as [M1 V1]; try lia; try (unfold t; now in_run).
  destruct (two_runs f (n - f) (n - f - f) t 0 1) as [M2 V2]; try lia; try (unfold t; now in_run).
  replace (n - 2 * f)%nat with (n - f - f)%nat by lia. apply ratio_at_least; [lia|].
  replace (INR (n - f - f) / _) with (1 - INR f / INR (n - f)) in M2, V2
    by (rewrite (minus_INR (n - f)) by lia; field; apply not_0_INR; lia).
  set (w := INR f / INR (n - f)) in *. rewrite variance_diagonal in H1, H2.
  rewrite V1 in H1. rewrite V2 in H2. set (v := rule _) in *.
  enough (INR d * (2 * w * w) <= dist2 d v (mean (seq 0 (n - f)) (diagonal t))
                                 + dist2 d v (mean (seq f (n - f)) (diagonal t)))
    by (apply (Rmult_le_reg_l (INR d)); lra).
  unfold dist2. rewrite <- sum_plus, <- (seq_length d 0) at 1. apply sum_at_least. intros j _.
  change (mean ?S (diagonal t) j) with (average S t). rewrite M1, M2.
  pose proof (pow2_ge_0 (v j)). lra.
Qed.
