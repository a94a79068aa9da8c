"""What came of a round, and telling the operator."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from flwr.app import ArrayRecord

from .._aggregate import Aggregated
from .._faults import name, quote
from ._replies import NodeId, Round

# Flower shows this logger's lines, and streams them to `flwr run`.
log = logging.getLogger("flwr")

Encode = Callable[[], ArrayRecord]
Metrics = TypeVar("Metrics")


class Outcome(NamedTuple):
    """What came of one round's replies."""

    encode: Encode | None
    """Gives the aggregate, unless the round is skipped. Encoding copies it, so the caller should
    free the replies first."""
    faulty: dict[int, str]
    """The certainly faulty replies, by position."""
    kappa: float | None = None
    skipped: str | None = None
    details: Aggregated | None = None
    """If the replies were models."""
    kept: Sequence[str] = ()


def record(
    report: Round, nodes: list[NodeId], outcome: Outcome, missing: dict[NodeId, str]
) -> None:
    """Fills in the report, and logs what the operator should know of it."""
    dropped = {nodes[row]: reason for row, reason in outcome.faulty.items()}
    report.used = [node for node in nodes if node not in dropped]
    report.dropped, report.reasons = list(dropped), dropped | missing
    report.kappa, report.kept = outcome.kappa, outcome.kept
    if (details := outcome.details) is not None:
        report.repaired, report.uncovered = details.repaired, details.uncovered
        if details.distances is not None and details.influence is not None:
            report.distances = dict(zip(nodes, details.distances, strict=True))
            report.influence = dict(zip(nodes, details.influence, strict=True))
        for warning in details.warnings:
            log.warning("Round %d: %s", report.round, warning)
    name_nodes(report.round, "no reply", missing)
    name_nodes(report.round, "dropped as faulty", dropped)


def name_nodes(number: int, what: str, reasons: dict[NodeId, str]) -> None:
    if reasons:
        log.warning("Round %d, %s: %s", number, what, name(reasons, "node"))


def guarded(combine: Callable[[], Metrics]) -> Metrics | None:
    """A user's function for metrics meets whatever a hostile node reports, which must not end the run."""
    try:
        return combine()
    except Exception as cause:  # noqa: BLE001
        log.warning("The metrics of this round are left out: %s", quote(cause))
        return None
