"""The settings that all strategies share. Each may change between rounds."""

from collections.abc import Callable
from functools import lru_cache
from numbers import Integral

from flwr.app import MetricRecord, RecordDict

from .. import _native
from ._metrics import median_metrics

MetricsFunction = Callable[[list[RecordDict], str], MetricRecord]

_MAX_NODES = 1 << 14


class Options:
    """What follows from a setting is worked out when it is read, so that it cannot go stale."""

    def __init__(
        self,
        rule: str,
        f: int,
        *,
        fraction_train: float = 1.0,
        fraction_evaluate: float = 1.0,
        min_train_nodes: int = 2,
        min_evaluate_nodes: int = 2,
        min_available_nodes: int = 2,
        weighted_by_key: str = "num-examples",
        arrayrecord_key: str = "arrays",
        configrecord_key: str = "config",
        train_metrics_aggr_fn: MetricsFunction | None = None,
        evaluate_metrics_aggr_fn: MetricsFunction | None = None,
        connect_timeout: float = 60.0,
        trusted_node: int | None = None,
    ) -> None:
        if not isinstance(rule, str):
            raise TypeError(f"a strategy takes its rule by name, not as {type(rule).__name__}")
        self.rule, self.f = _native.rule_name(rule), f
        self.fraction_train, self.fraction_evaluate = fraction_train, fraction_evaluate
        self.min_train_nodes, self.min_evaluate_nodes = min_train_nodes, min_evaluate_nodes
        self.min_available_nodes = min_available_nodes
        self.weighted_by_key = weighted_by_key
        self.arrayrecord_key, self.configrecord_key = arrayrecord_key, configrecord_key
        self.train_metrics_aggr_fn = train_metrics_aggr_fn or median_metrics
        self.evaluate_metrics_aggr_fn = evaluate_metrics_aggr_fn or median_metrics
        self.connect_timeout, self.trusted_node = connect_timeout, trusted_node
        self._check_options()

    # Users' pickles hold these two under their public names.
    @property
    def min_train_nodes(self) -> int:
        """As set, or more if the rule needs more."""
        given: int = vars(self)["min_train_nodes"]
        return max(given, least_nodes(self.rule, self.f))

    @min_train_nodes.setter
    def min_train_nodes(self, nodes: int) -> None:
        vars(self)["min_train_nodes"] = nodes

    @property
    def min_evaluate_nodes(self) -> int:
        """As set, or more if the honest nodes need more to be a majority."""
        given: int = vars(self)["min_evaluate_nodes"]
        return max(given, 2 * self.f + 1)

    @min_evaluate_nodes.setter
    def min_evaluate_nodes(self, nodes: int) -> None:
        vars(self)["min_evaluate_nodes"] = nodes

    def _refresh_options(self) -> None:
        """Called before each draw, for a strategy whose options come from elsewhere."""

    def _check_options(self) -> None:
        if not (0 <= self.fraction_train <= 1 and 0 <= self.fraction_evaluate <= 1):
            fractions = f"{self.fraction_train} and {self.fraction_evaluate}"
            raise ValueError(f"the fractions of nodes must be from 0 to 1, not {fractions}")
        if not self.connect_timeout >= 0:
            raise ValueError(f"connect_timeout must be at least 0, not {self.connect_timeout}")
        rule = _native.rule_name(self.rule)
        pivot = _native.pivot(rule)
        if pivot is not None and (self.trusted_node is None or pivot != 0):
            raise ValueError(f"nodes have no fixed row: give {rule} its pivot as trusted_node=ID")
        least_nodes(rule, self.f)


@lru_cache(maxsize=64, typed=True)
def least_nodes(rule: str, f: int) -> int:
    """The fewest replies among which the rule tolerates f."""
    if not isinstance(f, Integral):
        raise TypeError(f"f must be an integer, not {f!r}")
    least = max(2 * f + 1, 1)
    for n in range(least, _MAX_NODES):
        try:
            _native.guarantee(rule, n, f)
        except ValueError:
            continue
        return n
    _native.guarantee(rule, least, f)
    return least
