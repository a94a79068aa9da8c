"""Problems from PyTorch loss functions, and robust gradients for DistributedDataParallel."""

try:
    import torch  # noqa: F401
except ModuleNotFoundError as missing:
    missing.msg += ": byzopt.torch needs PyTorch, which the extra byzopt[torch] installs"
    raise

from ._ddp import ddp_hook
from ._problem import Problem

__all__ = ["Problem", "ddp_hook"]
