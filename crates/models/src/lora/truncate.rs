//! The nearest matrix of a low rank, as two factors.
//!
//! A layer may have a hundred million values, of which few singular vectors are wanted. So a basis
//! with some spare vectors is multiplied by MᵀM until the energy that it holds stops growing. The
//! factors are M's projection on the best of those vectors. The loss that is reported is that of
//! this projection, and so is true even where the iteration has not converged.

use nalgebra::{DMatrix, SymmetricEigen};

use crate::error::Result;
use crate::parallel;
use crate::view::Working;

/// A matrix with a side this short is decomposed whole, in one round.
const SMALL: usize = 256;
const MOST_ROUNDS: usize = 30;
/// The rounds end once one gains less than this share of the matrix's energy.
const LEAST_GAIN: f64 = 1e-6;
/// The rows that are converted to `f64` at a time, and the jobs that the threads share.
const BLOCK_ROWS: usize = 64;
const STRIPES: usize = 16;

/// Two factors in C order, which share each singular value equally.
pub(crate) struct Truncated {
    pub(crate) left: Vec<f64>,
    pub(crate) right: Vec<f64>,
    /// The norms of the matrix and of its difference from the factors' product.
    pub(crate) norm: f64,
    pub(crate) lost_norm: f64,
}

/// A matrix in C order, divided by its largest value so that no square overflows.
struct Scaled<'a, T> {
    values: &'a [T],
    columns: usize,
    largest: f64,
}

/// `matrix` has so many `rows`, and finite values.
pub(crate) fn truncate<T: Working>(matrix: &[T], rows: usize, rank: usize) -> Result<Truncated> {
    let columns = matrix.len() / rows;
    let largest = matrix.iter().fold(f64::MIN_POSITIVE, |most, x| most.max(x.widen().abs()));
    let scaled = Scaled { values: matrix, columns, largest };
    let energy: f64 = matrix.iter().map(|x| (x.widen() / largest).powi(2)).sum();
    let vectors = leading_vectors(&scaled, rank, energy)?;
    let across = vectors.transpose();
    let images = scaled.map_stripes(&|blocks| Vec::from_iter(blocks.map(|rows| &across * rows)))?;
    let images = Vec::from_iter(images.iter().flatten().flat_map(DMatrix::column_iter));

    let (mut left, mut right, mut kept) = (vec![0.0; rows * rank], vec![0.0; rank * columns], 0.0);
    for (k, vector) in vectors.column_iter().enumerate() {
        let square: f64 = images.iter().map(|image| image[k] * image[k]).sum();
        // A direction without energy keeps its row of A, so that training can still use it.
        let root = if square > 0.0 { square.powf(0.25) * largest.sqrt() } else { 1.0 };
        images
            .iter()
            .enumerate()
            .for_each(|(i, image)| left[i * rank + k] = image[k] * (largest / root));
        right[k * columns..].iter_mut().zip(&vector).for_each(|(out, x)| *out = x * root);
        kept += square;
    }
    let norm = |energy: f64| (energy.max(0.0).sqrt() * largest).min(f64::MAX);
    Ok(Truncated { left, right, norm: norm(energy), lost_norm: norm(energy - kept) })
}

/// The first `rank` right singular vectors as columns, or as many as there are.
fn leading_vectors<T: Working>(
    matrix: &Scaled<T>,
    rank: usize,
    energy: f64,
) -> Result<DMatrix<f64>> {
    let shorter = matrix.columns.min(matrix.values.len() / matrix.columns);
    let size = if shorter <= SMALL { shorter } else { shorter.min(2 * rank + 16) };
    // Any start will do that is not orthogonal to a singular vector. This one is the same each time.
    let start = |i: usize, j: usize| ((i * size + j) as f64 * (i + 2 * j + 1) as f64).sin();
    let (mut basis, mut held) = (DMatrix::from_fn(matrix.columns, size, start).qr().q(), 0.0);
    for round in 0.. {
        let zero = || DMatrix::zeros(matrix.columns, size);
        let across = basis.transpose();
        let stripes = matrix.map_stripes(&|blocks| {
            let mut sum = zero();
            blocks.for_each(|rows| sum.gemm(1.0, &rows, &(&across * &rows).transpose(), 1.0));
            sum
        })?;
        let image = stripes.into_iter().fold(zero(), |sum, stripe| sum + stripe);
        let eigen = SymmetricEigen::new(across * &image);
        let mut best = Vec::from_iter(0..size);
        best.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        best.truncate(rank);
        let before = std::mem::replace(&mut held, best.iter().map(|&k| eigen.eigenvalues[k]).sum());
        if round > 0
            && (size == shorter || held - before <= LEAST_GAIN * energy || round == MOST_ROUNDS)
        {
            return Ok(basis * eigen.eigenvectors.select_columns(&best));
        }
        basis = image.qr().q();
    }
    unreachable!("the limit on the rounds ends the loop")
}

type Blocks<'b> = &'b mut dyn Iterator<Item = DMatrix<f64>>;

impl<T: Working> Scaled<'_, T> {
    /// Gives `job` the blocks of rows in each stripe of the matrix. Its results come in their order.
    /// A block has each row as a column, since that is how nalgebra lays out its values.
    fn map_stripes<R: Send>(&self, job: &(dyn Fn(Blocks) -> R + Sync)) -> Result<Vec<R>> {
        let block = BLOCK_ROWS * self.columns;
        let length = self.values.len().div_ceil(STRIPES).next_multiple_of(block);
        let stripes = Vec::from_iter(self.values.chunks(length));
        let convert = |rows: &[T]| {
            let values = rows.iter().map(|x| x.widen() / self.largest);
            DMatrix::from_vec(self.columns, rows.len() / self.columns, values.collect())
        };
        parallel::map(stripes.len(), self.values.len(), &|index| {
            Ok(job(&mut stripes[index].chunks(block).map(convert)))
        })
    }
}
