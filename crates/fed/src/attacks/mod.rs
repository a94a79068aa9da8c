//! The attacks, one a file. μ and s are the mean and standard deviation of the honest messages.

mod parameters;
mod search;
mod statistics;
pub(crate) mod strategy;

mod alie;
mod bit_flip;
mod drag;
mod far;
mod gaussian;
mod ipm;
mod label_flip;
mod mimic;
mod min_max;
mod negate;
mod noise;
mod non_finite;
mod none;
mod protocol;

// The first is the default.
crate::catalogue::catalogue! { "attack":
    none::Honest,
    alie::Alie,
    ipm::Ipm,
    bit_flip::BitFlip,
    noise::Noise,
    far::Far,
    protocol::Protocol,
    negate::Negate,
    min_max::MinMax,
    mimic::Mimic,
    drag::Drag,
    gaussian::Gaussian,
    non_finite::NonFinite,
    label_flip::LabelFlip,
}
