//! NumPy's formats: `.npy` holds one array, and `.npz` is a zip archive of such files.

pub mod archive;
pub mod array;
pub mod header;
