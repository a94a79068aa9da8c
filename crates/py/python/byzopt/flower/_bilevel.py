"""The server's half of a bilevel solver."""

import math
import secrets
from typing import Any

import numpy as np
from flwr.app import ArrayRecord, ConfigRecord, RecordDict

from .. import _native
from .._entry import Array
from .._faults import NOT_FINITE, MalformedError, TooManyFaultyError, quote
from .._settings import Settings, Step, Triple
from .._variable import starting_point, variable
from ._arrays import arrays_of, encode_record
from ._strategy import TolerantStrategy

REQUEST, MESSAGE, SENDER = "byzopt.request", "byzopt.message", "byzopt.sender"


def pack(x: Any, y: Any) -> ArrayRecord:
    """The `initial_arrays` of a `BilevelStrategy`, from arrays, tensors or modules."""
    start = starting_point(variable("x", x).start, variable("y", y).start)
    return encode_record(dict(zip("xyz", start, strict=True)))


def unpack(arrays: ArrayRecord, x: Any, y: Any) -> tuple[Any, Any]:
    """Copies of `x` and `y` that hold the values of a `BilevelStrategy`'s arrays."""
    restored = []
    for name, like, flat in zip("xy", (x, y), _point(arrays), strict=False):
        target = variable(name, like)
        if target.start.size != flat.size:
            raise ValueError(f"{name} has {target.start.size} values, but the arrays {flat.size}")
        restored.append(target.restore(flat))
    return restored[0], restored[1]


def _point(arrays: ArrayRecord) -> tuple[Array, Array, Array]:
    if not {"x", "y"} <= set(arrays):
        raise ValueError("the arrays must hold x and y; make them with byzopt.flower.pack(x, y)")
    x, y, z = starting_point(arrays["x"].numpy(), arrays["y"].numpy())
    return x, y, arrays["z"].numpy().astype(z.dtype).reshape(-1) if "z" in arrays else z


class BilevelStrategy(TolerantStrategy):
    """Runs a solver across nodes that answer with `bilevel_reply`. Its arrays are flat x, y and z.

    The arguments are those of `byzopt.solve`, and `options` those of `RobustStrategy`, with
    `fraction_evaluate=0` by default. A round of Flower is one synchronous exchange, and so one
    round of the BR-FedBi solvers. Nodes learn `seed`, so a randomised rule draws from `rule_seed`,
    which is a fresh secret by default.
    """

    def __init__(
        self,
        solver: str,
        rule: str,
        f: int,
        step: Step,
        *,
        momentum: Triple = 0.9,
        radius: float = math.inf,
        batch: int = 1,
        seed: int = 0,
        rule_seed: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__(rule, f, **{"fraction_evaluate": 0.0, **options})
        rule_seed = secrets.randbits(64) if rule_seed is None else rule_seed
        self._settings = Settings(solver, rule, f, step, momentum, radius, batch, seed, rule_seed)
        # A server on a stand-in point refuses bad settings here, not in the first round.
        self._begin(pack(0.0, 0.0))

    def _begin(self, arrays: ArrayRecord) -> None:
        point = _point(arrays)
        self._server = _native.Server(point, self._settings.for_native())
        self._arrays, self._dtype = arrays, point[0].dtype

    def _broadcast(self, arrays: ArrayRecord) -> ArrayRecord:
        if arrays is not self._arrays:
            self._begin(arrays)
        request = self._server.request(self._settings.step_in(self._server.round))
        return encode_record({REQUEST: np.frombuffer(request, np.uint8)})

    def _order(self, contents: dict[int, RecordDict]) -> list[int]:
        """Node ids change from run to run, so rows go by the nodes' own indices. A node that lies
        about its index gains a tie-break, which no guarantee depends on."""

        def index(node: int) -> float:
            stated = contents[node].config_records.get(SENDER, ConfigRecord()).get("index")
            return stated if isinstance(stated, int) else math.inf

        return sorted(contents, key=index)

    def _update(self, contents: list[RecordDict]) -> tuple[ArrayRecord, dict[int, str]]:
        rows, malformed = [], {}
        for position, content in enumerate(contents):
            try:
                rows.append(self._read(content))
            except MalformedError as cause:
                malformed[position] = str(cause)
                rows.append(np.empty(0, self._dtype))

        def explain(faulty: list[int]) -> dict[int, str]:
            return {row: malformed.get(row) or _fault(rows[row]) for row in faulty}

        try:
            dropped = self._server.receive(rows)
        except _native.Faulty as faulty:
            raise TooManyFaultyError(explain(faulty.args[0]), self.f) from None
        learnt = self._server.learnt()
        self._arrays = encode_record({name: learnt[name] for name in "xyz"})
        return self._arrays, explain(dropped)

    def _read(self, content: RecordDict) -> Array:
        row = arrays_of(content, MESSAGE).get(MESSAGE)
        if row is None:
            raise MalformedError("did not answer with bilevel_reply")
        if row.ndim != 1 or row.dtype.kind != "f":
            raise MalformedError(f"has {row.dtype} of shape {quote(row.shape)}, not a float vector")
        with np.errstate(all="ignore"):
            return np.require(row, self._dtype, ["C", "A"])


def _fault(row: Array) -> str:
    return f"has the wrong length, {row.size}" if np.isfinite(row).all() else NOT_FINITE
