"""The check of a device against the host, which runs before its first use."""

import numpy as np
import torch

from .. import _native
from .._build import build
from .._nodes import of_clients
from .._options import Settings

# Each rule with its number of clients. Between them they run every kernel, and both kinds of mixing.
CHECKS = [("nnm+cwtm", 9), ("arc+rfa(nu=1)", 9), ("cwtm", 40)]
CALL = (3, 0, 0)


def is_supported(device_type: str, index: int) -> bool:
    """Whether Triton and the device are recent enough to multiply matrices of f64."""
    try:
        import triton
    except ImportError:
        return False
    if tuple(map(int, triton.__version__.split(".")[:2])) < (3, 6):
        return False
    if device_type == "cpu":
        return True
    return not torch.version.hip and torch.cuda.get_device_capability(index) >= (8, 0)


def check(device_type: str, index: int) -> None:
    """Raises an error unless the kernels give the host's results, on rows that are hard for them."""
    for rule, n in CHECKS:
        # The honest rows differ only in digits that TF32 lacks.
        rows = torch.from_numpy(1 + 1e-4 * np.random.default_rng(0).standard_normal((n, 131)))
        rows[0], rows[1, 70], rows[2] = 3e38, float("nan"), 1e-42
        updates = [rows[0].bfloat16(), rows[1].half(), *rows[2:].float()]
        moved = [update.to(torch.device(device_type, index)) for update in updates]
        expected, wanted = _aggregate(updates, rule, on_device=False)
        found, report = _aggregate(moved, rule, on_device=True)
        if report != wanted or not torch.allclose(found, expected, rtol=0, atol=2e-6):
            raise RuntimeError(f"`{rule}` gave another result than on the host")


def _aggregate(
    updates: list[torch.Tensor], rule: str, on_device: bool
) -> tuple[torch.Tensor, "_native.Report"]:
    given, settings = (of_clients(updates), None), Settings((rule, []))
    result = _native.aggregate_models(given, settings, CALL, None, on_device)
    if result is None:
        raise RuntimeError(f"`{rule}` did not run on the device")
    return build(result[0], CALL[0]).cpu(), result[1]
