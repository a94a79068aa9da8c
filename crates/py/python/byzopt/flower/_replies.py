"""Who answered, and who did not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from flwr.app import Message, RecordDict

from ._arrays import quote_ends

NodeId: TypeAlias = Any
"""An integer; or, for a legacy client that has no node, its `cid`."""


@dataclass
class Round:
    """What happened in one round of training. Nodes go by their ids."""

    round: int
    used: list[NodeId] = field(default_factory=list)
    """The nodes whose replies were aggregated, in the order of their rows."""
    dropped: list[NodeId] = field(default_factory=list)
    """The certainly faulty nodes. Each lowered f by one."""
    missing: list[NodeId] = field(default_factory=list)
    """The nodes that failed or did not answer. They may be honest, so f stayed."""
    reasons: dict[NodeId, str] = field(default_factory=dict)
    """What was wrong with each dropped or missing node."""
    skipped: str | None = None
    """Why the model stayed as it was, if it did."""
    kappa: float | None = None
    """The κ that this round's aggregation achieved, if its guarantee is "at-most"."""
    repaired: Sequence[str] = ()
    """The arrays, such as running variances, that were aggregated again with "cwtm"."""
    uncovered: Sequence[str] = ()
    """The arrays of integers on which the nodes differ. `kappa` says nothing of them."""
    f: int | None = None
    """How many of the replies the round took to be possibly hostile, before any was dropped."""
    kept: Sequence[str] = ()
    """The arrays that kept the server's value, since they are skipped or most replies lack them."""
    distances: dict[NodeId, float] = field(default_factory=dict)
    """Each node's distance to the aggregate, which is infinite for a dropped one."""
    influence: dict[NodeId, float] = field(default_factory=dict)
    """Each node's share in the aggregate. They sum to 1."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Older pickles lack these two."""
        vars(self).update({"distances": {}, "influence": {}} | state)


def sort_replies(
    sent: list[Message], replies: Iterable[Message]
) -> tuple[dict[int, RecordDict], dict[int, str]]:
    """The first content from each node in the order of their ids, and why the others gave none."""
    # The error for a dead node does not carry its id, and a live one writes its own. So a reply
    # counts for the node that was sent the message it answers, once the grid has named those.
    addressed = {one.metadata.message_id: one.metadata.dst_node_id for one in sent}
    named = len(addressed) == len(sent) > 0 and "" not in addressed
    missing = {one.metadata.dst_node_id: "did not reply" for one in sent}
    contents: dict[int, RecordDict] = {}
    for reply in replies:
        origin = reply.metadata
        node = addressed.get(origin.reply_to_message_id) if named else origin.src_node_id
        if node is None or node in contents:
            continue
        if reply.has_error():
            missing[node] = f"failed: {quote_ends(reply.error.reason, 400)}"
        elif reply.has_content():
            contents[node] = reply.content
            missing.pop(node, None)
    return dict(sorted(contents.items())), dict(sorted(missing.items()))
