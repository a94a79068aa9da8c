"""A communication hook for DistributedDataParallel: every rank runs the rule on all gradients."""

import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.futures import Future

from .._aggregate import Aggregated
from .._own import Rule
from ._ddp_buckets import Collector, GradBucket, Gradient
from ._ddp_rule import RankRule

_COLUMNS_AT_ONCE = 2**20
"""A backend gathers into a copy of its own, which this keeps small."""


class Hook:
    """What `ddp_hook` returns. It serves one model."""

    def __init__(self, rule: Rule, f: int, seed: int) -> None:
        self.__name__ = self.__qualname__ = "ddp_hook"  # DDP reads both.
        self.report: Aggregated | None = None
        """What the last step did, without its value. Ranks are numbered within their group."""
        self._rule = RankRule(rule, f, seed)
        self._collector = Collector()

    # DDP checks the name and the annotation of `bucket`, and the annotation of the result.
    def __call__(self, group: "dist.ProcessGroup | None", bucket: GradBucket) -> Future[Tensor]:
        if not (group is None or isinstance(group, dist.ProcessGroup)):
            raise TypeError(
                "the state of ddp_hook must be the model's process group, or None for the default "
                f"one, not a {type(group).__name__}"
            )
        future, gradient = self._collector.add(bucket)
        if gradient is not None:
            self._step(gradient, group)
        return future

    def _step(self, gradient: Gradient, group: "dist.ProcessGroup | None") -> None:
        n = dist.get_world_size(group)
        self._rule.check(n, gradient.sizes)
        if self.report is None:
            self._compare_settings(gradient.device, group)
        rows = torch.empty(n, sum(gradient.sizes), dtype=gradient.dtype, device=gradient.device)
        gradient.copy_to(rows[dist.get_rank(group)])
        _gather(rows, group)
        result = self._rule(rows)
        gradient.complete(result.value)
        self.report = replace(result, value=None)
        self._rule.warn(self.report)

    def _compare_settings(self, device: torch.device, group: "dist.ProcessGroup | None") -> None:
        """Ranks with other settings would drift apart unnoticed. Attackers may claim any."""
        settings = self._rule.settings()
        own = zlib.crc32(settings.encode())
        checksums = torch.full((dist.get_world_size(group), 1), own, device=device)
        _gather(checksums, group)
        others = [rank for rank, [one] in enumerate(checksums.tolist()) if one != own]
        if len(others) > self._rule.f:
            raise ValueError(
                f"rank {dist.get_rank(group)} has {settings}, unlike the ranks {others}: "
                "give ddp_hook the same arguments and the same state on every rank"
            )

    def state_dict(self) -> dict[str, Any]:
        """The rule's memory and its round, for `torch.save`. All ranks have the same."""
        return self._rule.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on from a `state_dict()` of the same rule and model. Call it on every rank."""
        self._rule.load_state_dict(state)


def _gather(rows: Tensor, group: "dist.ProcessGroup | None") -> None:
    """Sends this rank's row, and fills in the rows of the others."""
    rank = dist.get_rank(group)
    for start in range(0, rows.shape[1], _COLUMNS_AT_ONCE):
        block = rows[:, start : start + _COLUMNS_AT_ONCE]
        dist.all_gather(list(block), block[rank].clone(), group)


def ddp_hook(rule: Rule, f: int, *, seed: int = 0) -> Hook:
    """A hook that replaces the mean in DistributedDataParallel with a robust rule.

        model.register_comm_hook(None, byzopt.torch.ddp_hook("nnm+cwtm", f=1))

    In place of None, give the model's process group if that is not the default one. Each rank
    gathers all gradients and runs the rule on them whole, so κ is of the whole gradient. The hook
    has the last step's `report`, and `state_dict()` and `load_state_dict()` for checkpoints.

    A rank whose gradient is not finite is dropped with a `DroppedWarning`. If more than `f` are,
    every gradient becomes NaN on every rank, so that a `GradScaler` skips the step.

    Args:
        rule: As for `byzopt.aggregate`. A function must give the same bits on every rank.
        f: The number of ranks that may send hostile gradients, under half of the group.
        seed: What a randomised rule derives its draws from. It must be the same on every rank.

    Raises:
        ValueError: If the rule is unknown. If it cannot take `f` with the size of the group, or
            the ranks' arguments differ, the first backward pass raises.
    """
    return Hook(rule, f, seed)
