"""A problem with a known solution."""

import byzopt


class Scalar:
    """g = a·y²/2 − xy and f = (y − 1)²/2, so the best x is the mean of a."""

    def __init__(self, a):
        self.a = a

    def lower(self, x, y, batch, want, direction):
        products = {"hessian_product": self.a * direction, "cross_product": -direction}
        return {"loss": self.a * y * y / 2 - x * y, "gradient": self.a * y - x, **products}

    def upper(self, x, y, batch, want):
        return {"loss": (y - 1) ** 2 / 2, "gradient_x": 0, "gradient_y": y - 1}


def solve(oracles=None, **changes):
    settings = {"solver": "br-fedbi", "rule": "mean", "f": 0, "rounds": 2, "step": 0.1} | changes
    return byzopt.solve(byzopt.Problem(4.0, 0.0, oracles or [Scalar(1), Scalar(3)]), **settings)
