"""Flower's grid in one process, with its real messages."""

import itertools

from flwr.app import Context, Error, Message, RecordDict
from flwr.supercore.task_identity import TaskIdentity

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


def silent(message, context):
    return None


def raising(message, context):
    raise OSError("disk full")


def dead(message, context):
    """What the SuperLink answers in the name of a node that is gone."""
    reply = Message(Error(5, "node unavailable"), reply_to=message)
    reply.metadata.__dict__["_src_node_id"] = 1
    return reply
