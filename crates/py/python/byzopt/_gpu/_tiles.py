"""What all kernels share: loading a tile of SIZE rows and BLOCK columns, as a view has them."""

import triton
import triton.language as tl

from . import _layout
from ._layout import Centre, Format, Mixing

# A kernel sees only those globals that are `constexpr`.
PIECE_FIELDS, SCALARS = tl.constexpr(_layout.PIECE_FIELDS), tl.constexpr(_layout.SCALARS)
F32, BF16, F16, MIXED = (tl.constexpr(one.value) for one in Format)
PLAIN, FACTORS, MATRIX = (tl.constexpr(one.value) for one in Mixing)
ORIGIN, POINT, FIRST_ROW = (tl.constexpr(one.value) for one in Centre)
LARGEST = tl.constexpr(3.4028234663852886e38)


@triton.jit
def open_piece(
    table: tl.tensor, numbers: tl.tensor, MIXING: tl.constexpr, SIZE: tl.constexpr
) -> tl.tuple:
    """What `load_rows` needs of this program's piece, its length, and its first column."""
    line = table + PIECE_FIELDS * tl.program_id(0)
    entry, index = table + tl.load(line), tl.arange(0, SIZE)
    clients = tl.load(numbers + SCALARS + index).to(tl.int32)
    cells = tl.load(entry + 1 + clients, mask=clients >= 0, other=0)
    given = numbers + SCALARS + 3 * SIZE
    if MIXING == MATRIX:
        mixing = tl.load(given + index[:, None] * SIZE + index[None, :])
    elif MIXING == FACTORS:
        mixing = tl.load(given + index)[:, None]
    else:
        mixing = 0
    piece = cells[:, None], tl.load(entry), tl.load(line + 1), mixing
    return piece, tl.load(line + 2).to(tl.int32), tl.load(line + 3)


@triton.jit
def load_weights(numbers: tl.tensor, WHICH: tl.constexpr, SIZE: tl.constexpr) -> tl.tensor:
    """The first weights for 0, and the second for 1, as a column."""
    return tl.load(numbers + SCALARS + (1 + WHICH) * SIZE + tl.arange(0, SIZE))[:, None]


@triton.jit
def load_rows(
    piece: tl.tuple,
    columns: tl.tensor,
    inside: tl.tensor,
    FORMAT: tl.constexpr,
    HAS_BASE: tl.constexpr,
    MIXING: tl.constexpr,
) -> tl.tensor:
    """These columns of the piece, in f32. Those that are not `inside` it are zero."""
    cells, base_cell, first, mixing = piece
    rows = _load(cells, first, columns[None, :], inside[None, :], FORMAT)
    if HAS_BASE:
        base = _load(tl.broadcast_to(base_cell, columns.shape), first, columns, inside, FORMAT)
        rows -= tl.where(is_finite(base), base, 0.0)[None, :]
    if FORMAT != F32:
        # This sum of one term changes nothing. But Triton 3.6 fails to compile a product of f64
        # whose operand it can trace back to a load of 16 bits.
        rows = tl.sum(rows[:, :, None], axis=2)
    if MIXING == MATRIX:
        # Only a product of f32 could be rounded to TF32.
        rows = tl.dot(mixing, rows.to(tl.float64), out_dtype=tl.float64).to(tl.float32)
    elif MIXING == FACTORS:
        rows = (mixing * rows.to(tl.float64)).to(tl.float32)
    return rows


@triton.jit
def _load(
    cells: tl.tensor, first: tl.tensor, columns: tl.tensor, inside: tl.tensor, FORMAT: tl.constexpr
) -> tl.tensor:
    address, mask = cells >> 2, inside & (cells != 0)
    if FORMAT == MIXED:
        code = cells & 3
        singles = _load_as(address, first, columns, mask & (code == F32), F32)
        brains = _load_as(address, first, columns, mask & (code == BF16), BF16)
        halves = _load_as(address, first, columns, mask & (code == F16), F16)
        values = tl.where(code == F32, singles, tl.where(code == BF16, brains, halves))
    else:
        values = _load_as(address, first, columns, mask, FORMAT)
    return values


@triton.jit
def _load_as(
    address: tl.tensor, first: tl.tensor, columns: tl.tensor, mask: tl.tensor, FORMAT: tl.constexpr
) -> tl.tensor:
    if FORMAT == F32:
        start = address.to(tl.pointer_type(tl.float32)) + first
        values = tl.load(start + columns, mask=mask, other=0.0)
    elif FORMAT == F16:
        start = address.to(tl.pointer_type(tl.float16)) + first
        values = tl.load(start + columns, mask=mask, other=0.0).to(tl.float32)
    else:
        # A bf16 is the upper half of an f32.
        start = address.to(tl.pointer_type(tl.int16)) + first
        bits = tl.load(start + columns, mask=mask, other=0).to(tl.int32)
        values = (bits << 16).to(tl.float32, bitcast=True)
    return values


@triton.jit
def load_centre(rows: tl.tensor, point: tl.tensor, CENTRE: tl.constexpr) -> tl.tensor:
    """What to subtract from each of the `rows`, in f64."""
    if CENTRE == POINT:
        centre = point
    elif CENTRE == FIRST_ROW:
        centre = tl.sum(tl.where(tl.arange(0, rows.shape[0])[:, None] == 0, rows, 0.0), axis=0)
    else:
        centre = tl.zeros(point.shape, tl.float32)
    return centre.to(tl.float64)


@triton.jit
def is_finite(values: tl.tensor) -> tl.tensor:
    return tl.abs(values) <= LARGEST
