//! The limits of a provider's arithmetic.

/// The float type in which a provider holds the point and does its ordinary arithmetic.
#[derive(Clone, Copy)]
pub(crate) enum Precision {
    Single,
    Double,
}

impl Precision {
    pub(crate) fn of<T>() -> Self {
        if size_of::<T>() == size_of::<f32>() { Self::Single } else { Self::Double }
    }

    pub(crate) fn epsilon(self) -> f64 {
        self.choose(f32::EPSILON, f64::EPSILON)
    }

    pub(crate) fn largest(self) -> f64 {
        self.choose(f32::MAX, f64::MAX)
    }

    pub(crate) fn least_normal(self) -> f64 {
        self.choose(f32::MIN_POSITIVE, f64::MIN_POSITIVE)
    }

    /// The nearest value that the type holds.
    pub(crate) fn round(self, value: f64) -> f64 {
        self.choose(value as f32, value)
    }

    fn choose(self, single: f32, double: f64) -> f64 {
        match self {
            Self::Single => single.into(),
            Self::Double => double,
        }
    }
}
