"""What one call holds on its device."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .._entry import Array
from ._rows import Entry, Rows, cell, on_stream

Values = Tensor | Array | None
"""One client's values of an entry: a contiguous tensor, f32 on the host, or zeros."""


class DeviceCall:
    """The result in f32, and copies of the values that were not on the device."""

    def __init__(self, device_type: str, index: int, others: list[int], width: int) -> None:
        is_gpu = device_type == "cuda"
        self.device = torch.device(device_type, index) if is_gpu else torch.device("cpu")
        self.stream = torch.cuda.current_stream(self.device) if is_gpu else None
        for other in others:
            torch.cuda.current_stream(other).synchronize()
        self.result = torch.empty(width, dtype=torch.float32, device=self.device)
        self.copies: list[Tensor] = []

    def rows(self, entries: Sequence[tuple[int, int, Sequence[Values]]]) -> Rows:
        """Each entry has its first column, its width, and the values of its base and clients."""
        with on_stream(self.stream):
            cells = [[self._cell(one, width) for one in values] for _, width, values in entries]
        placed = [Entry(*entry[:2], own) for entry, own in zip(entries, cells, strict=True)]
        return Rows(placed, self.result, self.stream)

    def flat_rows(self, rows: Tensor) -> Rows:
        """Those of one contiguous tensor, with the clients along its first axis."""
        width, first = len(self.result), cell(rows)
        cells = [0, *(first + 4 * row * width * rows.itemsize for row in range(len(rows)))]
        return Rows([Entry(0, width, cells)], self.result, self.stream)

    def _cell(self, values: Values, width: int) -> int:
        if values is None:
            return 0
        tensor = values if isinstance(values, Tensor) else torch.from_numpy(values)
        # A kernel trusts its addresses, and a wrong one would spoil the device for the process.
        if tensor.numel() != width or not tensor.is_contiguous():
            raise ValueError("a tensor has changed during the call")
        if tensor is not values or tensor.device != self.device:
            tensor = tensor.detach().to(self.device)
            self.copies.append(tensor)
        return cell(tensor)
