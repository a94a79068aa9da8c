//! The matrix product. This is the crate's only unsafe code.

use byzopt::Real;

/// Whether a result replaces its destination or is added to it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Write {
    Replace,
    Add,
}

/// A dense matrix in a slice, which holds exactly its entries.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a, T> {
    values: &'a [T],
    rows: usize,
    columns: usize,
    by_rows: bool,
}

impl<'a, T: Real> Matrix<'a, T> {
    /// `values` as `rows` rows, one after another.
    pub(crate) fn new(values: &'a [T], rows: usize) -> Self {
        assert_eq!(values.len() % rows, 0, "the rows differ in length");
        Self { values, rows, columns: values.len() / rows, by_rows: true }
    }

    pub(crate) fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, by_rows: !self.by_rows, ..self }
    }

    /// The steps to the next column and to the next row, in gemm's order.
    fn strides(&self) -> (isize, isize) {
        if self.by_rows { (1, self.columns as isize) } else { (self.rows as isize, 1) }
    }

    /// Writes `self · right` to `out` by rows. It runs on the calling thread, so the bits do not
    /// depend on the number of threads.
    #[allow(unsafe_code)]
    pub(crate) fn multiply(self, right: Self, out: &mut [T], write: Write) {
        assert_eq!(self.columns, right.rows, "the factors do not fit");
        assert_eq!(Some(out.len()), self.rows.checked_mul(right.columns));
        let (left_strides, right_strides) = (self.strides(), right.strides());
        // SAFETY: each of the three slices has exactly rows × columns entries, by `new` and the
        // assertions above, and the strides stay within those. `out` is borrowed exclusively, and
        // `Real` is sealed to f32 and f64, which gemm supports.
        unsafe {
            gemm::gemm(
                self.rows,
                right.columns,
                self.columns,
                out.as_mut_ptr(),
                1,
                right.columns as isize,
                write == Write::Add,
                self.values.as_ptr(),
                left_strides.0,
                left_strides.1,
                right.values.as_ptr(),
                right_strides.0,
                right_strides.1,
                T::one(),
                T::one(),
                false,
                false,
                false,
                gemm::Parallelism::None,
            );
        }
    }
}
