"""Collecting the replies that arrive just before the timeout."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from flwr.app import Message
from flwr.serverapp import Grid


@Grid.register
class DeadlineGrid:
    """A grid that looks for replies once more when the time is up.

    Flower's looks every 3 s and not at the deadline, so it misses what arrives in the last 3 s.
    """

    def __init__(self, grid: Grid) -> None:
        self._grid = grid

    def __getattr__(self, name: str) -> Any:
        return getattr(self._grid, name)

    def send_and_receive(
        self, messages: Iterable[Message], *, timeout: float | None = None
    ) -> list[Message]:
        sent = list(messages)
        replies = list(self._grid.send_and_receive(sent, timeout=timeout))
        # The grid writes each message's id as it sends it.
        unanswered = {message.metadata.message_id for message in sent} - {""}
        unanswered -= {reply.metadata.reply_to_message_id for reply in replies}
        # A stand-in for a grid may have nothing but send_and_receive.
        if unanswered and hasattr(self._grid, "pull_messages"):
            with suppress(NotImplementedError):
                replies += self._grid.pull_messages(sorted(unanswered)) or []
        return replies
