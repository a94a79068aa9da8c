"""Differentiating and searching autograd's graph."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

Node = Any
"""One operation of the backward pass."""


def gradients(
    outputs: list[Tensor],
    inputs: list[Tensor],
    weights: list[Tensor] | None = None,
    create_graph: bool = False,
    retain_graph: bool | None = None,
) -> Sequence[Tensor | None]:
    """Of the weighted sum of `outputs`; None for an input that it does not depend on."""
    live = [index for index, output in enumerate(outputs) if output.requires_grad]
    if not live or not inputs:
        return [None] * len(inputs)
    return torch.autograd.grad(
        [outputs[index] for index in live],
        inputs,
        None if weights is None else [weights[index] for index in live],
        retain_graph=retain_graph,
        create_graph=create_graph,
        allow_unused=True,
    )


def or_zeros(parts: Sequence[Tensor | None], like: list[Tensor]) -> list[Tensor]:
    pairs = zip(parts, like, strict=True)
    return [torch.zeros_like(tensor) if part is None else part.to_dense() for part, tensor in pairs]


def nodes_between(loss: Tensor, leaves: list[Tensor]) -> list[Node]:
    """The operations on the paths from `leaves` to `loss`. Equal graphs give the same order."""
    if loss.grad_fn is None:
        return []
    wanted = set(map(id, leaves))
    consumers: dict[Node, list[Node]] = {loss.grad_fn: []}
    waiting: list[Node] = [loss.grad_fn]
    found: list[Node] = []
    while waiting:
        node = waiting.pop()
        inputs = node.next_functions
        if not inputs and id(getattr(node, "variable", None)) in wanted:
            found.append(node)
        for source, _ in inputs:
            if source in consumers:
                consumers[source].append(node)
            elif source is not None:
                consumers[source] = [node]
                waiting.append(source)
    between: dict[Node, None] = {}
    while found:
        for node in consumers[found.pop()]:
            if node not in between:
                between[node] = None
                found.append(node)
    return list(between)


def not_twice_differentiable(cause: str) -> RuntimeError:
    return RuntimeError(f"lower cannot be differentiated twice, as the solvers need: {cause}")
