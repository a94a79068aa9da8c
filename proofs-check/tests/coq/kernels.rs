//! The fast kernels against Coq: their sorting networks, their rounding, and many rows.
