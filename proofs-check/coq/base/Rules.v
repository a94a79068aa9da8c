(** The aggregation rules and their constants, as programs. They follow the twins in src/rules. *)

From Coq Require Import List PeanoNat.
From Byzopt Require Import Arithmetic.
Import ListNotations.

(** The function t, with its first n values computed once. It only saves time. *)
Definition stored {X} (n : nat) (t : nat -> X) : nat -> X :=
  let values := map t (seq 0 n) in
  fun i => match nth_error values i with Some value => value | None => t i end.

Section Rules.
  Context {T : Type} `{arithmetic T} `{roots T}.
  Variables n f d : nat.
  Local Open Scope number_scope.
  Local Notation vector := (nat -> T).
  Local Notation rows := (nat -> nat -> T).

  Definition total (S : list nat) (t : nat -> T) : T :=
    fold_right (fun i rest => t i + rest) zero S.
  Definition mean_of (S : list nat) (x : rows) : vector :=
    fun j => total S (fun i => x i j) / count (length S).
  Definition squared_distance (u v : vector) : T := total (seq 0 d) (fun j => square (u j - v j)).

  Fixpoint insert (key : nat -> T) (i : nat) (order : list nat) : list nat :=
    match order with
    | [] => [i]
    | k :: rest => if at_most (key i) (key k) then i :: order else k :: insert key i rest
    end.

  (** The indices from the least key to the greatest; equal keys in index order. *)
  Definition ranking (key : nat -> T) : list nat := fold_right (insert (stored n key)) [] (seq 0 n).
  Definition by_distance (x : rows) (v : vector) := ranking (fun i => squared_distance v (x i)).
  Definition middle (q : nat) (order : list nat) := firstn (n - 2 * q) (skipn q order).

  Definition plain_mean (x : rows) : vector := mean_of (seq 0 n) x.

  Definition cwtm (x : rows) : vector := fun j => mean_of (middle f (ranking (fun i => x i j))) x j.
  Definition cwtm_kappa : T := count f / count (n - 2 * f).

  Definition cwmed (x : rows) : vector := fun j =>
    let order := ranking (fun i => x i j) in
    (x (nth ((n - 1) / 2) order 0) j + x (nth (n / 2) order 0) j) / count 2.
  Definition cwmed_kappa : T := let q := ((n - 1) / 2)%nat in count q / count (n - f - q).

  (** The paper's Trimmed Mean, by distance to the mean. *)
  Definition tm (x : rows) : vector := mean_of (middle f (by_distance x (plain_mean x))) x.

  (** A score counts the row itself, and leaves out the [e] farthest. *)
  Definition score (e : nat) (x : rows) (v : vector) : T :=
    total (firstn (n - e) (by_distance x v)) (fun i => squared_distance v (x i)).
  Definition krum_without (e : nat) (x : rows) : vector :=
    x (hd 0 (ranking (fun i => score e x (x i)))).
  Definition krum_kappa_without (e : nat) : T :=
    let a := count (n - f) / count (n - f - e) in
    square ((if at_most a (count 2) then a else root (count 2 * a))
            + root (count e / count (n - f - e))).

  Definition krum := krum_without f.
  Definition krum_kappa := krum_kappa_without f.
  Definition krum_blanchard := krum_without (f + 1).
  Definition krum_blanchard_kappa := krum_kappa_without (f + 1).

  Definition multikrum_without (e keep : nat) (x : rows) : vector :=
    mean_of (firstn keep (ranking (fun i => score e x (x i)))) x.
  Definition multikrum := multikrum_without f.
  Definition multikrum_blanchard := multikrum_without (f + 1).
  (** The first κ is for any number of kept rows up to n - f, the second for exactly n - f. *)
  Definition multikrum_kappa_without (e : nat) : T :=
    square (root (count 2 * count (n - f)) + root (count e)) / count (n - f - e).
  Definition multikrum_kappa : T :=
    let h := count (n - f) in
    square ((root (h * count f * count n / count (n - 2 * f)) + count f * root cwtm_kappa
             + root (count f * h)) / h).

  Definition around (x : rows) (v : vector) : vector :=
    mean_of (firstn (n - f) (by_distance x v)) x.
  Definition monna (pivot : nat) (x : rows) : vector := around x (x pivot).
  Definition monna_kappa : T := count 4 * count f.

  Definition mix (x : rows) : rows := stored n (fun i => stored d (around x (x i))).
  Definition nnm (rule : rows -> vector) (x : rows) : vector := rule (mix x).
  Definition nnm_kappa (kappa : T) : T := count 8 * count f / count (n - f) * (kappa + count 1).

  Definition distance (u v : vector) : T := root (squared_distance u v).
  Definition total_distance (x : rows) (v : vector) : T :=
    total (seq 0 n) (fun i => distance v (x i)).

  (** The stopping test of [gm]: the length of the sum of the unit vectors from v to the rows, less
      1 for each row that is at v. *)
  Definition pull (x : rows) (v : vector) : vector := fun j =>
    total (seq 0 n) (fun i =>
      if at_most (distance v (x i)) zero then zero else (x i j - v j) / distance v (x i)).
  Definition copies (x : rows) (v : vector) : T :=
    total (seq 0 n) (fun i => if at_most (distance v (x i)) zero then count 1 else zero).
  Definition residual (x : rows) (v : vector) : T :=
    larger zero (distance (pull x v) (fun _ => zero) - copies x v).
  Definition gm_tolerance : T := count (n - 2 * f) / (square (count 1000) * count 10).
  Definition gm_kappa_at (rho : T) : T := (count n + rho) / (count (n - 2 * f) - rho).
  Definition gm_kappa : T := gm_kappa_at gm_tolerance.

  Definition weiszfeld (nu : T) (x : rows) (v : vector) : vector :=
    let weight := stored n (fun i => count 1 / larger (distance v (x i)) nu) in
    stored d (fun j => total (seq 0 n) (fun i => weight i * x i j) / total (seq 0 n) weight).

  Fixpoint guarded (steps : nat) (nu : T) (x : rows) (v : vector) : vector :=
    match steps with
    | 0 => v
    | S steps =>
        let next := weiszfeld nu x v in
        if at_most (total_distance x next) (total_distance x v) then guarded steps nu x next else v
    end.
  Definition rfa (steps : nat) (nu : T) (x : rows) : vector := guarded steps nu x (cwtm x).
  Definition rfa_kappa : T :=
    let r := cwtm_kappa in square ((count 1 + r) * root (count 1 + r) + r * root r).

  Definition rfa_unguarded (start : rows -> vector) (steps : nat) (nu : T) (x : rows) : vector :=
    Nat.iter steps (weiszfeld nu x) (start x).

  Definition norm (v : vector) : T := distance v (fun _ => zero).
  Definition shorten (radius : T) (v : vector) : vector :=
    let factor := if at_most (norm v) radius then count 1 else radius / norm v in
    fun j => factor * v j.
  Definition arc_radius (x : rows) : T :=
    norm (x (nth (n - 1 - 2 * f * (n - f) / n) (ranking (fun i => norm (x i))) 0)).
  Definition arc (rule : rows -> vector) (x : rows) : vector :=
    let radius := arc_radius x in rule (stored n (fun i => shorten radius (x i))).
  Definition arc_kappa (kappa : T) : T := kappa + count 2 * cwtm_kappa.
End Rules.

(** The parts of l with k elements, in lexicographic order. *)
Fixpoint parts (k : nat) (l : list nat) : list (list nat) :=
  match k, l with
  | 0, _ => [[]]
  | _, [] => []
  | S j, i :: rest => map (cons i) (parts j rest) ++ parts k rest
  end.

(** The lists of k numbers below n, and those that hold each number once. *)
Fixpoint words (n k : nat) : list (list nat) :=
  match k with
  | 0 => [[]]
  | S k => flat_map (fun w => map (fun i => i :: w) (seq 0 n)) (words n k)
  end.
Definition orders (n : nat) : list (list nat) :=
  nodup (list_eq_dec Nat.eq_dec)
    (filter (fun w => forallb (fun i => existsb (Nat.eqb i) w) (seq 0 n)) (words n n)).

Definition buckets (n width : nat) : nat := (n - 1) / width + 1.
Definition places (n width b : nat) : list nat := seq (b * width) (Nat.min width (n - b * width)).

(** These rules use those above at other sizes. *)
Section Derived.
  Context {T : Type} `{arithmetic T} `{roots T}.
  Variables n f d : nat.
  Local Open Scope number_scope.
  Local Notation vector := (nat -> T).
  Local Notation rows := (nat -> nat -> T).

  Definition meamed (x : rows) : vector := fun j =>
    let column i (_ : nat) := x i j in around n f 1 column (stored 1 (cwmed n column)) 0.
  Definition meamed_kappa : T := count 4 * count f / count (n - f) * (count 1 + cwmed_kappa n f).

  (** The rows with these indices, numbered from 0 again. *)
  Definition rows_at (indices : list nat) (x : rows) : rows := fun i => x (nth i indices 0).

  (** Krum takes its winner out of the rows that remain. Of k rows, it counts k - f - 2 neighbours,
      and at least one. *)
  Definition without_winner (x : rows) (rest : list nat) : list nat :=
    let k := length rest in
    let y := rows_at rest x in
    let best := hd 0 (ranking k (fun i => score k d (k - 1 - Nat.max (k - f - 2) 1) y (y i))) in
    firstn best rest ++ skipn (S best) rest.
  Definition bulyan_picks (x : rows) : list nat :=
    let rest := Nat.iter (n - 2 * f) (without_winner x) (seq 0 n) in
    filter (fun i => if in_dec Nat.eq_dec i rest then false else true) (seq 0 n).
  Definition near_median_of (picks : list nat) (x : rows) : vector := fun j =>
    let column i (_ : nat) := rows_at picks x i j in
    around (n - 2 * f) (2 * f) 1 column (stored 1 (cwmed (n - 2 * f) column)) 0.
  Definition bulyan (x : rows) : vector := near_median_of (bulyan_picks x) x.
  Definition bulyan_kappa : T :=
    let k := (n - 4 * f)%nat in
    let j := ((n + 1) / 2 - 2 * f)%nat in
    let b := Nat.min f k in
    square (count 2 * root (count f / count k)
            + count b / count k * (count 2 * root (count (n - f - j) / count j)
                                   + root (count (n - f) / count (Nat.max (f + b) 1)))).

  Definition greatest (S : list nat) (t : nat -> T) : T :=
    fold_right (fun i => larger (t i)) zero S.
  Definition best_set (cost : list nat -> T) : list nat :=
    let sets := parts (n - f) (seq 0 n) in
    nth (hd 0 (ranking (length sets) (fun k => cost (nth k sets [])))) sets [].
  Definition mda (x : rows) : vector :=
    let gaps := stored n (fun i => stored n (fun k => squared_distance d (x i) (x k))) in
    mean_of (best_set (fun S => greatest S (fun i => greatest S (gaps i)))) x.
  Definition mda_kappa : T :=
    square (root (cwtm_kappa n f) + count f * root (count 2 / count (n - f))).

  (** An eigenvalue has no closed form, so it is passed in. *)
  Definition smea_by (top : list nat -> rows -> T) (x : rows) : vector :=
    mean_of (best_set (fun S => top S x)) x.
  Definition smea_kappa : T := count 4 * cwtm_kappa n f.

  Definition caf_mean (w : nat -> T) (x : rows) : vector :=
    fun j => total (seq 0 n) (fun i => w i * x i j) / total (seq 0 n) w.
  Definition with_weight (w : nat -> T) : list nat :=
    filter (fun i => negb (at_most (w i) zero)) (seq 0 n).

  (** One step of [caf]: the rows lose weight by their squared coordinates along the axis. *)
  Definition reweigh (axis : vector) (x : rows) (w : nat -> T) : nat -> T :=
    let centre := stored d (caf_mean w x) in
    let tau :=
      stored n (fun i => square (total (seq 0 d) (fun j => axis j * (x i j - centre j)))) in
    let farthest := greatest (with_weight w) tau in
    stored n (fun i =>
      if at_most farthest (tau i) then zero else w i * (count 1 - tau i / farthest)).

  (** The least eigenvalue from the weights w on, and the weights that have it. [search] gives an
      eigenvalue and its axis. Each step takes all weight from a row, so n steps are enough. *)
  Fixpoint best_step (search : rows -> (nat -> T) -> T * vector) (x : rows) (steps : nat)
      (w : nat -> T) : T * (nat -> T) :=
    let found := search x w in
    match steps with
    | 0 => (fst found, w)
    | S steps =>
        let next := reweigh (snd found) x w in
        if at_most (total (seq 0 n) next) (count (n - 2 * f)) then (fst found, w) else
        let later := best_step search x steps next in
        if at_most (fst found) (fst later) then (fst found, w) else later
    end.
  Definition caf_by (search : rows -> (nat -> T) -> T * vector) (x : rows) : vector :=
    caf_mean (snd (best_step search x n (fun _ => count 1))) x.

  (** [caf] checks that no eigenvalue is above this, if its search has found [value]. *)
  Definition caf_tolerance : T := count 101 / count 100.
  Definition caf_limit (x : rows) (value : T) : T :=
    larger (caf_tolerance * value) (score n d f x (krum n f d x) / count (n - 2 * f)).
  Definition caf_kappa : T :=
    let r := cwtm_kappa n f in
    let top := caf_tolerance * (count 2 * (count 1 + r)) in
    r * square (root (count 2 * top) + root (top + count 1)).

  (** [width] is the library's [size]. The rule gets [buckets n width] rows. *)
  Definition bucket (width : nat) (order : list nat) (rule : rows -> vector) (x : rows) : vector :=
    rule (fun b => mean_of (map (fun p => nth p order 0) (places n width b)) x).
  Definition kept_share (s : nat) : T := count (n - f - s) / count s / count (n - f - 1).
  Definition bucket_kappa (width : nat) (kappa : T) : T :=
    let clean := count (buckets n width - f) in
    (kappa + count 1)
    * ((clean - count 1) * kept_share width + kept_share (S ((n - 1) mod width))) / clean.
End Derived.
