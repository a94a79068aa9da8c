"""A node. One whose config holds `negate=true` attacks: it flips the sign of its messages."""

from flwr.app import Array, Context, Message
from flwr.clientapp import ClientApp

from byzopt.flower import bilevel_reply

from .task import problem

app = ClientApp()


@app.train()
def train(message: Message, context: Context) -> Message:
    reply = bilevel_reply(message, context, problem(int(context.node_config["partition-id"])))
    if context.node_config.get("negate"):
        for record in reply.content.array_records.values():
            record.update({name: Array(-array.numpy()) for name, array in record.items()})
    return reply
