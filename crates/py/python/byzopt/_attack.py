"""What attackers send."""

from typing import Any

from . import _native
from ._faults import name
from ._table import Table


def attack(
    honest: Any,
    attack: str,
    f: int,
    *,
    rule: str | None = None,
    attackers: int | None = None,
    seed: int = 0,
    round: int = 0,
) -> list[Any]:
    """The updates of `f` attackers who have seen the `honest` ones, each of their kind.

    Args:
        honest: The honest updates, in any form that `aggregate` takes. Attackers send the lower
            median of their integer entries.
        attack: A name such as "alie", "ipm(eta=11)" or "alie(eta=search)". `attacks()` lists them;
            "protocol" and "negate" need the attackers' own problem, so only `solve` runs them.
        rule: The rule that a search tries out. It expects the attackers after the honest clients.
        attackers: Their number, if it is not the `f` that the rule is told.
        seed: With `round`, what a random attack derives its draws from.
    """
    table = Table(honest)
    if table.malformed:
        raise ValueError(f"the honest updates do not fit together: {name(table.malformed)}")
    count = f if attackers is None else attackers
    rows = _native.forge(table.rows, attack, count, rule, (f, seed, round))
    return [table.update(row) for row in rows]
