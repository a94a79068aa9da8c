"""Tensors on a device as the rows of `Device` in the crate byzopt: one launch for each pass."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .._entry import Array
from . import _sums, _survey, _trim
from ._layout import PIECE_FIELDS, SCALARS, Centre, Format, Mixing

FORMATS = {torch.float32: Format.F32, torch.bfloat16: Format.BF16, torch.float16: Format.F16}

# Pieces follow from the sizes alone, and not from the device, so that the bits do too. There are
# enough to fill the largest GPUs several times over.
PIECES = 2048
LEAST_PIECE = 1024
# The most products that all pieces together may write.
MOST_PRODUCTS = 1 << 22

View = tuple[list[int], Array | None]
"""Some clients, and nothing, a factor for each, or a matrix with a column for each."""


class Entry(NamedTuple):
    first: int
    """Its first column in the point."""
    width: int
    cells: Sequence[int]
    """That of its base, and then one for each client."""


def cell(tensor: Tensor) -> int:
    """The tensor must be contiguous, and must outlive the rows that have this cell."""
    return 4 * tensor.data_ptr() + FORMATS[tensor.dtype]


def padded_size(rows: int) -> int:
    """Triton's tiles have a power of two of rows, and its products at least 16."""
    return max(16, 1 << (rows - 1).bit_length())


def wires(rows: int) -> int:
    """The size of the sorting network. Each size is compiled, so there are few."""
    return -(-rows // 4) * 4


def tiling(kernel: Any, size: int, mixing: Mixing) -> dict[str, int]:
    """A thread holds one column of a tile if it ranks the values, and else about 32 values."""
    if kernel is _trim.trim or (kernel is _trim.trim_many and mixing is not Mixing.MATRIX):
        return {"BLOCK": 128, "num_warps": 4}
    warps = 8 if size > 32 and (mixing is Mixing.MATRIX or kernel is _sums.products) else 4
    return {"BLOCK": min(128, 4096 // size), "num_warps": warps}


class Rows:
    """Entries that follow one another in `point`. The methods are those of `Device`."""

    def __init__(self, entries: Sequence[Entry], point: Tensor, stream: Any) -> None:
        self.point, self.stream = point, stream
        cells = np.array([entry.cells for entry in entries], np.int64)
        self.columns = slice(entries[0].first, entries[-1].first + entries[-1].width)
        self.shape = cells.shape[1] - 1, self.columns.stop - self.columns.start
        codes = set((cells[cells != 0] & 3).tolist())
        self.format = codes.pop() if len(codes) == 1 else Format.MIXED.value
        self.has_base = bool(cells[:, 0].any())

        most = min(PIECES, MOST_PRODUCTS // padded_size(self.shape[0]) ** 2)
        span = -(-self.shape[1] // (most * LEAST_PIECE)) * LEAST_PIECE or 1
        firsts, widths = np.array([entry[:2] for entry in entries], np.int64).T
        counts = -(-widths // span)
        self.entries = len(entries)
        self.owners = owners = np.repeat(np.arange(len(entries)), counts)
        offsets = span * (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners])
        lengths = np.minimum(span, widths[owners] - offsets)
        places = PIECE_FIELDS * len(owners) + cells.shape[1] * owners
        pieces = np.stack([places, offsets, lengths, firsts[owners] + offsets], axis=1)
        self.longest_sum = span + len(owners)
        with on_stream(self.stream):
            self.table = self._upload(np.concatenate([pieces.ravel(), cells.ravel()]))

    def products(self, view: View, centre: int) -> Array:
        n, size = _sizes(view)
        sums = self._sum(_sums.products, view, size * size, CENTRE=centre)
        return sums.reshape(size, size)[:n, :n].ravel()

    def distances(self, view: View, centre: int, shift: list[float]) -> Array:
        n, size = _sizes(view)
        sums = self._sum(
            _sums.distances, view, size + 1, [shift], CENTRE=centre, IS_SHIFTED=bool(shift)
        )
        return np.concatenate([sums[:n], sums[size:]])

    def direction(self, view: View, first: list[float], second: list[float]) -> Array:
        n, size = _sizes(view)
        sums = self._sum(_sums.direction, view, size + 2, [first, second])
        return np.concatenate([sums[:n], sums[size:]])

    def combine(self, view: View, centre: int, weights: list[float], own: float) -> bool:
        return not self._sum(_sums.combine, view, 1, [weights], [own], CENTRE=centre)[0]

    def trim(self, view: View, trimmed: int) -> bool:
        n, size = _sizes(view)
        if size > _trim.MOST_WIRES:
            return not self._sum(_trim.trim_many, view, 1, [], [n, trimmed])[0]
        return not self._sum(_trim.trim, view, 1, [], [n, trimmed], WIRES=wires(n))[0]

    def survey(self, clients: list[int], f: int) -> Array:
        """For each entry, the flags of these clients and then those of the point."""
        view = clients, None
        n, size = _sizes(view)
        with on_stream(self.stream):
            lines = self._launch(_survey.survey, view, size + 1, torch.int32, [], [n, f], {})
            found = lines.cpu().numpy()[:, [*range(n), size]]
        flags = np.zeros((self.entries, n + 1), np.uint8)
        np.bitwise_or.at(flags, self.owners, found.astype(np.uint8))
        return flags.ravel()

    def add_base(self) -> None:
        """Adds the base to the point. A row that does not exist reads as zero less the base."""
        self.combine(([-1], None), Centre.ORIGIN.value, [-1.0], 1.0)

    def set_point(self, values: Array) -> None:
        with on_stream(self.stream):
            own = self.point[self.columns]
            if values.size:
                own.copy_(torch.from_numpy(values))
            else:
                own.zero_()

    def get_point(self) -> Array:
        with on_stream(self.stream):
            return self.point[self.columns].cpu().numpy()

    def _sum(
        self,
        kernel: Any,
        view: View,
        length: int,
        weights: Sequence[list[float]] = (),
        scalars: Sequence[float] = (),
        **constants: int,
    ) -> Array:
        """The sum of the lines that the programs write."""
        with on_stream(self.stream):
            lines = self._launch(kernel, view, length, torch.float64, weights, scalars, constants)
            return lines.sum(dim=0).cpu().numpy()

    def _launch(
        self,
        kernel: Any,
        view: View,
        length: int,
        dtype: torch.dtype,
        weights: Sequence[list[float]],
        scalars: Sequence[float],
        constants: dict[str, int],
    ) -> Tensor:
        (_, size), mixing = _sizes(view), Mixing(0 if view[1] is None else view[1].ndim)
        lines = torch.empty((len(self.owners), length), dtype=dtype, device=self.point.device)
        numbers = self._upload(_numbers(view, weights, scalars))
        if len(lines):
            kernel[(len(lines),)](
                *(self.table, numbers, self.point, lines),
                *(self.format, self.has_base, mixing.value, size),
                **tiling(kernel, size, mixing),
                **constants,
                enable_fp_fusion=True,
            )
        return lines

    def _upload(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(self.point.device)


def on_stream(stream: Any) -> ExitStack:
    """The current device and stream belong to a thread, and a pass may run on another."""
    stack = ExitStack()
    if stream is None:
        # Triton's interpreter computes with NumPy, which would warn of the NaN that is looked for.
        stack.enter_context(np.errstate(all="ignore"))
    else:
        stack.enter_context(torch.cuda.device(stream.device))
        stack.enter_context(torch.cuda.stream(stream))
    return stack


def _sizes(view: View) -> tuple[int, int]:
    """The number of rows after mixing, and the padded number before it."""
    clients, mixing = view
    return len(clients if mixing is None else mixing), padded_size(len(clients))


def _numbers(view: View, weights: Sequence[list[float]], scalars: Sequence[float]) -> Array:
    (clients, mixing), (_, size) = view, _sizes(view)
    numbers = np.zeros(SCALARS + 3 * size + (0 if mixing is None else size**mixing.ndim))
    numbers[: len(scalars)] = scalars
    lines = numbers[SCALARS:].reshape(-1, size)
    lines[0] = -1
    given: list[Sequence[float]] = [clients, *weights]
    for line, values in zip(lines, given, strict=False):
        line[: len(values)] = values
    if mixing is not None:
        matrix = np.atleast_2d(mixing)
        lines[3 : 3 + len(matrix), : len(clients)] = matrix
    return numbers
