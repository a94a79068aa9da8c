"""Flower's grid in one process, with its real messages."""

import itertools
from unittest import mock

from flwr.app import Context, Error, Message, RecordDict
from flwr.supercore.task_identity import TaskIdentity
from flwr.superlink.grid import http_grid

TaskIdentity.run_id = TaskIdentity.node_id = TaskIdentity.task_id = 1


class LocalGrid:
    """Node 900 − i runs `handlers[i](message, context)`, which may raise or return None."""

    def __init__(self, handlers):
        self.nodes = {
            900 - index: (
                handler,
                Context(1, 900 - index, {"partition-id": index}, RecordDict(), {}),
            )
            for index, handler in enumerate(handlers)
        }
        self.ids = itertools.count()

    def get_node_ids(self):
        return list(self.nodes)

    def send_and_receive(self, messages, *, timeout=None):
        replies = []
        for message in messages:
            message.metadata.__dict__["_message_id"] = f"message {next(self.ids)}"
            handler, context = self.nodes[message.metadata.dst_node_id]
            try:
                reply = handler(message, context)
            except Exception as cause:  # noqa: BLE001
                reply = Message(Error(2, repr(cause)), reply_to=message)
            replies.extend(reply if isinstance(reply, list) else filter(None, [reply]))
        return replies


class PollingGrid(LocalGrid):
    """Polls as Flower's grids do, on a clock of its own. Node 900 − i takes `seconds[i]`."""

    def __init__(self, handlers, seconds):
        super().__init__(handlers)
        self.seconds = dict(zip(self.nodes, seconds, strict=True))
        self.now, self.due = 0, {}

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def push_messages(self, messages):
        for message in messages:
            replies = super().send_and_receive([message])
            arrival = self.now + self.seconds[message.metadata.dst_node_id]
            self.due[message.metadata.message_id] = arrival, replies
        return [message.metadata.message_id for message in messages]

    def pull_messages(self, message_ids):
        arrived = [one for one in message_ids if self.due[one][0] <= self.now]
        return [reply for one in arrived for reply in self.due.pop(one)[1]]

    def send_and_receive(self, messages, *, timeout=None):
        with mock.patch.object(http_grid, "time", self):
            return http_grid.HttpGrid.send_and_receive(self, messages, timeout=timeout)


def silent(message, context):
    return None


def raising(message, context):
    raise OSError("disk full")


def dead(message, context):
    """What the SuperLink answers in the name of a node that is gone."""
    reply = Message(Error(5, "node unavailable"), reply_to=message)
    reply.metadata.__dict__["_src_node_id"] = 1
    return reply
