"""Robust aggregation and bilevel solvers across machines, on Flower's Message API."""

try:
    import flwr  # noqa: F401
except ModuleNotFoundError as missing:
    missing.msg += ": byzopt.flower needs Flower, which the extra byzopt[flower] installs"
    raise

from ._bilevel import BilevelStrategy, pack, unpack
from ._client import bilevel_reply
from ._replies import Round
from ._robust import RobustStrategy

__all__ = ["BilevelStrategy", "RobustStrategy", "Round", "bilevel_reply", "pack", "unpack"]
