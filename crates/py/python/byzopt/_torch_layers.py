"""The layers of PyTorch whose output is not, as they come, a twice differentiable function of
their parameters."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrizations, parametrize, prune
from torch.nn.utils.spectral_norm import SpectralNorm
from torch.nn.utils.weight_norm import WeightNorm

_FIRST_ITERATIONS = 15
"""Of a spectral norm whose vectors may be far off. PyTorch's own start takes as many."""


class Layers:
    """Those among the modules of x and y."""

    def __init__(self, variables: Mapping[str, nn.Module]) -> None:
        modules = [module for variable in variables.values() for module in variable.modules()]
        hooks = [(hook, one) for one in modules for hook in one._forward_pre_hooks.values()]
        computing = WeightNorm, SpectralNorm, prune.BasePruningMethod
        self.hooks = [(hook, module) for hook, module in hooks if isinstance(hook, computing)]
        """Those that compute a weight before each call of their module."""
        self.spectral_hooks = [pair for pair in self.hooks if isinstance(pair[0], SpectralNorm)]
        chains = (one for one in modules if isinstance(one, parametrize.ParametrizationList))
        self.spectral_chains = [chain for chain in chains if any(map(_is_iterated, chain))]
        self.has_iterated = False
        self.embeddings = [module for module in modules if _has_max_norm(module)]

        # Only y needs a second derivative.
        lower = list(variables["y"].modules()) if "y" in variables else []
        candidates = lower + [hook for one in lower for hook in one._forward_pre_hooks.values()]
        norms = WeightNorm, parametrizations._WeightNorm
        self.weight_norms = [one for one in candidates if isinstance(one, norms)]

    def iterate_spectral_norms(self) -> bool:
        """Takes the power iterations of those in training mode. Tells if there are any."""
        with torch.no_grad():
            for _ in range(1 if self.has_iterated else _FIRST_ITERATIONS):
                for hook, module in self.spectral_hooks:
                    hook(module, ())
                for chain in self.spectral_chains:
                    chain()
        self.has_iterated = True
        return bool(self.spectral_hooks or self.spectral_chains)

    def bring_up_to_date(self) -> None:
        """Computes anew all that follows from the parameters."""
        self.iterate_spectral_norms()
        with torch.no_grad():
            for hook, module in self.hooks:
                hook(module, ())

    @contextmanager
    def as_functions(self) -> Iterator[None]:
        """Within the block each is a function of its current parameters, and changes nothing."""
        with ExitStack() as stack:
            # A power iteration in every call would make the loss depend on the calls before.
            steps = [step for chain in self.spectral_chains for step in chain if _is_iterated(step)]
            for norm in steps + [hook for hook, _ in self.spectral_hooks]:
                _override(stack, norm, "n_power_iterations", 0)
            # The second derivative of the fused weight norm takes the norms for constants.
            for norm in self.weight_norms:
                if isinstance(norm, WeightNorm):
                    _override(stack, norm, "compute_weight", partial(_hooked_weight_norm, norm))
                else:
                    _override(stack, norm, "forward", partial(_weight_norm, norm.dim))
            # `max_norm` shortens the stored rows, which autograd and the solver do not see.
            for module in self.embeddings:
                _override(stack, module, "forward", partial(_embed, module))
            # A loss may read a hook's weight before it calls the module, or never call it.
            for hook, module in self.hooks:
                hook(module, ())
            yield


@contextmanager
def without_cached_weights() -> Iterator[None]:
    """`autocast` and `parametrize.cached` keep what they made of a weight until their outermost
    block ends. If that block is around the run, they would serve the first round's for ever."""

    def clear() -> None:
        torch.clear_autocast_cache()
        parametrize._cache.clear()

    clear()
    try:
        yield
    finally:
        clear()


def _is_iterated(step: nn.Module) -> bool:
    return isinstance(step, parametrizations._SpectralNorm) and hasattr(step, "n_power_iterations")


def _has_max_norm(module: nn.Module) -> bool:
    is_plain = isinstance(module, nn.Embedding) and type(module).forward is nn.Embedding.forward
    return is_plain and module.max_norm is not None


def _override(stack: ExitStack, target: object, name: str, value: object) -> None:
    """Gives `target` an attribute until `stack` closes."""
    attributes = vars(target)
    if name in attributes:
        stack.callback(attributes.__setitem__, name, attributes[name])
    else:
        stack.callback(attributes.pop, name)
    attributes[name] = value


def _weight_norm(dim: int, length: Tensor, direction: Tensor) -> Tensor:
    return direction * (length / torch.norm_except_dim(direction, 2, dim))


def _hooked_weight_norm(hook: WeightNorm, module: nn.Module) -> Tensor:
    return _weight_norm(hook.dim, *(getattr(module, f"{hook.name}_{part}") for part in "gv"))


def _embed(module: Any, input: Tensor) -> Tensor:
    rows = nn.functional.embedding(
        input, module.weight, module.padding_idx, scale_grad_by_freq=module.scale_grad_by_freq
    )
    is_long = rows.detach().norm(module.norm_type, -1, keepdim=True) > module.max_norm
    # The norm of a row of zeros has no derivative, so the short rows are kept out of it.
    norms = torch.where(is_long, rows, 1).norm(module.norm_type, -1, keepdim=True)
    return torch.where(is_long, rows * (module.max_norm / (norms + 1e-7)), rows)
