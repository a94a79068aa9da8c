(** Lengths of linear combinations, and the projection on a ball. *)

From Byzopt Require Export Problem Ranking.
From Byzopt Require Import Clipping.

Lemma dist_scaled d k u u' v v' : 0 <= k ->
  (forall j, u j - u' j = k * (v j - v' j)) -> dist d u u' = k * dist d v v'.
Proof.
  intros Hk H. unfold dist. rewrite <- (sqrt_square k Hk) at 1. rewrite <- sqrt_mult_alt by nra.
  f_equal. unfold dist2. rewrite <- sum_scale. apply sum_ext. intros. rewrite H. ring.
Qed.

Lemma dist_same d u u' v v' : (forall j, u j - u' j = v j - v' j) -> dist d u u' = dist d v v'.
Proof. intros H. rewrite (dist_scaled d 1 u u' v v'); [lra..|]. intros. rewrite H. lra. Qed.

Lemma dist_self d u : dist d u u = 0.
Proof. rewrite (dist_scaled d 0 u u u u); intros; lra. Qed.

Lemma dist_split d a b u u' v v' w w' : 0 <= a -> 0 <= b ->
  (forall j, u j - u' j = a * (v j - v' j) + b * (w j - w' j)) ->
  dist d u u' <= a * dist d v v' + b * dist d w w'.
Proof.
  intros Ha Hb H. set (m j := u j - a * (v j - v' j)).
  rewrite <- (dist_scaled d a u m v v'), <- (dist_scaled d b m u' w w');
    [apply triangle|easy| |easy|]; intros j; specialize (H j); unfold m; lra.
Qed.

Lemma len_nonneg d v : 0 <= len d v.
Proof. apply dist_nonneg. Qed.

Lemma len_squared d v : len d v * len d v = dist2 d v origin.
Proof. apply dist_squared. Qed.

Lemma len_by_dist d u v : len d u <= dist d u v + len d v.
Proof. apply triangle. Qed.

Lemma shorten_contracts d r (u v : vector) : 0 <= r ->
  dist d (shorten d r u) (shorten d r v) <= dist d u v.
Proof.
  intros H. pose proof (cut_points_outwards d r u v H) as A.
  pose proof (cut_points_outwards d r v u H) as B.
  set (p := shorten d r u) in *. set (q := shorten d r v) in *. apply sqrt_le_1_alt.
  pose proof (dist2_nonneg d (fun j => u j - p j) (fun j => v j - q j)).
  enough (dist2 d u v = dist2 d p q + dist2 d (fun j => u j - p j) (fun j => v j - q j)
                        + 2 * (inner d u p p q + inner d v q q p)) by lra.
  unfold dist2, inner. rewrite <- !sum_plus, <- sum_scale, <- sum_plus. apply sum_ext. intros. ring.
Qed.

Section Projection.
  Variable P : problem.

  (** The projection moves no vector away from a point of the ball. *)
  Lemma project_nearer v z : in_ball P z ->
    dist (dim_y P) (project (dim_y P) (ball P) v) z <= dist (dim_y P) v z.
  Proof.
    unfold in_ball, project. destruct (ball P) as [r|]; [|lra]. intros H.
    rewrite <- (shorten_inside _ r z H) at 1. apply shorten_contracts.
    pose proof (len_nonneg (dim_y P) z). lra.
  Qed.

  Lemma project_in_ball v z : in_ball P z -> in_ball P (project (dim_y P) (ball P) v).
  Proof.
    unfold in_ball, project. destruct (ball P) as [r|]; [|easy]. intros H.
    pose proof (len_nonneg (dim_y P) z).
    destruct (shorten_spec (dim_y P) r v) as (k & Hk & Scaled & Within & _); [lra|].
    unfold len. rewrite (dist_scaled _ k _ _ v origin); [easy..|].
    intros. rewrite Scaled. unfold origin. lra.
  Qed.

  Lemma step_parts eta (u d : point) :
    let moved p j := u p j - eta p * d p j in
    step (dim P) (ball P) eta u d
    = by_part (moved OfX) (moved OfY) (project (dim_y P) (ball P) (moved OfZ)).
  Proof. unfold step. now rewrite !stored_eq. Qed.
End Projection.

Lemma apart_nonneg P u v : 0 <= apart P u v.
Proof. unfold apart. repeat apply Rplus_le_le_0_compat; apply dist_nonneg. Qed.
