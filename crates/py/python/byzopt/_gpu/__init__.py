"""Aggregating CUDA tensors where they are.

The rules run in the native module, and ask `_rows.Rows` for each pass. This file decides whether a
call may try that. It imports neither PyTorch nor Triton.
"""

import sys
import threading
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from .. import _native, _resident
from .._entry import rounded
from .._faults import AggregationWarning, quote

if TYPE_CHECKING:
    from ._call import DeviceCall

Result = TypeVar("Result")

MOST_CLIENTS = 128

_is_usable: dict[int, bool] = {}
"""For each device that has been tried, by its index."""
_checking = threading.RLock()


def attempt(job: Callable[[], Result | None]) -> Result | None:
    """What `job` gives on a device. None if the call has to run on the host."""
    torch = sys.modules.get("torch")
    if torch is None or not (_resident.device_type == "cpu" or torch.cuda.is_initialized()):
        return None
    if _is_usable and not any(_is_usable.values()):
        return None
    try:
        return job()
    except torch.cuda.OutOfMemoryError:
        return None
    except _native.DeviceFailed as failure:
        index, cause = failure.args
        if not isinstance(cause, torch.cuda.OutOfMemoryError):
            _give_up(index, cause)
        return None


def or_on_host(job: Callable[[bool], Result | None]) -> Result:
    """What `job` gives with tensors left on their device, or else with copies on the host."""
    result = attempt(lambda: job(True)) or job(False)
    assert result is not None
    return result


def begin(index: int, others: list[int], n: int, width: int) -> "DeviceCall | None":
    """A call on this device, with a result of `width` values. Some tensors are on the `others`."""
    if n > MOST_CLIENTS or not _passes_its_check(index):
        return None
    from ._call import DeviceCall

    return DeviceCall(_resident.device_type, index, others, width)


def aggregate_stacked(
    updates: Any, rule: str, call: tuple[int, int, int], memory: _native.Memory | None
) -> "tuple[Any, _native.Report] | None":
    """The quick way for one tensor with the clients along its first axis: there is nothing to vote
    on. None if it is not on a device, or the call is not covered there."""
    if updates.is_nested or not updates.ndim or not updates.numel():
        return None
    if (found := _resident.resident(updates)) is None:
        return None
    rows, index, _ = found
    try:
        if (begun := begin(index, [], len(rows), rows.numel() // len(rows))) is None:
            return None
        passes = begun.flat_rows(rows)
    except RuntimeError as error:
        raise _native.DeviceFailed(index, error) from None
    report = _native.aggregate_on_device(passes, index, rule, call, memory)
    return report and (rounded(begun.result, rows.dtype).view(rows.shape[1:]), report)


def _passes_its_check(index: int) -> bool:
    with _checking:
        if index not in _is_usable:
            try:
                from ._check import check, is_supported

                # The check is a call like any other, and so comes by here.
                _is_usable[index] = is_supported(_resident.device_type, index)
                if _is_usable[index]:
                    check(_resident.device_type, index)
            except Exception as error:  # noqa: BLE001
                _give_up(index, error.args[1] if type(error) is _native.DeviceFailed else error)
            except BaseException:
                _is_usable.pop(index, None)
                raise
        return _is_usable[index]


def _give_up(index: int, cause: BaseException) -> None:
    _is_usable[index] = False
    warnings.warn(
        f"byzopt's kernels failed on {_resident.device_type}:{index}, so updates there are copied "
        f"to the host from now on: {quote(cause, 400)}",
        AggregationWarning,
        stacklevel=1,
    )
