"""From the solver's replayable keys to the user's batches."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from .._native import Batch


class Batches:
    """The training or the validation batches of one client.

    A list is sampled by the key. Any other iterable is read in turn, over and over.
    """

    def __init__(self, name: str, source: Iterable[Any]) -> None:
        if not (isinstance(source, Iterable) or hasattr(source, "__getitem__")):
            kind = type(source).__name__
            raise TypeError(f"the {name} must be a list or a data loader, not {kind}")
        self.name, self.source = name, source
        self.stream: Iterator[Any] | None = None
        self.drawn: dict[tuple[int, int], list[Any]] = {}
        """Those of this round, since a solver may come back to one and a loader cannot."""

    def draw(self, batch: Batch) -> list[Any]:
        key = batch.key, batch.size
        if key not in self.drawn:
            self.drawn[key] = self._draw(batch)
        return self.drawn[key]

    def _draw(self, batch: Batch) -> list[Any]:
        source = self.source
        if isinstance(source, (Sequence, Tensor, np.ndarray)):
            if len(source) == 0:
                raise ValueError(f"the {self.name} are empty")
            return [source[index] for index in batch.indices(len(source))]
        if self.stream is None:
            self.stream = iter(source)
            # A Flower node starts anew each round, and would otherwise only ever see one batch.
            for _ in range(batch.key % max(_length(source), 1)):
                self._next()
        return [self._next() for _ in range(batch.size)]

    def _next(self) -> Any:
        for item in self.stream or ():
            return item
        self.stream = iter(self.source)
        for item in self.stream:
            return item
        raise ValueError(f"the {self.name} are empty or used up; give a list or a data loader")


def _length(source: Any) -> int:
    try:
        return len(source)
    except TypeError:
        return 0
