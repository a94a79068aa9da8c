"""The server's half of a bilevel solver."""

import math
import secrets
from dataclasses import replace
from typing import Any

import numpy as np
from flwr.app import ArrayRecord, ConfigRecord, Message, RecordDict

from .. import _native
from .._entry import Array
from .._faults import NOT_FINITE, MalformedError, TooManyFaultyError, quote
from .._settings import MOMENTUM, Settings, Step, Triple
from .._solve import ROUNDS_OF_EVIDENCE
from .._variable import starting_point, variable
from ._arrays import array_record, decode_record, encode_record
from ._checkpoint import State
from ._outcome import Outcome, log
from ._replies import NodeId
from ._strategy import TolerantStrategy

Point = tuple[Array, Array, Array]

REQUEST, MESSAGE, SENDER = "byzopt.request", "byzopt.message", "byzopt.sender"
RUN = "byzopt.run"

# A message has at most the values of x, y and z, and in ADBO one more for each cut.
_MAX_CUTS = 1 << 16
# What a checkpoint holds of a run, beside the server and its point.
_PROGRESS = (
    *("_run_name", "_last_round", "_step", "_largest_step"),
    *("_has_stepped", "_last_replies", "_has_judged_rule"),
)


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


def _point(arrays: ArrayRecord) -> Point:
    if not {"x", "y"} <= set(arrays):
        raise ValueError("the arrays must hold x and y; make them with byzopt.flower.pack(x, y)")
    x, y, z = starting_point(arrays["x"].numpy(), arrays["y"].numpy())
    return x, y, arrays["z"].numpy().astype(z.dtype).reshape(-1) if "z" in arrays else z


class BilevelStrategy(TolerantStrategy):
    """Runs a solver across nodes that answer with `bilevel_reply`. Its arrays are flat x, y and z.

    The arguments are those of `byzopt.solve`, and `options` those of `RobustStrategy` but for
    `weights`, `share` and `explain`, with `fraction_evaluate=0` by default. A round of Flower is
    one synchronous exchange, and so one round of the BR-FedBi solvers. Nodes learn `seed`, so a
    randomised rule draws from `rule_seed`, which is a fresh secret by default.
    """

    _last_replies = 0
    _has_judged_rule = False
    _is_restored = False
    """Whether the state comes from a file, so that the arrays can only equal those returned last."""

    def __init__(
        self,
        solver: str,
        rule: str,
        f: int,
        step: Step,
        *,
        momentum: Triple = MOMENTUM,
        radius: float = math.inf,
        batch: int = 1,
        seed: int = 0,
        rule_seed: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__(rule, f, **{"fraction_evaluate": 0.0, **options})
        rule_seed = secrets.randbits(64) if rule_seed is None else rule_seed
        self._settings = Settings(
            solver, self.rule, f, step, momentum, radius, batch, seed, rule_seed
        )
        # A server on a stand-in point refuses bad settings here, not in the first round.
        self._begin(_point(pack(0.0, 0.0)))
        self._returned: ArrayRecord | None = None
        self._last_round: float = math.inf

    def _begin(self, point: Point) -> None:
        """Starts a run. The nodes tell it from other runs by its random name."""
        self._settings = replace(self._settings, rule=_native.rule_name(self.rule), f=self.f)
        settings = self._settings.for_native()
        self._server, self._point = _native.Server(point, settings), point
        self._run_name = np.frombuffer(secrets.token_bytes(16), np.uint8)
        self._has_stepped, self._largest_step = False, np.zeros(3)
        self._last_replies, self._has_judged_rule = 0, False
        self._step: list[float] = settings["step"]

    def _go_on(self, point: Point, f: int) -> None:
        """Continues the run from this point, with this f and the current rule."""
        settings = replace(self._settings, rule=_native.rule_name(self.rule), f=f)
        changed = (settings.rule, settings.f) != (self._settings.rule, self._settings.f)
        if changed or not _is_same(point, self._point):
            self._take_over(self._server.state(), str(self._settings.rule), point, settings)

    def _take_over(self, state: bytes, rule: str, point: Point, settings: Settings) -> None:
        """Makes a new server, which goes on from the `state` of one that had this `rule`."""
        server = _native.Server(point, {**settings.for_native(), "step": self._step})
        server.take_over(state, same_rule=settings.rule == rule)
        self._server, self._settings, self._point = server, settings, point

    def _kind(self) -> str:
        return f"BilevelStrategy({_native.solver_name(self._settings.solver)!r})"

    def _state_to_save(self) -> State:
        progress = {name: getattr(self, name) for name in _PROGRESS}
        server = self._server.state(), self._settings.rule, self._point
        seed = self._settings.rule_seed
        return super()._state_to_save() | {
            "server": server,
            "rule_seed": seed,
            "progress": progress,
        }

    def _restore_saved(self, state: State) -> None:
        super()._restore_saved(state)
        vars(self).update(state["progress"])
        settings = replace(self._settings, rule_seed=state["rule_seed"])
        server, rule, point = state["server"]
        self._take_over(server, rule, point, settings)
        self._is_restored = True

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_server": self._server.state(), "_returned": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _is_restored=True)
        self._take_over(state["_server"], str(self._settings.rule), self._point, self._settings)

    def _broadcast(self, number: int, arrays: ArrayRecord) -> ArrayRecord:
        point = _point(arrays)
        # Within a run the numbers rise, and a subclass may copy or change the arrays between rounds.
        # When they start again, only the very arrays that were returned last continue the run.
        may_resume, self._is_restored = arrays is self._returned or self._is_restored, False
        is_resumed = may_resume and _is_same(point, self._point)
        if is_resumed or (number > self._last_round and _is_alike(point, self._point)):
            # No request depends on f, and the round's own comes with its replies.
            self._go_on(point, self._settings.f)
        else:
            self._begin(point)
        self._last_round, self._returned = number, arrays
        self._step = self._settings.step_in(self._server.round)
        self._largest_step = np.maximum(self._largest_step, self._step)
        request = np.frombuffer(self._server.request(self._step), np.uint8)
        return encode_record({REQUEST: request, RUN: self._run_name})

    def _adopt(self, number: int, arrays: ArrayRecord, messages: list[Message]) -> None:
        request = self._broadcast(number, arrays)
        for message in messages:
            message.content[REQUEST] = request

    def _order(self, contents: dict[int, RecordDict]) -> list[int]:
        """Node ids change from run to run, so rows go by the nodes' own indices. A node that lies
        about its index gains a tie-break, which no guarantee depends on."""

        def index(node: int) -> float:
            sender = contents[node].get(SENDER)
            stated = sender.get("index") if isinstance(sender, ConfigRecord) else None
            return stated if isinstance(stated, int) else math.inf

        return sorted(contents, key=index)

    def _update(self, contents: dict[NodeId, RecordDict], f: int) -> Outcome:
        self._go_on(self._point, f)
        rows, malformed = [], {}
        for position, content in enumerate(contents.values()):
            try:
                rows.append(self._read(content))
            except MalformedError as cause:
                malformed[position] = str(cause)
                rows.append(np.empty(0, self._point[0].dtype))
        overflowed = [position for position, row in enumerate(rows) if not np.isfinite(row).all()]

        def explain(faulty: list[int]) -> dict[int, str]:
            reasons = malformed | dict.fromkeys(overflowed, NOT_FINITE)
            return {at: reasons.get(at, _wrong_length(rows[at])) for at in faulty}

        if overflowed and self._has_stepped and (sign := self._sign_of_divergence(rows, f)):
            return self._diverged(sign, malformed)
        try:
            dropped, kappa = self._server.receive(rows)
        except OverflowError as cause:
            return self._diverged(str(cause), malformed)
        except _native.Faulty as error:
            faulty = explain(error.args[0])
            certain = {at: reason for at, reason in faulty.items() if at not in overflowed}
            if len(certain) > f or not self._step_matters():
                raise TooManyFaultyError(faulty, f) from None
            counts = f"{len(overflowed)} of {len(rows)} replies"
            return self._diverged(f"the values overflowed in {counts}", certain)
        learnt = self._server.learnt()
        self._point, self._has_stepped = (learnt["x"], learnt["y"], learnt["z"]), True
        arrays = self._returned = encode_record(dict(zip("xyz", self._point, strict=True)))
        self._last_replies = len(rows)
        if self._server.round % ROUNDS_OF_EVIDENCE == 0 < self._server.round:
            self._warn_of_owned_entries()
        return Outcome(lambda: arrays, explain(dropped), kappa)

    def _end_run(self) -> None:
        super()._end_run()
        self._warn_of_owned_entries()

    def _warn_of_owned_entries(self) -> None:
        """Once in a run, if the rule harms entries of x that only one node's replies move."""
        if self._has_judged_rule or not self._last_replies:
            return
        if self._server.learnt()["sees_owned_entries"]:
            self._has_judged_rule, rule, f = True, self._settings.rule, self._settings.f
            harm = _native.Simulation.ownership_warning(str(rule), self._last_replies, f, f)
            if harm is not None:
                log.warning("%s", harm)

    def _read(self, content: RecordDict) -> Array:
        array = array_record(content, MESSAGE).get(MESSAGE)
        if array is None:
            raise MalformedError("did not answer with bilevel_reply")
        row = decode_record(ArrayRecord({MESSAGE: array}))[MESSAGE]
        if row.ndim != 1 or row.dtype.kind != "f":
            raise MalformedError(f"has {row.dtype} of shape {quote(row.shape)}, not a float vector")
        if row.size > sum(values.size for values in self._point) + _MAX_CUTS:
            raise MalformedError(_wrong_length(row))
        with np.errstate(all="ignore"):
            return np.require(row, self._point[0].dtype, ["C", "A"])

    def _sign_of_divergence(self, rows: list[Array], f: int) -> str | None:
        """Values whose squares overflow, which is where `solve` gives up too. So far out, one honest
        node overflows before the others, and must not be dropped for it."""
        limit = math.sqrt(np.finfo(self._point[0].dtype).max)

        def is_beyond(values: Array) -> bool:
            return not abs(values).max(initial=0) <= limit

        for name, values in zip("xyz", self._point, strict=True):
            if is_beyond(values):
                return f"{name} grew past {limit:.0e}"
        beyond = sum(map(is_beyond, rows))
        return f"{beyond} of {len(rows)} replies grew past {limit:.0e}" if beyond > f else None

    def _step_matters(self) -> bool:
        """Whether a step has moved the point, or the request has the nodes take local steps."""
        request = self._server.request
        return self._has_stepped or request([0.0, 0.0, 0.0]) != request(self._step)

    def _diverged(self, sign: str, faulty: dict[int, str]) -> Outcome:
        x, y, z = self._largest_step
        advice = f"lower the step, which was up to {x:g} for x, {y:g} for y and {z:g} for z"
        return Outcome(None, faulty, skipped=f"the run diverged: {sign}; {advice}")


def _is_alike(first: Point, second: Point) -> bool:
    return all((a.size, a.dtype) == (b.size, b.dtype) for a, b in zip(first, second, strict=True))


def _is_same(first: Point, second: Point) -> bool:
    return _is_alike(first, second) and all(map(np.array_equal, first, second))


def _wrong_length(row: Array) -> str:
    return f"has the wrong length, {row.size}"
