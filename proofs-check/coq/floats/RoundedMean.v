(** What a mean in floating point may return. The theorems on rounding are stated in these terms.
    Formats and rounding are Flocq's. They have subnormal values but no largest one, so overflow is
    not modelled. *)

From Flocq Require Import Core.
From Byzopt Require Export KeptValues.

(** The numbers k·2ᵉ with |k| < 2^[precision] and e ≥ [least_exponent]. *)
Record float_format := {
  precision : Z;
  least_exponent : Z;
  precision_positive : Prec_gt_0 precision;
}.

Definition f32 : float_format := Build_float_format 24 (-149) eq_refl.
Definition f64 : float_format := Build_float_format 53 (-1074) eq_refl.

Definition exponents (F : float_format) : Z -> Z := FLT_exp (least_exponent F) (precision F).
(** To the nearest number of the format, with ties to even. *)
Definition rounded (F : float_format) : R -> R := round radix2 (exponents F) ZnearestE.

Definition machine_epsilon (F : float_format) : R := bpow radix2 (1 - precision F).
Definition unit_roundoff (F : float_format) : R := machine_epsilon F / 2.
Definition least_subnormal (F : float_format) : R := bpow radix2 (least_exponent F).
Definition least_normal (F : float_format) : R := bpow radix2 (least_exponent F + precision F - 1).

(** The sums that the terms t i, for i in a list, can have in the format W. They are added with any
    brackets. Each term is a product, which is rounded by itself or fused with an addition. *)
Inductive rounded_sum (W : float_format) (t : nat -> R) : list nat -> R -> Prop :=
| one_term i : rounded_sum W t [i] (rounded W (t i))
| fused_term i A a : rounded_sum W t A a -> rounded_sum W t (i :: A) (rounded W (t i + a))
| two_sums A B a b :
    rounded_sum W t A a -> rounded_sum W t B b -> rounded_sum W t (A ++ B) (rounded W (a + b)).

(** One over the least power of two that is at least m: [headroom] in the Rust code. *)
Definition scale_for (m : nat) : R := / INR (2 ^ Nat.log2_up m).

(** y is a mean of t over K, worked out in the format W and returned in the format F. The terms are
    scaled and summed in any order. One division follows, and a clamp to a range that holds them. *)
Definition rounded_mean (W F : float_format) (K : list nat) (t : nat -> R) (y : R) : Prop :=
  let scale := scale_for (length K) in
  exists order total low high,
    Permutation order K /\ rounded_sum W (fun i => t i * scale) order total /\
    (forall i, In i K -> low <= t i <= high) /\
    y = rounded F (Rmin (Rmax (rounded W (total / rounded W (size K * scale))) low) high).

(** Each column of the output is such a mean of what is left once q values are dropped from each
    end. Choosing those takes only comparisons, which are exact. *)
Definition rounded_trimming (W F : float_format) (n q d : nat) (x : rows) (output : vector) :=
  forall j, (j < d)%nat ->
  rounded_mean W F (kept_rows n q (fun i => x i j)) (fun i => x i j) (output j).

(** A term of a mean of m values is rounded at most m + 1 times in W, and once in F. *)
Definition roundoffs (W F : float_format) (m : nat) : R :=
  INR (m + 1) * unit_roundoff W + unit_roundoff F.

(** W can average m values of F. It is at least as fine as F, 1 is a normal number in it, and m is
    not so large that the errors outgrow the values. *)
Definition can_average (W F : float_format) (m : nat) : Prop :=
  (precision F <= precision W)%Z /\ (least_exponent W <= least_exponent F)%Z /\
  (least_exponent W + precision W <= 1)%Z /\ roundoffs W F m <= 1 / 2.

(** If W = F, this is Higham's γ with the index m + 2. *)
Definition relative_error (W F : float_format) (m : nat) : R :=
  roundoffs W F m / (1 - roundoffs W F m).
Definition underflow_error (F : float_format) (m : nat) : R := (2 * INR m + 2) * least_subnormal F.

(** The bound on the distance from the honest mean, for a rule that averages m values a column. *)
Definition rounding_bound (W F : float_format) (m d : nat) (kappa : R) S x : R :=
  sqrt (kappa * variance d S x) + relative_error W F m * sqrt (1 + kappa) * rms_norm d S x
  + underflow_error F m * sqrt (INR d).

(** What [check_subset] and [certify] allow, where [largest] is the greatest norm of a row in S. *)
Definition certified_bound (F : float_format) (n d : nat) (kappa largest : R) S x : R :=
  sqrt (kappa * variance d S x)
  + (INR n + 4) * (1 + sqrt kappa) * (machine_epsilon F * largest + sqrt (INR d) * least_normal F).
