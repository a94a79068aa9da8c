"""Prints a server's peak memory beyond its replies, in models, over two rounds of 25 ResNet-18s.

    python flower_memory.py RULE [FLOWER'S STRATEGY]

It is how far the resident memory grows from the call of `start` on. Linux only.
"""

import logging
import re
import sys
from pathlib import Path

import numpy as np
from flwr.app import Array, ArrayRecord, Message, MetricRecord, RecordDict
from flwr.serverapp import strategy as flower
from local_grid import LocalGrid

from byzopt.flower import Robust, RobustStrategy

NODES = 25


def resnet18():
    """The shapes of its state_dict."""

    def convolution(name, inputs, outputs, size):
        vectors = ("weight", "bias", "running_mean", "running_var")
        norm = {f"{name}.bn.{one}": (outputs,) for one in vectors}
        counter = {f"{name}.bn.num_batches_tracked": ()}
        return {f"{name}.weight": (outputs, inputs, size, size), **norm, **counter}

    shapes, inputs = convolution("stem", 3, 64, 7), 64
    for block, width in enumerate((64, 64, 128, 128, 256, 256, 512, 512)):
        shapes |= convolution(f"{block}.a", inputs, width, 3)
        shapes |= convolution(f"{block}.b", width, width, 3)
        shapes |= convolution(f"{block}.down", inputs, width, 1) if inputs != width else {}
        inputs = width
    return shapes | {"fc.weight": (1000, 512), "fc.bias": (1000,)}


def model():
    random, shapes = np.random.default_rng(0), resnet18().items()
    values = {key: random.random(shape, "f4") if shape else np.array(1) for key, shape in shapes}
    return ArrayRecord({key: Array(one) for key, one in values.items()})


def node(message, context):
    """Changes a few values of each array. Like Flower's grid, it allocates the bytes just once."""
    change = np.float32(2 + context.node_config["partition-id"]).tobytes() * 8
    arrays = ArrayRecord()
    for key, one in message.content["arrays"].items():
        one = Array(one.numpy().astype("f4")) if one.dtype == "float64" else one
        kept = memoryview(one.data)[: -len(change)]
        data = b"".join([kept, change]) if one.shape else one.data
        arrays[key] = Array(one.dtype, one.shape, one.stype, data)
    content = RecordDict({"arrays": arrays, "metrics": MetricRecord({"num-examples": 1})})
    return Message(content, reply_to=message)


def resident(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure(rule, inner=None):
    if rule == "none":
        strategy = getattr(flower, inner)(fraction_evaluate=0)
    elif inner:
        strategy = Robust(getattr(flower, inner)(fraction_evaluate=0), rule, 5)
    else:
        strategy = RobustStrategy(rule, 5, fraction_evaluate=0)
    size, arrays = 4 * sum(map(np.prod, resnet18().values())), model()
    before = resident("VmRSS")
    result = strategy.start(LocalGrid([node] * NODES), arrays, 2)
    assert len(result.arrays) == 122
    assert not any(one.skipped for one in getattr(strategy, "history", []))
    return (resident("VmHWM") - before) / size - NODES


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print(f"{measure(*sys.argv[1:]):.2f}")
