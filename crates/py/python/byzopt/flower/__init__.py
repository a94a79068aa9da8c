"""Robust aggregation and bilevel solvers across machines, with Flower."""

try:
    import flwr  # noqa: F401
except ModuleNotFoundError as missing:
    missing.msg += ": byzopt.flower needs Flower, which the extra byzopt[flower] installs"
    raise

from ._bilevel import BilevelStrategy, pack, unpack
from ._client import bilevel_reply
from ._ranking import Standing
from ._replies import Round
from ._robust import RobustStrategy
from ._wrapper import Robust

__all__ = [
    "BilevelStrategy",
    "Robust",
    "RobustStrategy",
    "Round",
    "Standing",
    "bilevel_reply",
    "pack",
    "unpack",
]
