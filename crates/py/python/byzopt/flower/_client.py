"""The client's half of a bilevel solver."""

import hashlib
from typing import cast

import numpy as np
from flwr.app import ArrayRecord, ConfigRecord, Context, Message, MetricRecord, RecordDict

from .. import _native
from .._problem import Problem, begin
from ._arrays import decode, encode_record
from ._bilevel import MESSAGE, REQUEST, RUN, SENDER

_STATE = "byzopt.state"
# Strategies may take turns on the same nodes. Each state is a few times the size of the model.
_RUNS_KEPT = 4


def bilevel_reply(
    message: Message, context: Context, problem: Problem, *, index: int | None = None
) -> Message:
    """Answers a `BilevelStrategy`. Momentum, PAGE state and the modules' buffers are kept in
    `context.state`, apart for each run.

    Args:
        problem: With this node as its only client. Its x and y give the shapes; the server's
            message gives the values.
        index: Keys this node's batches and orders its row, as its position among the clients does
            in `byzopt.solve`. By default the "partition-id" of the node's config, or from its id.
    """
    oracles, (x, _, _) = begin(problem)
    if len(oracles) != 1:
        raise ValueError(f"a node's problem must have one client, itself, not {len(oracles)}")
    if index is None:
        index = int(context.node_config.get("partition-id", context.node_id % 2**32))
    records = [one for one in message.content.array_records.values() if REQUEST in one]
    if not records:
        raise ValueError("the message does not come from a BilevelStrategy")
    request = decode(records[0][REQUEST]).tobytes()
    digest = np.frombuffer(hashlib.sha256(request).digest(), np.uint8)

    run = decode(records[0][RUN]).tobytes().hex() if RUN in records[0] else ""
    kept = context.state.array_records.get(f"{_STATE}.{run}", ArrayRecord())
    state = {name: decode(array) for name, array in kept.items()}
    # After a skipped round the same request comes again, and must not enter the momentum twice.
    if not (state and np.array_equal(state["digest"], digest)):
        before = state["client"].tobytes() if state else None
        oracles[0].resume(state)
        row, after = _native.reply(oracles[0], request, before, index, x.itemsize == 8)
        losses = {f"{level}-loss": np.array(loss) for level, loss in oracles[0].losses.items()}
        state = {"digest": digest, "client": np.frombuffer(after, np.uint8), "row": row, **losses}
        state |= oracles[0].saved()

    metrics = {name: value.item() for name, value in state.items() if name.endswith("-loss")}
    content = RecordDict()
    content[MESSAGE] = encode_record({MESSAGE: state["row"]})
    content[SENDER] = ConfigRecord({"index": int(index)})
    content["metrics"] = MetricRecord(metrics)
    reply = Message(content, reply_to=message)
    # Last, since Flower keeps what was written before an exception.
    _keep(context.state, run, encode_record(state))
    return reply


def _keep(states: RecordDict, run: str, state: ArrayRecord) -> None:
    """Stores the state of this run, and drops those of the runs that were served longest ago."""
    index = states.config_records.get(_STATE, ConfigRecord({"runs": []}))
    runs = [*(other for other in cast(list[str], index["runs"]) if other != run), run]
    for old in runs[:-_RUNS_KEPT]:
        states.pop(f"{_STATE}.{old}", None)
    states[f"{_STATE}.{run}"] = state
    states[_STATE] = ConfigRecord({"runs": runs[-_RUNS_KEPT:]})
