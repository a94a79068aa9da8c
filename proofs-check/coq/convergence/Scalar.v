(** The clients of Instances.v, with scalar x and y, as a [problem]. *)

From Byzopt Require Export InstanceBounds Bilevel Norms.

(** y*, z* and ∇Φ are passed in. [lower_solution] and [has_slope] say when they are right. *)
Definition scalar_problem (clients : nat -> client R) (S : list nat) (radius : option R)
    (best_y best_z slope : R -> R) : problem := {|
  dim_x := 1; dim_y := 1; ball := radius; members := S;
  message i := scalar_message (clients i);
  phi x := average S (fun i => upper (clients i) (x 0%nat) (best_y (x 0%nat)));
  gradient x _ := slope (x 0%nat);
  solved_y x _ := best_y (x 0%nat);
  solved_z x _ := best_z (x 0%nat);
|}.

Lemma dist2_scalar u v : dist2 1 u v = (u 0%nat - v 0%nat) * (u 0%nat - v 0%nat).
Proof. apply Rplus_0_r. Qed.

Lemma dist_scalar u v : dist 1 u v = Rabs (u 0%nat - v 0%nat).
Proof. unfold dist. rewrite dist2_scalar. apply sqrt_Rsqr_abs. Qed.

Lemma inner_scalar u v u' v' : inner 1 u v u' v' = (u 0%nat - v 0%nat) * (u' 0%nat - v' 0%nat).
Proof. apply Rplus_0_r. Qed.

Lemma variance_scalar S x : variance 1 S x = spread S (fun i => x i 0%nat).
Proof. rewrite variance_by_columns. apply Rplus_0_r. Qed.
