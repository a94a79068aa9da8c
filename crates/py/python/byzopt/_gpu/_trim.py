"""The kernels of the trimmed mean."""

import triton
import triton.language as tl

from ._tiles import LARGEST, load_rows, open_piece

# Triton takes 10 s to compile a network of twice this size, and a minute for four times.
MOST_WIRES = 32


@triton.constexpr_function
def network(wires: int) -> tuple[tuple[int, int], ...]:
    """The comparators of Batcher's merge exchange (Knuth, The Art of Computer Programming,
    algorithm 5.2.2M). Each puts the lesser value on the lower of its wires."""
    top = 1 << ((wires - 1).bit_length() - 1)
    comparators, bit = [], top
    while bit:
        limit, wanted, gap = top, 0, bit
        while gap:
            comparators += [(i, i + gap) for i in range(wires - gap) if i & bit == wanted]
            gap, limit, wanted = limit - bit, limit // 2, bit
        bit //= 2
    return tuple(comparators)


@triton.constexpr_function
def _halvings(size: int) -> int:
    return size.bit_length() - 1


@triton.jit
def _sorted_rows(rows: tl.tensor, WIRES: tl.constexpr) -> tl.tuple:
    """The first WIRES rows, each as a tensor of its own, with every column sorted."""
    values = (tl.trans(rows),)
    for _ in tl.static_range(_halvings(rows.shape[0])):
        evens, odds = (), ()
        for k in tl.static_range(len(values)):
            even, odd = tl.split(tl.reshape(values[k], (rows.shape[1], values[k].shape[1] // 2, 2)))
            evens, odds = evens + (even,), odds + (odd,)
        values = evens + odds
    values = values[:WIRES]
    PAIRS: tl.constexpr = network(WIRES)
    for k in tl.static_range(len(PAIRS)):
        a, b = values[PAIRS[k][0]], values[PAIRS[k][1]]
        before, after = values[: PAIRS[k][0]], values[PAIRS[k][1] + 1 :]
        between = values[PAIRS[k][0] + 1 : PAIRS[k][1]]
        values = before + (tl.minimum(a, b),) + between + (tl.maximum(a, b),) + after
    return values


@triton.jit
def trim(
    table: tl.tensor,
    numbers: tl.tensor,
    point: tl.tensor,
    out: tl.tensor,
    FORMAT: tl.constexpr,
    HAS_BASE: tl.constexpr,
    MIXING: tl.constexpr,
    SIZE: tl.constexpr,
    BLOCK: tl.constexpr,
    WIRES: tl.constexpr,
) -> None:
    """Each thread sorts one column in its registers. The scalars are the number of rows, at most
    WIRES, and how many to trim at each end. A line of `out` is zero if its values were finite."""
    piece, length, first = open_piece(table, numbers, MIXING, SIZE)
    n, low_rank = tl.load(numbers).to(tl.int32), tl.load(numbers + 1).to(tl.int32)
    high_rank = n - 1 - low_rank
    # The values are divided by SIZE, a power of two, so that their sum cannot overflow.
    divisor = tl.zeros((BLOCK, 1), tl.float32) + (high_rank - low_rank + 1) * (1.0 / SIZE)
    check, start = tl.zeros((BLOCK,), tl.float32), 0
    while start < length:
        columns = start + tl.arange(0, BLOCK)
        inside = columns < length
        rows = load_rows(piece, columns, inside, FORMAT, HAS_BASE, MIXING)
        check += tl.sum(rows * 0.0, axis=0)
        values = _sorted_rows(tl.where(tl.arange(0, SIZE)[:, None] < n, rows, LARGEST), WIRES)
        total = tl.zeros((BLOCK, 1), tl.float32)
        low, high = total, total
        # Factors pick the ranks, so that one kernel serves every f. They cost the least too.
        for rank in tl.static_range(WIRES):
            is_kept = (low_rank <= rank) & (high_rank >= rank)
            total += values[rank] * tl.where(is_kept, 1.0 / SIZE, 0.0)
            low += values[rank] * (low_rank == rank).to(tl.float32)
            high += values[rank] * (high_rank == rank).to(tl.float32)
        # The clamp undoes rounding past the ends, so equal values give exactly that value.
        mean = tl.minimum(tl.maximum(tl.div_rn(total, divisor), low), high)
        tl.store(point + first + columns, tl.reshape(mean, (BLOCK,)), mask=inside)
        start += BLOCK
    tl.store(out + tl.program_id(0), tl.sum(check).to(tl.float64))


@triton.jit
def _flip(bits: tl.tensor) -> tl.tensor:
    """Turns the bits of floats into integers of the same order, and back."""
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)


@triton.jit
def trim_many(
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
    """As `trim`, for more than MOST_WIRES rows. It finds the least and the greatest kept value bit
    by bit, by counting the values below a guess."""
    piece, length, first = open_piece(table, numbers, MIXING, SIZE)
    n, low_rank = tl.load(numbers).to(tl.int32), tl.load(numbers + 1).to(tl.int32)
    high_rank = n - 1 - low_rank
    check, start = tl.zeros((BLOCK,), tl.float32), 0
    while start < length:
        columns = start + tl.arange(0, BLOCK)
        inside = columns < length
        rows = load_rows(piece, columns, inside, FORMAT, HAS_BASE, MIXING)
        check += tl.sum(rows * 0.0, axis=0)
        rows = tl.where(tl.arange(0, SIZE)[:, None] < n, rows, LARGEST)
        keys = _flip(rows.to(tl.int32, bitcast=True))
        low, high = tl.full((BLOCK,), -(1 << 31), tl.int32), tl.full((BLOCK,), -(1 << 31), tl.int32)
        for bit in range(32):
            step = tl.full((BLOCK,), 1, tl.int32) << (31 - bit)
            low_guess, high_guess = low ^ step, high ^ step
            # One sum gives both counts.
            below = (keys < low_guess[None, :]).to(tl.int32)
            counts = tl.sum(below + tl.where(keys < high_guess[None, :], 256, 0), axis=0)
            low = tl.where((counts & 255) <= low_rank, low_guess, low)
            high = tl.where((counts >> 8) <= high_rank, high_guess, high)
        # The values between the two are all kept, and copies of the two fill the other places.
        is_above, is_below = keys > low[None, :], keys < high[None, :]
        between = _flip(tl.where(is_above & is_below, keys, 0)).to(tl.float32, bitcast=True)
        lows = SIZE - tl.sum(is_above.to(tl.int32), axis=0) - low_rank
        highs = high_rank + 1 - tl.sum(is_below.to(tl.int32), axis=0)
        least = _flip(low).to(tl.float32, bitcast=True).to(tl.float64)
        greatest = _flip(high).to(tl.float32, bitcast=True).to(tl.float64)
        total = tl.sum(between.to(tl.float64), axis=0) + lows * least + highs * greatest
        mean = tl.where(low == high, least, total / (high_rank - low_rank + 1))
        tl.store(point + first + columns, mean.to(tl.float32), mask=inside)
        start += BLOCK
    tl.store(out + tl.program_id(0), tl.sum(check).to(tl.float64))
