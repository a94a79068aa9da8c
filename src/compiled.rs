//! Compiling a generic function once for each float type.
//!
//! Rust compiles a generic function anew in every crate that calls it. A static that holds its
//! `f32` and `f64` instances is compiled in its own crate, and others only call through it.
//!
//! Shared between the byzopt crates; not part of the public interface.

use std::any::Any;

/// The one of the two instances that has the type `F`.
pub fn instance<F: Any + Copy>((single, double): &(impl Any, impl Any)) -> F {
    let both: [&dyn Any; 2] = [single, double];
    *both.into_iter().find_map(|one| one.downcast_ref()).expect("`Real` is sealed to f32 and f64")
}
