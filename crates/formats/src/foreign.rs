//! Formats that people hand in by mistake, so that a refusal can name them.

/// How PyTorch's files began before they were zip archives.
pub const TORCH_PICKLE: &[u8] = b"\x80\x02\x8a\x0a";

/// How each begins.
const OPENINGS: &[(&[u8], &str)] = &[
    (b"PK\x03\x04", "a zip archive, such as .npz, .pt or .xlsx"),
    (b"\x1f\x8b", "compressed with gzip"),
    (b"BZh91AY", "compressed with bzip2"),
    (b"\xfd7zXZ\0", "compressed with xz"),
    (b"\x28\xb5\x2f\xfd", "compressed with Zstandard"),
    (b"\x89HDF", "an HDF5 file"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
    (b"MATLAB 5.0 MAT-file", "a MATLAB .mat file"),
    (b"MATLAB 7.3 MAT-file", "a MATLAB .mat file"),
    (b"RDX2\n", "R's .RData"),
    (b"RDX3\n", "R's .RData"),
    (b"X\n\0\0\0", "R's .rds"),
    (b"PAR1\x15", "a Parquet file"),
    (b"ARROW1\0", "an Arrow or Feather file"),
    (TORCH_PICKLE, "a pickled PyTorch checkpoint"),
    (b"\x80\x04\x95", "a Python pickle"),
    (b"\x80\x05\x95", "a Python pickle"),
    (b"\xff\xfe\0\0", "text in UTF-32"),
    (b"{\"", "JSON"),
    (b"[{\"", "JSON"),
];

/// What the file is, to follow "this is".
pub fn identify(bytes: &[u8]) -> Option<&'static str> {
    OPENINGS.iter().find(|(opening, _)| bytes.starts_with(opening)).map(|(_, name)| *name)
}
