(** The repaired lower-bound instances, as programs. They follow proofs-check/src/instances. *)

From Coq Require Import List PeanoNat.
From Byzopt Require Export Arithmetic.

(** The losses f and g of one client at (x, y), and their derivatives. *)
Record client (T : Type) := {
  upper : T -> T -> T; upper_x : T -> T -> T; upper_y : T -> T -> T;
  lower : T -> T -> T; lower_x : T -> T -> T; lower_y : T -> T -> T;
  lower_xy : T -> T -> T; lower_yy : T -> T -> T;
}.
Arguments upper {T}. Arguments upper_x {T}. Arguments upper_y {T}.
Arguments lower {T}. Arguments lower_x {T}. Arguments lower_y {T}.
Arguments lower_xy {T}. Arguments lower_yy {T}.

Variant form := OneSided | Symmetric.
Variant group := First | Middle | Last.

Definition group_of (n f i : nat) : group :=
  if i <? f then First else if i <? n - f then Middle else Last.

(** A scenario says whether the first group is honest. If not, the last is. *)
Definition honest_in (n f : nat) (scenario : bool) : list nat :=
  seq (if scenario then 0 else f) (n - f).
Definition outer (scenario : bool) : group := if scenario then First else Last.

Section Instance.
  Context {T : Type} `{arithmetic T} `{roots T}.
  Local Open Scope number_scope.

  (** Without a radius, f is quadratic. *)
  Definition clip (radius : option T) (v : T) : T :=
    match radius with
    | Some r => if at_most r v then r else larger v (zero - r)
    | None => v
    end.
  Definition huber (radius : option T) (v : T) : T := clip radius v * (v - clip radius v / count 2).

  Definition member (radius : option T) (lambda alpha a gamma b : T) : client T := {|
    upper x y := alpha * huber radius (x - y) - a * x;
    upper_x x y := alpha * clip radius (x - y) - a;
    upper_y x y := zero - alpha * clip radius (x - y);
    lower x y := gamma * square (y - lambda * x) / count 2 - b * y;
    lower_x x y := zero - lambda * gamma * (y - lambda * x);
    lower_y x y := gamma * (y - lambda * x) - b;
    lower_xy x y := zero - lambda * gamma;
    lower_yy x y := gamma;
  |}.

  Variables (shape : form) (n f : nat).

  Definition coupling : T := if shape then zero else zero - count 1.
  Definition upper_scale : T := if shape then count 1 else count 1 / count 2.
  Definition sign (g : group) : T :=
    match g with First => count 1 | Middle => zero | Last => coupling end.

  Definition odds : T := count f / count (n - 2 * f).
  Definition margin (B : T) : T := count 1 - odds * square B.
  Definition curvature (B : T) (g : group) : T :=
    match g with Middle => margin B | _ => count 1 + square B end.
  Definition shift (zeta B : T) : T := zeta * root (odds / margin B).
  Definition tilt (zeta B : T) (g : group) : T := sign g * shift zeta B * count (n - f) / count f.

  Variables zeta_f B_f zeta_g B_g : T.

  Definition gap : T := shift zeta_f B_f + shift zeta_g B_g.
  Definition least_error : T := if shape then square gap / count 4 else square gap.
  Definition huber_radius : T := count 1 + count 3 / count 2 * gap.

  Variable radius : option T.

  Definition client_of (g : group) : client T :=
    member radius coupling (upper_scale * curvature B_f g) (tilt zeta_f B_f g)
      (curvature B_g g) (tilt zeta_g B_g g).
  Definition instance (i : nat) : client T := client_of (group_of n f i).

  Definition best_y (scenario : bool) (x : T) : T :=
    coupling * x + sign (outer scenario) * shift zeta_g B_g.
  Definition hypergradient (scenario : bool) (x : T) : T :=
    clip radius (x - best_y scenario x) - sign (outer scenario) * shift zeta_f B_f.
End Instance.
