"""The server."""

from flwr.app import ArrayRecord, Context, MetricRecord
from flwr.serverapp import Grid, ServerApp
from flwr.serverapp.strategy import FedAdam

from byzopt.flower import Robust

from . import task

app = ServerApp()


def evaluate(number: int, arrays: ArrayRecord) -> MetricRecord:
    model = task.network()
    model.load_state_dict(arrays.to_torch_state_dict())
    return MetricRecord({"accuracy": task.accuracy(model)})


@app.main()
def main(grid: Grid, context: Context) -> None:
    config = context.run_config
    adam = FedAdam(fraction_evaluate=0, min_available_nodes=int(config["nodes"]))
    checkpoint = str(config["checkpoint"]) or None
    strategy = Robust(adam, str(config["rule"]), int(config["f"]), checkpoint=checkpoint)
    arrays = ArrayRecord(task.network().state_dict())
    rounds, timeout = int(config["rounds"]), float(config["timeout"])
    strategy.start(grid, arrays, rounds, timeout, evaluate_fn=evaluate)
