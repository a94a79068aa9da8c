"""The memory and the time that a Flower server takes for 25 ResNet-18 replies. Linux only.

flower_server.py          prints the table
flower_server.py NAME     prints one strategy's memory, which needs a process of its own
"""

import logging
import math
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
from flwr.app import Array, ArrayRecord, ConfigRecord, Message, MetricRecord, RecordDict
from flwr.serverapp import Grid
from flwr.serverapp.strategy import FedAdam, FedAvg, Strategy
from flwr.supercore.task_identity import TaskIdentity
from timing import Job, race

from byzopt.flower import Robust

NODES, F = 25, 5
STRATEGIES: dict[str, Callable[[], Strategy]] = {
    "FedAvg": lambda: FedAvg(fraction_evaluate=0),
    "FedAdam": lambda: FedAdam(fraction_evaluate=0),
}


def robust(inner: str, rule: str, explain: bool = True) -> Strategy:
    return Robust(STRATEGIES[inner](), rule, F, explain=explain)


for rule in ("cwtm", "nnm+cwtm", "gm", "cclip"):
    STRATEGIES[rule] = partial(robust, "FedAvg", rule)
    STRATEGIES[f"{rule}, unexplained"] = partial(robust, "FedAvg", rule, False)
STRATEGIES["nnm+cwtm in FedAdam"] = partial(robust, "FedAdam", "nnm+cwtm")

Shapes = dict[str, tuple[int, ...]]


def resnet18() -> Shapes:
    def convolution(name: str, inputs: int, outputs: int, size: int) -> Shapes:
        vectors = ("weight", "bias", "running_mean", "running_var")
        shapes: Shapes = {f"{name}.weight": (outputs, inputs, size, size)}
        shapes |= {f"{name}.bn.{one}": (outputs,) for one in vectors}
        return shapes | {f"{name}.bn.num_batches_tracked": ()}

    shapes, inputs = convolution("stem", 3, 64, 7), 64
    for block, width in enumerate((64, 64, 128, 128, 256, 256, 512, 512)):
        shapes |= convolution(f"{block}.a", inputs, width, 3)
        shapes |= convolution(f"{block}.b", width, width, 3)
        shapes |= convolution(f"{block}.down", inputs, width, 1) if inputs != width else {}
        inputs = width
    return shapes | {"fc.weight": (1000, 512), "fc.bias": (1000,)}


class Nodes:
    """A grid in this process, whose nodes answer with random models. The memory that they need to
    make those is taken beforehand, so that it does not count as the server's."""

    def __init__(self) -> None:
        shapes = resnet18().items()
        zeros = {key: np.zeros(shape, np.float32 if shape else np.int64) for key, shape in shapes}
        self.initial = ArrayRecord({key: Array(one) for key, one in zeros.items()})
        size = max(one.size for one in zeros.values()) + NODES
        self._values = np.random.default_rng(0).random(size, np.float32)

    def get_node_ids(self) -> Iterable[int]:
        return range(1, NODES + 1)

    def send_and_receive(self, messages: Iterable[Message], timeout: float) -> list[Message]:
        return list(map(self._reply, messages))

    def _reply(self, message: Message) -> Message:
        arrays, values = (
            ArrayRecord(dict(self.initial)),
            self._values[message.metadata.dst_node_id :],
        )
        for key, one in self.initial.items():
            if one.shape:
                own = values[: math.prod(one.shape)]
                data = b"".join([one.data[: -own.nbytes], own.data])
                arrays[key] = Array(one.dtype, one.shape, one.stype, data)
        metrics = MetricRecord({"num-examples": 1})
        return Message(RecordDict({"arrays": arrays, "metrics": metrics}), reply_to=message)


def resident_bytes(field: str) -> int:
    [size] = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text("utf-8"))
    return 1024 * int(size)


def models_beyond_the_replies(strategy: Strategy) -> float:
    """How far the peak resident memory grows in two rounds, from the call of `start` on."""
    nodes, size = Nodes(), 4 * sum(map(math.prod, resnet18().values()))
    before = resident_bytes("VmRSS")
    result = strategy.start(cast(Grid, nodes), nodes.initial, 2)
    if result.arrays["fc.bias"] == nodes.initial["fc.bias"]:
        sys.exit("the rounds were skipped")
    return (resident_bytes("VmHWM") - before) / size - NODES


def seconds_to_aggregate() -> dict[str, float]:
    nodes = Nodes()
    grid, arrays = cast(Grid, nodes), nodes.initial
    requests = FedAvg().configure_train(1, arrays, ConfigRecord(), grid)
    replies = grid.send_and_receive(requests, timeout=0)

    def one_round(strategy: Strategy) -> None:
        strategy.configure_train(1, arrays, ConfigRecord(), grid)
        strategy.aggregate_train(1, replies)

    jobs: list[dict[str, Job]] = [
        {name: partial(one_round, make())} for name, make in STRATEGIES.items()
    ]
    return {name: seconds for side in race(jobs) for name, seconds in side.items()}


def main() -> None:
    logging.disable(logging.WARNING)
    TaskIdentity.run_id = TaskIdentity.node_id = TaskIdentity.task_id = 1
    if len(sys.argv) > 1:
        print(f"{models_beyond_the_replies(STRATEGIES[sys.argv[1]]()):.1f}")
        return
    times = seconds_to_aggregate()
    print("| Strategy | Models beyond the replies | Seconds | Over FedAvg's |\n|---|--:|--:|--:|")
    for name, seconds in times.items():
        memory = subprocess.check_output([sys.executable, __file__, name], text=True).strip()
        print(f"| {name} | {memory} | {seconds:.2f} | {seconds / times['FedAvg']:.2f} |")


if __name__ == "__main__":
    main()
