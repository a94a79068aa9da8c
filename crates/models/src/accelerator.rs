//! What a GPU has to offer, for the floats of a table to be aggregated there.

use std::any::Any;
use std::ops::Range;

use byzopt::device::Device;

use crate::error::Result;

/// The values of an array on a device: f32, bf16 or f16, in C order.
pub trait Resident: Sync {
    /// The index of the device.
    fn device(&self) -> usize;

    /// The size of all values, in bytes.
    fn size(&self) -> usize;

    /// What the [`Accelerator`] knows the array by.
    fn handle(&self) -> &dyn Any;

    /// Copies these values to the host. It is slow, and serves what is rare.
    fn copy(&self, values: Range<usize>) -> Result<Vec<u8>>;
}

/// One device, which holds all floats of a call's result as one row of f32.
pub trait Accelerator: Sync {
    /// Entries that follow one another, as rows whose point is their part of the result.
    fn rows(&self, entries: Vec<DeviceEntry>) -> Result<Box<dyn DeviceRows>>;
}

/// One entry of the rows.
pub struct DeviceEntry<'a> {
    /// Its place in the result.
    pub columns: Range<usize>,
    /// What is subtracted from each client's values. A value that is not finite counts as zero.
    pub base: DeviceValues<'a>,
    /// Each client's values.
    pub clients: Vec<DeviceValues<'a>>,
}

/// One client's values of one entry.
pub enum DeviceValues<'a> {
    /// On this device or on another.
    Resident(&'a dyn Resident),
    /// On the host.
    Copied(Vec<f32>),
    /// All are zero.
    Zeros,
}

/// Rows on a device, with what models need beside the passes of the rules.
pub trait DeviceRows: Device {
    /// For each entry, the flags of each of `clients`, and then those of the point.
    fn survey(&mut self, clients: &[usize], f: usize) -> Result<Vec<Vec<Flags>>, byzopt::Error>;

    /// Adds the base to the point, which stays finite.
    fn add_base(&mut self) -> Result<(), byzopt::Error>;
}

/// What is true of some value in an entry.
#[derive(Clone, Copy)]
pub struct Flags {
    /// It is a NaN or an infinity. This is not looked for in the point.
    pub is_not_finite: bool,
    /// It is below zero.
    pub is_negative: bool,
    /// It is of the point, and at most f clients have a value within twice it.
    pub is_far_too_small: bool,
}
