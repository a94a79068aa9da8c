"""The check of a device against the host, which runs before its first use."""

import numpy as np
import torch

from .. import _native
from .._build import build
from .._nodes import of_clients
from .._options import Settings

# Between them they run every kernel but that for many rows, and both kinds of mixing.
RULES = ("nnm+cwtm", "arc+gm")
CALL = (3, 0, 0)


def check(device_type: str, index: int) -> None:
    """Raises an error unless the kernels give the host's results, on rows that are hard for them."""
    if device_type == "cuda" and (
        torch.version.hip or torch.cuda.get_device_capability(index)[0] < 8
    ):
        raise RuntimeError("they need an NVIDIA GPU of compute capability 8.0 or more")
    # Without Triton this fails here, and not in the middle of a call.
    from . import _call  # noqa: F401

    # The honest rows differ only in digits that TF32 lacks.
    rows = torch.from_numpy(1 + 1e-4 * np.random.default_rng(0).standard_normal((9, 131)))
    rows[0], rows[1, 70], rows[2] = 3e38, float("nan"), 1e-42
    updates = [rows[0].bfloat16(), rows[1].half(), *rows[2:].float()]
    device = torch.device(device_type, index)
    for rule in RULES:
        (expected, wanted), (found, report) = (
            _aggregate(updates, rule, on_device=False),
            _aggregate([update.to(device) for update in updates], rule, on_device=True),
        )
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
