"""Metrics that no minority of the nodes can decide."""

from collections import defaultdict
from contextlib import suppress

import numpy as np
from flwr.app import MetricRecord, RecordDict

from .._aggregate import aggregate
from .._entry import Array


def median_metrics(contents: list[RecordDict], weighted_by_key: str) -> MetricRecord:
    """The unweighted median of each metric that most nodes report, finite and in one shape."""
    reported: dict[tuple[str, tuple[int, ...]], list[Array]] = defaultdict(list)
    for content in contents:
        records = content.metric_records.values()
        for key, value in {key: record[key] for record in records for key in record}.items():
            with suppress(OverflowError):
                numbers = np.array(value, dtype=np.float64)
                if key != weighted_by_key and np.isfinite(numbers).all():
                    reported[key, numbers.shape].append(numbers)
    medians = MetricRecord()
    for (key, _), values in reported.items():
        if 2 * len(values) > len(contents):
            medians[key] = aggregate(values, "cwmed", 0).tolist()
    return medians
