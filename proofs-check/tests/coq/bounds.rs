//! The bounds of Bounds.v are those that the library certifies.
