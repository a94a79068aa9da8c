"""Who stands out, over all the rounds of a history."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

from ._replies import NodeId, Round


@dataclass(frozen=True)
class Standing:
    """One node's record. It is evidence, and no verdict."""

    node: NodeId
    rounds: int
    """The rounds in which it was used, dropped or missing."""
    dropped: int
    missing: int
    distance: float | None
    """Its distance to the result, over the median distance of the round. This is the mean over the
    rounds that measured it, and None if there are none."""
    influence: float | None
    """Likewise its share in the result, over an equal share."""

    def __str__(self) -> str:
        counts = f"dropped in {self.dropped} and missing in {self.missing} of {self.rounds} rounds"
        if self.distance is None:
            return f"node {self.node}: {counts}"
        measures = f"distance {self.distance:.3g}, influence {self.influence:.3g}"
        return f"node {self.node}: {measures}, {counts}"


def rank(history: Iterable[Round]) -> list[Standing]:
    """By the share of rounds in which a node was dropped, and then by distance, greatest first."""
    rounds, dropped, missing = Counter[NodeId](), Counter[NodeId](), Counter[NodeId]()
    distances, influence = defaultdict(list), defaultdict(list)
    for one in history:
        rounds.update([*one.used, *one.dropped, *one.missing])
        dropped.update(one.dropped)
        missing.update(one.missing)
        measured = [node for node in one.used if node in one.distances]
        # Distances shrink as training converges, so each is relative to its own round.
        usual = median(one.distances[node] for node in measured) if measured else 0.0
        for node in measured:
            distances[node].append(_ratio(one.distances[node], usual))
            influence[node].append(one.influence[node] * len(measured))

    def standing(node: NodeId) -> Standing:
        means = _mean(distances[node]), _mean(influence[node])
        return Standing(node, rounds[node], dropped[node], missing[node], *means)

    return sorted(
        map(standing, sorted(rounds)),
        key=lambda one: (-one.dropped / one.rounds, -(one.distance or 0)),
    )


def _ratio(distance: float, usual: float) -> float:
    if distance == usual:
        return 1.0
    return distance / usual if usual else math.inf


def _mean(values: list[float]) -> float | None:
    return sum(values) / len(values) if values else None
