"""How many attackers a sample of the clients can hold."""

from . import _native


def sample_tolerance(n: int, f: int, sample: int, rounds: int, risk: float) -> int:
    """The f to give a rule when each round draws `sample` of `n` clients, of which `f` attack.

    With a probability of at least 1 − `risk`, none of the `rounds` samples holds more attackers.
    The draws must be uniform, and the attackers must be unable to foresee or steer them.

    Raises:
        ValueError: If the attackers could be half of a sample, which no rule tolerates.
    """
    tolerance = _native.attackers_in_samples(n, f, sample, rounds, risk)
    if 2 * tolerance >= sample:
        raise ValueError(
            f"a sample of {sample} may hold {tolerance} of the {f} attackers, and no rule "
            "tolerates half; draw more clients, or accept a greater risk"
        )
    return tolerance
