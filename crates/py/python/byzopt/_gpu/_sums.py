"""The kernels that sum in f64. `Device` in the crate byzopt defines what each computes.

Each program writes the sums over its piece to its own line of `out`, and the lines are added
afterwards. No sum is atomic, so the bits are the same from call to call.
"""

import triton
import triton.language as tl

from ._tiles import LARGEST, load_centre, load_rows, load_weights, open_piece


@triton.jit
def products(
    table: tl.tensor,
    numbers: tl.tensor,
    point: tl.tensor,
    out: tl.tensor,
    FORMAT: tl.constexpr,
    HAS_BASE: tl.constexpr,
    MIXING: tl.constexpr,
    SIZE: tl.constexpr,
    BLOCK: tl.constexpr,
    CENTRE: tl.constexpr,
) -> None:
    """A line of `out` is the SIZE × SIZE products."""
    piece, length, first = open_piece(table, numbers, MIXING, SIZE)
    sums, start = tl.zeros((SIZE, SIZE), tl.float64), 0
    while start < length:
        columns = start + tl.arange(0, BLOCK)
        inside = columns < length
        rows = load_rows(piece, columns, inside, FORMAT, HAS_BASE, MIXING)
        own = tl.load(point + first + columns, mask=inside, other=0.0)
        gaps = rows.to(tl.float64) - load_centre(rows, own, CENTRE)[None, :]
        sums = tl.dot(gaps, tl.trans(gaps), sums, out_dtype=tl.float64)
        start += BLOCK
    index = tl.arange(0, SIZE)
    tl.store(out + (tl.program_id(0) * SIZE + index[:, None]) * SIZE + index[None, :], sums)


@triton.jit
def distances(
    table: tl.tensor,
    numbers: tl.tensor,
    point: tl.tensor,
    out: tl.tensor,
    FORMAT: tl.constexpr,
    HAS_BASE: tl.constexpr,
    MIXING: tl.constexpr,
    SIZE: tl.constexpr,
    BLOCK: tl.constexpr,
    CENTRE: tl.constexpr,
    IS_SHIFTED: tl.constexpr,
) -> None:
    """A line of `out` is SIZE squared distances, and that of the point."""
    piece, length, first = open_piece(table, numbers, MIXING, SIZE)
    weights, start = load_weights(numbers, 0, SIZE), 0
    sums, own_sums = tl.zeros((SIZE, BLOCK), tl.float64), tl.zeros((BLOCK,), tl.float64)
    while start < length:
        columns = start + tl.arange(0, BLOCK)
        inside = columns < length
        rows = load_rows(piece, columns, inside, FORMAT, HAS_BASE, MIXING)
        own = tl.load(point + first + columns, mask=inside, other=0.0)
        centre = load_centre(rows, own, CENTRE)
        gaps, own_gaps = rows.to(tl.float64) - centre[None, :], own.to(tl.float64) - centre
        if IS_SHIFTED:
            shift = tl.sum(weights * gaps, axis=0)
            gaps, own_gaps = gaps - shift[None, :], own_gaps - shift
        sums += gaps * gaps
        own_sums += own_gaps * own_gaps
        start += BLOCK
    line = out + tl.program_id(0) * (SIZE + 1)
    tl.store(line + tl.arange(0, SIZE), tl.sum(sums, axis=1))
    tl.store(line + SIZE, tl.sum(own_sums))


@triton.jit
def direction(
    table: tl.tensor,
    numbers: tl.tensor,
    point: tl.tensor,
    out: tl.tensor,
    FORMAT: tl.constexpr,
    HAS_BASE: tl.constexpr,
    MIXING: tl.constexpr,
    SIZE: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """A line of `out` is SIZE products with the first sum, and the squares of both sums."""
    piece, length, first = open_piece(table, numbers, MIXING, SIZE)
    weights, second_weights = load_weights(numbers, 0, SIZE), load_weights(numbers, 1, SIZE)
    sums, start = tl.zeros((SIZE, BLOCK), tl.float64), 0
    squares, second_squares = tl.zeros((BLOCK,), tl.float64), tl.zeros((BLOCK,), tl.float64)
    while start < length:
        columns = start + tl.arange(0, BLOCK)
        inside = columns < length
        rows = load_rows(piece, columns, inside, FORMAT, HAS_BASE, MIXING)
        own = tl.load(point + first + columns, mask=inside, other=0.0)
        gaps = rows.to(tl.float64) - own.to(tl.float64)[None, :]
        total, second = tl.sum(weights * gaps, axis=0), tl.sum(second_weights * gaps, axis=0)
        sums += gaps * total[None, :]
        squares += total * total
        second_squares += second * second
        start += BLOCK
    line = out + tl.program_id(0) * (SIZE + 2)
    tl.store(line + tl.arange(0, SIZE), tl.sum(sums, axis=1))
    tl.store(line + SIZE, tl.sum(squares))
    tl.store(line + SIZE + 1, tl.sum(second_squares))


@triton.jit
def combine(
    table: tl.tensor,
    numbers: tl.tensor,
    point: tl.tensor,
    out: tl.tensor,
    FORMAT: tl.constexpr,
    HAS_BASE: tl.constexpr,
    MIXING: tl.constexpr,
    SIZE: tl.constexpr,
    BLOCK: tl.constexpr,
    CENTRE: tl.constexpr,
) -> None:
    """The first scalar is the point's own weight. A line of `out` is zero if its sums were finite."""
    piece, length, first = open_piece(table, numbers, MIXING, SIZE)
    weights = load_weights(numbers, 0, SIZE)
    own_weights = tl.zeros((BLOCK,), tl.float64) + tl.load(numbers)
    check, start = tl.zeros((BLOCK,), tl.float64), 0
    while start < length:
        columns = start + tl.arange(0, BLOCK)
        inside = columns < length
        rows = load_rows(piece, columns, inside, FORMAT, HAS_BASE, MIXING)
        own = tl.load(point + first + columns, mask=inside & (own_weights != 0), other=0.0)
        gaps = rows.to(tl.float64) - load_centre(rows, own, CENTRE)[None, :]
        total = own_weights * own.to(tl.float64) + tl.sum(weights * gaps, axis=0)
        check += total * 0.0
        nearest = tl.minimum(tl.maximum(total.to(tl.float32), -LARGEST), LARGEST)
        # Several threads may hold one column, and each must have read it before one writes it.
        tl.debug_barrier()
        tl.store(point + first + columns, nearest, mask=inside)
        start += BLOCK
    tl.store(out + tl.program_id(0), tl.sum(check))
