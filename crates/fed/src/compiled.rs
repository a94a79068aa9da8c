//! Compiling a generic function once for each float type.
//!
//! Rust compiles a generic function anew in every crate that calls it. A static that holds its
//! `f32` and `f64` instances is compiled here, and other crates only call through it.

use std::any::Any;

/// The one of the two instances that has the type `F`.
pub(crate) fn instance<F: Any + Copy>((single, double): &(impl Any, impl Any)) -> F {
    let both: [&dyn Any; 2] = [single, double];
    *both.into_iter().find_map(|one| one.downcast_ref()).expect("`Real` is sealed to f32 and f64")
}
