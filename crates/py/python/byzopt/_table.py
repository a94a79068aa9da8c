"""All clients' updates as rows for the kernel."""

import sys
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from ._entry import Array, is_tensor
from ._faults import MalformedError, quote
from ._layout import Layout, Parsed, most_common, parse


class Table:
    """The rows, in the layout of `like` or else of most clients.

    A client that does not fit gets a row of NaN and a reason in `malformed`. An update that is a
    `MalformedError` stands for one that could not even be decoded.
    """

    def __init__(self, updates: Any, like: Any = None) -> None:
        clients = _split(updates)
        if not clients:
            raise ValueError("there are no updates")
        self.malformed: dict[int, str] = {}
        parsed: dict[int, Parsed] = {}
        for index, update in enumerate(clients):
            try:
                if isinstance(update, MalformedError):
                    raise update
                parsed[index] = parse(update)
            except Exception as cause:  # noqa: BLE001
                self._reject(index, cause)
        if like is None and not parsed:
            raise TypeError(
                "an update must be an array, a tensor, or a list or dict of those, such as a "
                f"state_dict, but client 0 {self.malformed[0]}"
            )
        self.layout = Layout(most_common(parsed.values()) if like is None else _parse_model(like))
        if not self.layout.entries:
            raise ValueError("the updates are empty: they hold no array")

        floats: dict[int, list[Array]] = {}
        self._counters: dict[int, list[Array]] = {}
        for index, update in parsed.items():
            try:
                floats[index], self._counters[index] = self.layout.read(update)
            except Exception as cause:  # noqa: BLE001
                self._reject(index, cause)
        faulty = self.layout.faulty_row() if self.malformed else []
        self.rows = tuple(floats.get(index, faulty) for index in range(len(clients)))

    def update(self, row: Array, dropped: Collection[int] = ()) -> Any:
        """The update with the floats of `row`, and the lower median of each other entry."""
        kept = [entries for index, entries in self._counters.items() if index not in dropped]
        middle = (len(kept) - 1) // 2
        columns = (np.stack(entry) for entry in zip(*kept, strict=True))
        return self.layout.write(row, (np.sort(c, axis=0)[middle, ...].copy() for c in columns))

    def _reject(self, index: int, cause: Exception) -> None:
        # Running out of memory is the server's failure, and must not count against a client.
        if isinstance(cause, MemoryError):
            raise cause
        known = isinstance(cause, MalformedError)
        self.malformed[index] = str(cause) if known else f"cannot be read: {quote(cause)}"


def _parse_model(like: Any) -> Parsed:
    try:
        return parse(like)
    except MalformedError as cause:
        raise TypeError(f"the server's model {cause}") from None


def _split(updates: Any) -> list[Any]:
    if not is_tensor(updates):
        if isinstance(updates, (Mapping, str, bytes)) or not isinstance(updates, Iterable):
            raise TypeError(
                "updates must be a list with one update for each client, or an array with the "
                f"clients along its first axis, not {type(updates).__name__}"
            )
        if not hasattr(updates, "__array__"):
            return list(updates)
        updates = np.asanyarray(updates)
    if updates.ndim == 0:
        raise ValueError("updates must have the clients along its first axis, but it has no axis")
    if is_tensor(updates):
        updates = updates.detach()
        if updates.layout is not sys.modules["torch"].strided:
            return list(updates.to_dense())
        scattered = len(updates) and not updates[0].is_contiguous()
        return list(updates.contiguous() if scattered else updates)
    if updates.dtype == object:
        return list(updates)
    if isinstance(updates, np.matrix):
        updates = np.asarray(updates)
    # One transposing copy is quicker than gathering each row on its own.
    if len(updates) and not updates[0, ...].flags.c_contiguous:
        updates = updates.copy(order="C")
    return [updates[index, ...] for index in range(len(updates))]


def plain_tensors(updates: Any) -> Array | list[Array] | None:
    """NumPy's view of a CPU tensor of f32 or f64, or of a list of such tensors."""
    torch = sys.modules.get("torch")
    if torch is None:
        return None
    floats = (torch.float32, torch.float64)
    tensors = updates if type(updates) is list else [updates]
    arrays = []
    for tensor in tensors:
        if type(tensor) is not torch.Tensor or not tensor.is_cpu or tensor.dtype not in floats:
            return None
        try:
            arrays.append((tensor.detach() if tensor.requires_grad else tensor).numpy())
        except (TypeError, RuntimeError):
            return None
    return arrays if tensors is updates else arrays[0]
