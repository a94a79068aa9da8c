"""A node, which needs no byzopt. With `negate=true` in its config it sends its model times −10."""

from flwr.app import ArrayRecord, Context, Message, MetricRecord, RecordDict
from flwr.clientapp import ClientApp

from . import task

app = ClientApp()


@app.train()
def train(message: Message, context: Context) -> Message:
    model = task.network()
    model.load_state_dict(message.content.array_records["arrays"].to_torch_state_dict())
    loss = task.train(model, int(context.node_config["partition-id"]))
    factor = -10 if context.node_config.get("negate") else 1
    arrays = ArrayRecord({name: factor * tensor for name, tensor in model.state_dict().items()})
    metrics = MetricRecord({"loss": loss, "num-examples": 256})
    return Message(RecordDict({"arrays": arrays, "metrics": metrics}), reply_to=message)
