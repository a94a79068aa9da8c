"""Grids that change one thing about another."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from flwr.app import Message
from flwr.serverapp import Grid

# A reply is lost when its request expires, and the last look for replies comes up to 3 s late.
_GRACE_SECONDS = 5


@Grid.register
class _Around:
    def __init__(self, grid: Grid) -> None:
        self._grid = grid

    def __getattr__(self, name: str) -> Any:
        return getattr(self._grid, name)


class DrawnGrid(_Around):
    """A grid that shows only the nodes that were drawn."""

    def __init__(self, grid: Grid, nodes: list[int]) -> None:
        super().__init__(grid)
        self._nodes = nodes

    def get_node_ids(self) -> list[int]:
        return list(self._nodes)

    def get_nodes(self) -> list[Any]:
        drawn = set(self._nodes)
        return [node for node in self._grid.get_nodes() if node.node_id in drawn]


class DeadlineGrid(_Around):
    """A grid whose requests expire with their round, and that looks for replies when time is up.

    Flower's requests live for 12 hours, so a node that was late once would work through stale ones.
    And it looks every 3 s and not at the deadline, so it misses what arrives in the last 3 s.
    """

    def send_and_receive(
        self, messages: Iterable[Message], *, timeout: float | None = None
    ) -> list[Message]:
        sent = list(messages)
        if timeout is not None:
            for message in sent:
                message.metadata.ttl = min(message.metadata.ttl, float(timeout + _GRACE_SECONDS))
        replies = list(self._grid.send_and_receive(sent, timeout=timeout))
        # The grid writes each message's id as it sends it.
        unanswered = {message.metadata.message_id for message in sent} - {""}
        unanswered -= {reply.metadata.reply_to_message_id for reply in replies}
        # A stand-in for a grid may have nothing but send_and_receive.
        if unanswered and hasattr(self._grid, "pull_messages"):
            with suppress(NotImplementedError):
                replies += self._grid.pull_messages(sorted(unanswered)) or []
        return replies
