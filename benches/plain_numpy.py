"""The rules in plain NumPy, written for speed alone: the yardstick of `peers.py`.

They take the shortcuts that byzopt may not: no check for NaN, distances from the raw Gram
matrix, and Weiszfeld's steps from the mean.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

Rule = Callable[[np.ndarray, int], np.ndarray]

THREADS = 2
STEPS = 8
NU = 1e-6
BLOCK_VALUES = 1 << 16
POOL = ThreadPoolExecutor(THREADS)


def cwtm(rows: np.ndarray, f: int) -> np.ndarray:
    """Sorts blocks that fit the cache, transposed so that each column is contiguous."""
    n, d = rows.shape
    out = np.empty(d, rows.dtype)
    width = max(BLOCK_VALUES // n, 16)

    def share(thread: int) -> None:
        for first in range(thread * width, d, THREADS * width):
            block = rows[:, first : first + width].T.copy()
            block.sort(axis=1)
            np.einsum("ij->i", block[:, f : n - f], out=out[first : first + width])

    list(POOL.map(share, range(THREADS)))
    out /= n - 2 * f
    return out


def cwmed(rows: np.ndarray, f: int) -> np.ndarray:
    return cwtm(rows, (len(rows) - 1) // 2)


def gram(rows: np.ndarray, split: bool) -> np.ndarray:
    """BLAS does not share out a small result between threads, so `split` shares out the columns."""
    if not split:
        return rows @ rows.T
    parts = POOL.map(lambda part: part @ part.T, np.array_split(rows, THREADS, axis=1))
    return np.sum(list(parts), axis=0)


def squared_distances(rows: np.ndarray, split: bool) -> np.ndarray:
    products = gram(rows, split)
    squares = np.diag(products)
    return squares[:, None] + squares - 2 * products


def krum(rows: np.ndarray, f: int, split: bool) -> np.ndarray:
    honest = len(rows) - f
    nearest = np.partition(squared_distances(rows, split), honest - 1, axis=1)[:, :honest]
    return rows[nearest.sum(axis=1).argmin()].copy()


def rfa_on_gram(rows: np.ndarray, f: int, split: bool) -> np.ndarray:
    products = gram(rows, split)
    weights = np.full(len(rows), 1 / len(rows), rows.dtype)
    for _ in range(STEPS):
        along = products @ weights
        weights = weiszfeld_weights(np.diag(products) - 2 * along + weights @ along)
    return weights @ rows


def rfa_on_rows(rows: np.ndarray, f: int) -> np.ndarray:
    squares = np.einsum("ij,ij->i", rows, rows)
    point = np.full(len(rows), 1 / len(rows), rows.dtype) @ rows
    for _ in range(STEPS):
        point = weiszfeld_weights(squares - 2 * (rows @ point) + point @ point) @ rows
    return point


def weiszfeld_weights(squared: np.ndarray) -> np.ndarray:
    weights = 1 / np.sqrt(np.maximum(squared, NU**2))
    return weights / weights.sum()


def nnm_cwtm(rows: np.ndarray, f: int, split: bool) -> np.ndarray:
    n, honest = len(rows), len(rows) - f
    nearest = np.argpartition(squared_distances(rows, split), honest - 1, axis=1)[:, :honest]
    mixing = np.zeros((n, n), rows.dtype)
    np.put_along_axis(mixing, nearest, 1 / honest, axis=1)
    return cwtm(mixing @ rows, f)


def both_ways(rule: Callable[..., np.ndarray]) -> list[Rule]:
    return [partial(rule, split=split) for split in (False, True)]


# Which form is fastest depends on the shape, so all are timed.
FORMS: dict[str, list[Rule]] = {
    "cwmed": [cwmed],
    "cwtm": [cwtm],
    "krum": both_ways(krum),
    f"rfa(steps={STEPS})": [rfa_on_rows, *both_ways(rfa_on_gram)],
    "nnm+cwtm": both_ways(nnm_cwtm),
}
