"""The two arrays through which the kernels learn everything: the table and the numbers.

The tensors are never stacked. The *table*, of int64, says where they are. It begins with a line for
each *piece*, a run of columns of one entry, which is the work of one program:

    where the entry's cells begin | first value in the entry | length | first column in the point

The cells of an entry follow later: that of its base, and then one for each client. A *cell* is four
times a tensor's address plus the code of its format. The cell 0 reads as zeros.

The *numbers*, of f64, are the arguments of one pass. With SIZE the padded number of rows, they are:

    SCALARS scalars | SIZE clients, or −1 | SIZE first weights | SIZE second weights | the mixing

The mixing is nothing, SIZE factors, or a matrix of SIZE × SIZE.
"""

from enum import IntEnum

PIECE_FIELDS = 4
SCALARS = 2


class Format(IntEnum):
    F32 = 0
    BF16 = 1
    F16 = 2
    MIXED = 3
    """The cells differ, and each is read by its own code."""


class Mixing(IntEnum):
    PLAIN = 0
    FACTORS = 1
    MATRIX = 2


class Centre(IntEnum):
    """As `Centre` in the crate byzopt."""

    ORIGIN = 0
    POINT = 1
    FIRST_ROW = 2
