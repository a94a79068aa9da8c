"""A small classifier on made-up data. The features are small, and so are the running variances."""

import torch
from torch import nn

FEATURES, CLASSES = 8, 3


def network() -> nn.Module:
    torch.manual_seed(0)
    hidden = [nn.Linear(FEATURES, 16, bias=False), nn.BatchNorm1d(16, momentum=0.5), nn.ReLU()]
    return nn.Sequential(*hidden, nn.Linear(16, CLASSES))


def data(part: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Each class lies around one of the axes."""
    generator = torch.Generator().manual_seed(part)
    labels = torch.randint(CLASSES, (256,), generator=generator)
    noise = torch.randn(256, FEATURES, generator=generator)
    return 0.1 * torch.eye(FEATURES)[labels] + 0.025 * noise, labels


def train(model: nn.Module, part: int) -> float:
    """One epoch of SGD. Returns the last loss."""
    features, labels = data(part)
    for inputs, targets in zip(features.chunk(8), labels.chunk(8), strict=True):
        model.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs), targets)
        torch.autograd.backward(loss)
        with torch.no_grad():
            for parameter in model.parameters():
                parameter.sub_(torch.as_tensor(parameter.grad), alpha=0.1)
    return loss.item()


def accuracy(model: nn.Module) -> float:
    features, labels = data(1000)
    with torch.no_grad():
        return float((model.eval()(features).argmax(1) == labels).float().mean())
