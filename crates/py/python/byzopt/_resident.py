"""Which tensors can stay on their GPU while they are aggregated."""

import sys
from typing import Any

from ._entry import fits_its_storage

device_type = "cuda"
"""With "cpu" the kernels run on CPU tensors, which needs Triton's interpreter."""

Resident = tuple[Any, int, int]
"""A contiguous tensor, the index of its device, and its size in bytes."""


def resident(tensor: Any) -> Resident | None:
    """None if the kernels cannot read the tensor, or it is malformed."""
    torch = sys.modules["torch"]
    is_there = tensor.is_cuda if device_type == "cuda" else tensor.is_cpu
    if not is_there or type(tensor) not in (torch.Tensor, torch.nn.Parameter):
        return None
    if tensor.dtype not in (torch.float32, torch.bfloat16, torch.float16):
        return None
    if tensor.layout is not torch.strided or not fits_its_storage(tensor):
        return None
    if tensor.is_neg() or not tensor.is_contiguous():
        tensor = tensor.detach().resolve_neg().contiguous()
    return tensor, max(tensor.get_device(), 0), tensor.nbytes
