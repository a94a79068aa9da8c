"""Metrics that no minority of the nodes can decide."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from flwr.app import MetricRecord, RecordDict

from .._aggregate import aggregate
from .._entry import Array
from ._arrays import records_of


def median_metrics(contents: list[RecordDict], weighted_by_key: str) -> MetricRecord:
    """The `medians` of the replies' metrics, but for their numbers of examples."""
    found = medians([records_of(content, MetricRecord) for content in contents])
    found.pop(weighted_by_key, None)
    return MetricRecord(found)


def medians(reports: Sequence[Sequence[Mapping[str, Any]]]) -> dict[str, Any]:
    """The unweighted median of each metric that most nodes report, finite and in one shape."""
    majority = len(reports) // 2 + 1
    # A key that most nodes report is in one of the shorter half of the reports. So the longer
    # half, where a node may have put millions, is only asked for those keys.
    shorter = sorted(reports, key=lambda records: sum(map(len, records)))
    shorter = shorter[: len(reports) - majority + 1]
    keys = dict.fromkeys(key for records in shorter for record in records for key in record)

    reported: dict[str, dict[int | None, list[Any]]] = {key: defaultdict(list) for key in keys}
    for records in reports:
        found = {key: record[key] for record in records for key in record.keys() & keys.keys()}
        for key, value in found.items():
            reported[key][len(value) if isinstance(value, list) else None].append(value)

    middle = {}
    for key, by_length in reported.items():
        values = max(by_length.values(), key=len, default=[])
        if len(values) >= majority and len(finite := _finite(values)) >= majority:
            middle[key] = aggregate(finite, "cwmed", 0).tolist()
    return middle


def _finite(values: list[Any]) -> list[Array]:
    arrays = []
    for value in (one for one in values if not isinstance(one, str | bytes)):
        with suppress(OverflowError):
            arrays.append(np.array(value, dtype=np.float64))
    return [array for array in arrays if np.isfinite(array).all()]
