"""Learning what a subclass sends, when it builds or filters the messages itself.

Flower hands `aggregate_train` only the replies. To judge them, a strategy must know the messages
that they answer, whichever class made those.
"""

from collections.abc import Callable, Iterable
from functools import wraps
from numbers import Integral
from typing import TYPE_CHECKING, Any

from flwr.app import ArrayRecord, Message

if TYPE_CHECKING:
    from ._strategy import TolerantStrategy

Hook = Callable[..., Iterable[Message]]


def noting_training(hook: Hook) -> Hook:
    @wraps(hook)
    def configure_train(self: "TolerantStrategy", *given: Any, **named: Any) -> list[Message]:
        self._forget_round()
        messages = self._sent = _admitted(self, hook(self, *given, **named))
        # An override may rename, reorder or add parameters, so these two are found by their types.
        arguments = [*given, *named.values()]
        number = next((int(one) for one in arguments if isinstance(one, Integral)), None)
        arrays = next((one for one in arguments if isinstance(one, ArrayRecord)), None)
        if messages:
            self._reason_to_skip = None
            if self._configured is None and number is not None and arrays is not None:
                self._open_round(number)
                self._adopt(number, arrays, messages)
        return list(messages)

    return configure_train


def noting_evaluation(hook: Hook) -> Hook:
    @wraps(hook)
    def configure_evaluate(self: "TolerantStrategy", *given: Any, **named: Any) -> list[Message]:
        self._draw = None
        self._sent = _admitted(self, hook(self, *given, **named))
        return list(self._sent)

    return configure_evaluate


def _admitted(strategy: "TolerantStrategy", messages: Iterable[Message]) -> list[Message]:
    return [one for one in messages if strategy._admits(one.metadata.dst_node_id)]
