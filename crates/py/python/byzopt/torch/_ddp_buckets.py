"""The buckets of DistributedDataParallel, joined into one gradient.

DDP hands over a gradient in buckets, and regroups them after the first step. It waits for their
futures only once the backward pass has ended. So they can all stay open until the last bucket has
come, and the rule sees one row for each rank, whose columns never move.
"""

from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import torch
import torch.distributed as dist
from torch import Tensor
from torch.futures import Future

from .._entry import rounded

if TYPE_CHECKING or dist.is_available():
    from torch._C._distributed_c10d import GradBucket
else:
    GradBucket = None  # The rest of byzopt.torch works in a build without torch.distributed.

__all__ = ["Collector", "GradBucket", "Gradient"]


class _Bucket(NamedTuple):
    buffer: Tensor
    gradients: dict[Tensor, Tensor]
    """For each parameter, its part of the buffer."""
    future: Future[Tensor]


class Gradient:
    """One rank's whole gradient. Its parts are views of DDP's buckets."""

    def __init__(self, buckets: list[_Bucket], order: list[Tensor]) -> None:
        by_parameter = {key: part for one in buckets for key, part in one.gradients.items()}
        self._buckets = buckets
        self._parts = [by_parameter[parameter] for parameter in order]
        self.sizes = [len(part) for part in self._parts]
        self.dtype = reduce(torch.promote_types, {part.dtype for part in self._parts})
        self.device = self._parts[0].device

    def copy_to(self, row: Tensor) -> None:
        for columns, part in zip(row.split_with_sizes(self.sizes), self._parts, strict=True):
            columns.copy_(part)

    def complete(self, row: Tensor | None) -> None:
        """Gives DDP this row in place of the gradient, or NaN throughout."""
        if row is None:
            for part in self._parts:
                part.fill_(torch.nan)
        else:
            for columns, part in zip(row.split_with_sizes(self.sizes), self._parts, strict=True):
                part.copy_(rounded(columns, part.dtype))
        for bucket in self._buckets:
            bucket.future.set_result(bucket.buffer)


class Collector:
    """Holds the buckets of a backward pass until they are all there."""

    def __init__(self) -> None:
        self._open: list[_Bucket] = []
        self._order: dict[Tensor, None] = {}
        """The parameters, in the order of the columns. The first step sets it."""

    def add(self, bucket: GradBucket) -> tuple[Future[Tensor], Gradient | None]:
        """The bucket's future, and with the last bucket the whole gradient."""
        held = _hold(bucket)
        if self._order and not held.gradients.keys() <= self._order.keys():
            raise RuntimeError(
                "ddp_hook got a parameter that its first step did not have: give each model a hook "
                "of its own, and do not use static_graph=True with more than two dtypes"
            )
        if self._open and held.gradients.keys() & self._open[0].gradients.keys():
            self._open = []  # An exception ended that backward pass.
        # In its first step a static graph has one bucket for each dtype. DDP numbers them all 0
        # and calls none the last, so the second has to be taken for it.
        is_last = bucket.is_last() or (bucket.index() == 0 and bool(self._open))
        self._open.append(held)
        if not is_last:
            if not self._order:
                self._expect_the_last_bucket()
            return held.future, None
        buckets, self._open = self._open, []
        self._order = self._order or dict.fromkeys(_column_order(buckets))
        return held.future, Gradient(buckets, list(self._order))

    def _expect_the_last_bucket(self) -> None:
        """Raises if the backward pass ends without it, where DDP would wait for ever."""

        def check() -> None:
            # Reentrant checkpointing runs backward passes of its own, inside a node of the real one.
            if self._open and torch._C._current_autograd_node() is None:
                raise RuntimeError(
                    "ddp_hook needs DDP's last bucket, which never came: "
                    "leave out skip_all_reduce_unused_params=True"
                )

        # A rank that has run out of data under Join gets its buckets outside any backward pass.
        if torch._C._current_graph_task_id() != -1:
            torch.autograd.Variable._execution_engine.queue_callback(check)


def _hold(bucket: GradBucket) -> _Bucket:
    buffer, parameters = bucket.buffer(), bucket.parameters()
    if buffer.is_sparse:
        raise TypeError("ddp_hook needs dense gradients: make the embeddings with sparse=False")
    # A bucket holds a complex number as two floats.
    sizes = [one.numel() * (2 if one.is_complex() else 1) for one in parameters]
    gradients = dict(zip(parameters, buffer.split_with_sizes(sizes), strict=True))
    return _Bucket(buffer, gradients, Future(devices=None if buffer.is_cpu else [buffer.device]))


def _column_order(buckets: list[_Bucket]) -> list[Tensor]:
    """The parameters by the name of their dtype, and within a dtype in the model's order.

    DDP cuts its first buckets from the model's parameters of each dtype, and sends them backwards.
    """
    parameters = [parameter for bucket in reversed(buckets) for parameter in bucket.gradients]
    return sorted(parameters, key=lambda parameter: str(parameter.dtype))
