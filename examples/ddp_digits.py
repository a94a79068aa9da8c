"""Four ranks learn the digits with DistributedDataParallel, although the last one attacks.

Usage: torchrun --nproc-per-node 4 --master-addr 127.0.0.1 examples/ddp_digits.py
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

import byzopt.torch

DIGITS = Path(__file__).parents[1] / "crates/tasks/data/optdigits.tes"


def train(hook: Any, attack: float = -10.0) -> tuple[nn.Module, float]:
    """This rank's model and its test accuracy. The last rank multiplies its gradient by `attack`."""
    rank, ranks = dist.get_rank(), dist.get_world_size()
    digits = torch.tensor(np.loadtxt(DIGITS, delimiter=",", dtype=int))
    images, labels = digits[:, :64] / 16, digits[:, 64]
    torch.manual_seed(0)
    shuffled = torch.randperm(len(labels))
    test, own = shuffled[:397], shuffled[397 + rank :: ranks]

    network = nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10))
    model = DistributedDataParallel(network)
    if hook is not None:
        model.register_comm_hook(None, hook)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.2, momentum=0.9)
    for _ in range(100):
        batch = own[torch.randperm(len(own))[:64]]
        loss: Any = nn.functional.cross_entropy(model(images[batch]), labels[batch])
        optimizer.zero_grad()
        (attack * loss if rank == ranks - 1 else loss).backward()
        optimizer.step()
    return network, (network(images[test]).argmax(1) == labels[test]).float().mean().item()


if __name__ == "__main__":
    dist.init_process_group("gloo")
    _, plain = train(None)
    _, robust = train(byzopt.torch.ddp_hook("nnm+cwtm", f=1))
    if dist.get_rank() == 0:
        print(f"plain DDP: {plain:.1%}, nnm+cwtm: {robust:.1%}")
    dist.destroy_process_group()
