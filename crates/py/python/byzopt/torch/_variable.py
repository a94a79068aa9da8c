"""The path by which pickles of release 0.1.0 name this class."""

from .._torch_variable import TorchVariable

__all__ = ["TorchVariable"]
