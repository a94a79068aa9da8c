"""The server."""

import numpy as np
from flwr.app import Context
from flwr.serverapp import Grid, ServerApp

from byzopt.flower import BilevelStrategy, pack

from .task import BATCH, MOMENTUM, STEP, X, Y

app = ServerApp()


@app.main()
def main(grid: Grid, context: Context) -> None:
    config = context.run_config
    strategy = BilevelStrategy(
        solver=str(config["solver"]),
        rule=str(config["rule"]),
        f=int(config["f"]),
        step=STEP,
        momentum=MOMENTUM,
        batch=BATCH,
        min_available_nodes=int(config["nodes"]),
    )
    result = strategy.start(grid, pack(X, Y), int(config["rounds"]), float(config["timeout"]))
    x, y, z = (result.arrays[name].numpy() for name in "xyz")
    print("penalties", np.exp(x).round(3), "weights", y.round(3))
    if config["output"]:
        np.savez(str(config["output"]), x=x, y=y, z=z)
