"""The problem: y holds the weights of a linear model, and x the logarithm of each one's penalty.

    g(x, y) = training error + Σ exp(x_j)·y_j²/2          f(x, y) = validation error

Only the first features matter, so the others' penalties should grow. The derivatives are written
out, since Flower starts a process for every message and NumPy loads quickly. A
`byzopt.torch.Problem` can take the place of `problem` as it is.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import byzopt

Array = NDArray[np.float64]

TRUE_WEIGHTS = np.array([2.0, -1.0, 0.0, 0.0, 0.0, 0.0])
X, Y = np.full(6, -1.0), np.zeros(6)
STEP, MOMENTUM, BATCH = (1.0, 0.3, 0.3), 0.5, 16


class Ridge:
    """One node's losses, on made-up data of its own."""

    def __init__(self, node: int) -> None:
        random = np.random.default_rng(node)
        self.features = random.normal(size=(2, 64, len(TRUE_WEIGHTS)))
        self.targets = self.features @ TRUE_WEIGHTS + random.normal(scale=0.5, size=(2, 64))

    def residuals(self, part: int, y: Array, batch: byzopt.Batch) -> tuple[Array, Array]:
        rows = batch.indices(64)
        features = self.features[part, rows]
        return features, features @ y - self.targets[part, rows]

    def lower(
        self, x: Array, y: Array, batch: byzopt.Batch, want: tuple[str, ...], direction: Array
    ) -> dict[str, Any]:
        features, errors = self.residuals(0, y, batch)
        penalty, count = np.exp(x), len(errors)
        return {
            "loss": (errors @ errors / count + penalty @ y**2) / 2,
            "gradient": errors @ features / count + penalty * y,
            "hessian_product": (features @ direction) @ features / count + penalty * direction,
            "cross_product": penalty * y * direction,
        }

    def upper(
        self, x: Array, y: Array, batch: byzopt.Batch, want: tuple[str, ...]
    ) -> dict[str, Any]:
        features, errors = self.residuals(1, y, batch)
        return {
            "loss": errors @ errors / len(errors) / 2,
            "gradient_x": np.zeros_like(x),
            "gradient_y": errors @ features / len(errors),
        }


def problem(*nodes: int) -> byzopt.Problem:
    return byzopt.Problem(X, Y, [Ridge(node) for node in nodes])
