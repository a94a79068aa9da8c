"""How many nodes a round draws, which ones, and how many of those may be hostile."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

from .. import _native
from ._replies import NodeId


class Draw(NamedTuple):
    """The nodes of one round."""

    nodes: list[NodeId]
    attackers: int | None
    """The most that they hold, except with the risk that the user accepts. None without a risk."""


@dataclass(frozen=True)
class Pool:
    """What one draw is made from."""

    nodes: list[NodeId]
    f: int
    """The most attackers among all of them."""
    trusted: NodeId | None
    """A node that every draw holds."""
    rounds: int
    """The draw may take one part in so many of the risk."""


@dataclass(frozen=True)
class Sampling:
    """The options `risk`, `sample_seed` and `spare_nodes` of a strategy."""

    risk: float | None = None
    seed: int | None = None
    spare: int | None = None

    def __post_init__(self) -> None:
        if self.risk is not None and not 0 < self.risk < 1:
            raise ValueError(f"risk must be above 0 and below 1, not {self.risk}")
        for name, value in (("sample_seed", self.seed), ("spare_nodes", self.spare)):
            if value is not None and not (isinstance(value, Integral) and value >= 0):
                raise ValueError(f"{name} must be an integer of at least 0, not {value!r}")

    def draw(self, pool: Pool, wanted: int, needed: Callable[[int], int], label: str) -> Draw:
        """At least `wanted` nodes, and more until there are spare ones.

        Args:
            needed: How many replies it takes to tolerate so many attackers.
            label: Differs from draw to draw. With a seed, it decides the draw.
        """
        size = min(max(wanted, 1), len(pool.nodes))
        while True:
            attackers = self._attackers(pool, size)
            # With one spare node for each attacker, their silence alone cannot stop a round.
            spare = attackers if self.spare is None else self.spare
            enough = min(needed(attackers) + spare, len(pool.nodes))
            if size >= enough:
                break
            # A greater sample may hold more attackers, so this is checked again.
            size = enough
        shuffled = self._shuffled(pool.nodes, label)
        shuffled.sort(key=lambda node: node != pool.trusted)
        return Draw(sorted(shuffled[:size]), None if self.risk is None else attackers)

    def _attackers(self, pool: Pool, size: int) -> int:
        fixed = int(pool.trusted in pool.nodes)
        others, drawn = len(pool.nodes) - fixed, size - fixed
        if self.risk is None or drawn == others:
            return pool.f
        if drawn == 0:
            return 0
        hostile = min(pool.f, others)
        return _native.attackers_in_samples(others, hostile, drawn, pool.rounds, self.risk)

    def _shuffled(self, nodes: list[NodeId], label: str) -> list[NodeId]:
        if self.seed is not None:
            return random.Random(f"{self.seed} {label}").sample(nodes, len(nodes))
        # Python's global generator can be foreseen from its output, and apps often seed it.
        generator = random if self.risk is None else random.SystemRandom()
        return generator.sample(nodes, len(nodes))
