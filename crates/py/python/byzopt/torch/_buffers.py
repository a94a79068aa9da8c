"""The buffers of x and y, such as BatchNorm's statistics. Each client has its own."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .._entry import Array
from .._torch_variable import place

Values = Mapping[str, Tensor]
"""Buffers by paths such as "y.norm.running_mean". Neither they nor the mapping are ever changed."""


class Buffers:
    """One client's values, where they differ from those that the modules came with.

    Every call of a round starts from the same values, so that a loss is a function of x and y. The
    round's last training batch gives the values for the next.
    """

    def __init__(self, variables: Mapping[str, nn.Module]) -> None:
        self.places = {
            f"{name}.{path}": place(module, path)
            for name, module in variables.items()
            for path, _ in module.named_buffers(remove_duplicate=False)
        }
        self.start: Values = {}
        self.latest: Values = {}
        self._originals: Values = {}

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Within the block, the modules hold copies of this client's values."""
        self._originals = self._held()
        copies: dict[int, Tensor] = {}
        for path, original in self._originals.items():
            # Modules that share a buffer go on sharing it.
            if id(original) not in copies:
                own = self.start.get(path, original)
                copies[id(original)] = (own if own.shape == original.shape else original).clone()
            setattr(*self.places[path], copies[id(original)])
        try:
            yield
        finally:
            for path in self._comparable():
                setattr(*self.places[path], self._originals[path])

    def keep(self) -> None:
        """Notes what a training batch has made of the copies."""
        self.latest = self._changed()

    def begin_round_here(self) -> None:
        self.start = self.latest = self._changed()

    def end_round(self) -> None:
        self.start = self.latest

    def saved(self) -> dict[str, Array]:
        """The values for the next round, as bytes, since NumPy lacks some of PyTorch's dtypes."""
        return {
            path: value.cpu().contiguous().view(-1).view(torch.uint8).numpy()
            for path, value in self.latest.items()
        }

    def resume(self, saved: Mapping[str, Array]) -> None:
        self.start = self.latest = {
            path: torch.tensor(saved[path]).view(like.dtype).view(like.shape).to(like.device)
            for path, like in self._held().items()
            if path in saved and saved[path].size == like.numel() * like.element_size()
        }

    def _held(self) -> Values:
        held = {path: getattr(*where) for path, where in self.places.items()}
        return {path: value for path, value in held.items() if value is not None}

    def _comparable(self) -> Values:
        """A buffer that has changed its shape is a cache, which stays with the module."""
        return {
            path: value
            for path, value in self._held().items()
            if path in self._originals and value.shape == self._originals[path].shape
        }

    def _changed(self) -> Values:
        return {
            path: value.detach().clone()
            for path, value in self._comparable().items()
            if value.layout is torch.strided
            and (path in self.start or not torch.equal(value, self._originals[path]))
        }


@dataclass(frozen=True)
class Gathered:
    """The values of the clients that do not attack, `f` of which may yet have poisoned data."""

    clients: list[Values]
    f: int

    def of(self, variable: str) -> dict[str, Tensor]:
        """The buffers of "x" or "y" that any client has changed, by their paths within it."""
        columns: dict[str, list[Tensor]] = {}
        for values in self.clients:
            for path, value in values.items():
                if path.startswith(f"{variable}."):
                    columns.setdefault(path.partition(".")[2], []).append(value)
        # One that only f clients have changed is for them to decide, so it stays as it was.
        return {path: self._middle(one) for path, one in columns.items() if len(one) > self.f}

    def _middle(self, values: list[Tensor]) -> Tensor:
        """The trimmed mean of floats, and the lower median of integers."""
        if values[0].is_complex():
            return torch.view_as_complex(self._middle(list(map(torch.view_as_real, values))))
        count = len(values)
        # A NaN sorts last, and is trimmed like any large value.
        ordered = torch.stack(values).sort(dim=0).values
        if not ordered.is_floating_point():
            return ordered[(count - 1) // 2]
        trim = min(self.f, (count - 1) // 2)
        return ordered[trim : count - trim].mean(dim=0)
