"""Refusing a class that inherits from one of our strategies and from another, and would lose one."""

from flwr.server import strategy as legacy
from flwr.serverapp import strategy as current

_HOOKS = ("configure_train", "aggregate_train", "configure_fit", "aggregate_fit")
# Flower's strategies that are a robust rule themselves, and do nothing else.
OWN_RULES = {"Bulyan", "FedMedian", "FedTrimmedAvg", "Krum", "MultiKrum"}


def owner(cls: type, method: str) -> type:
    """The class whose `method` instances of `cls` run."""
    return next(base for base in cls.__mro__ if method in vars(base))


def is_flowers(cls: type) -> bool:
    return cls.__module__.startswith("flwr.")


def refuse_hidden_methods(cls: type, ours: type) -> None:
    """`ours` is the class in which the rule runs. Its hooks call those of no later base class."""
    at = cls.__mro__.index(ours)
    advice = "wrap the strategy instead, as in Robust(FedAdam(), rule, f)"
    for base in cls.__mro__[:at]:
        if is_flowers(base) and "aggregate_train" in vars(base):
            source = f"takes aggregate_train from Flower's {base.__name__}"
            raise TypeError(f"{cls.__name__} {source}, and so would never run the rule; {advice}")
    # These only aggregate, and the rule is there to take their place.
    harmless = {current.Strategy, current.FedAvg, *(getattr(current, name) for name in OWN_RULES)}
    for base in cls.__mro__:
        is_hidden = base in cls.__mro__[at + 1 :] and issubclass(base, current.Strategy)
        is_lost = issubclass(base, legacy.Strategy) and is_flowers(base) or is_hidden
        if is_lost and base not in harmless and not vars(base).keys().isdisjoint(_HOOKS):
            lost = f"would never run the training hooks of {base.__name__} with the rule"
            raise TypeError(f"{cls.__name__} {lost}; {advice}")
