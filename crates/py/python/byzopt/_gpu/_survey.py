"""The kernel that looks for faulty clients, and for entries that need repair."""

import triton
import triton.language as tl

from ._tiles import is_finite, load_rows, open_piece

NOT_FINITE, NEGATIVE, FAR_TOO_SMALL = tl.constexpr(1), tl.constexpr(2), tl.constexpr(4)


@triton.jit
def survey(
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
    """The scalars are the number of rows and f. A line of `out` is the flags of SIZE rows, and
    those of the point. That is far too small where at most f rows are within twice it."""
    piece, length, first = open_piece(table, numbers, MIXING, SIZE)
    is_row, f = tl.arange(0, SIZE)[:, None] < tl.load(numbers), tl.load(numbers + 1)
    flags, own_flags, start = tl.zeros((SIZE, BLOCK), tl.int32), tl.zeros((BLOCK,), tl.int32), 0
    while start < length:
        columns = start + tl.arange(0, BLOCK)
        inside = columns < length
        rows = load_rows(piece, columns, inside, FORMAT, HAS_BASE, MIXING)
        own = tl.load(point + first + columns, mask=inside, other=0.0)
        flags |= tl.where(is_finite(rows), 0, NOT_FINITE) | tl.where(rows < 0, NEGATIVE, 0)
        within = tl.sum((is_row & (rows <= (own + own)[None, :])).to(tl.int32), axis=0)
        own_flags |= tl.where(own < 0, NEGATIVE, 0)
        own_flags |= tl.where(inside & (within <= f), FAR_TOO_SMALL, 0)
        start += BLOCK
    line = out + tl.program_id(0) * (SIZE + 1)
    row_flags = tl.max(flags & NOT_FINITE, axis=1) | tl.max(flags & NEGATIVE, axis=1)
    tl.store(line + tl.arange(0, SIZE), row_flags)
    tl.store(line + SIZE, tl.max(own_flags & NEGATIVE) | tl.max(own_flags & FAR_TOO_SMALL))
