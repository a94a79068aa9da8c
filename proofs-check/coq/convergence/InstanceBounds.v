(** The directions and the constants of the instances, as programs. *)

From Byzopt Require Export Instances Bounds.

Section InstanceBounds.
  Context {T : Type} `{arithmetic T}.
  Local Open Scope number_scope.

  (** Equation (5). *)
  Definition scalar_message (c : client T) (u : part -> nat -> T) (p : part) : nat -> T :=
    let x := u OfX 0 in let y := u OfY 0 in let z := u OfZ 0 in
    fun _ => by_part (lower_xy c x y * z + upper_x c x y) (lower_y c x y)
               (lower_yy c x y * z + upper_y c x y) p.

  (** At B_f = B_g = 0. *)
  Definition instance_constants (shape : form) : constants T := {|
    mu := count 1; l_yy := count 1; l_xy := zero - coupling shape;
    m_x := upper_scale shape; m_z := upper_scale shape;
    l_y := zero - coupling shape; l_z := count 1; l_phi := count 1 - coupling shape;
  |}.
End InstanceBounds.
