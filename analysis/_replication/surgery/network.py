"""A network of one layer of prototypes under the Yat kernel, and a linear readout.

This imports no protocol, so that editing one retrains nothing.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from analysis._arrays import Floats, Integers
from analysis.datasets._images import Source, image_set

if TYPE_CHECKING:
    from torch import Tensor

WHITE = 255

Array = TypeVar("Array", Floats, "Tensor")


@dataclass(frozen=True)
class Training:
    """The network's size and its AdamW schedule."""

    prototypes: int = 256
    epochs: int = 12
    batch_size: int = 256
    learning_rate: float = 0.01
    weight_decay: float = 1e-4
    initial_deviation: float = 1 / 16
    initial_kernel_constant: float = 0.5


def yat_kernel(inputs: Array, prototypes: Array, offset: Array, softening: Array) -> Array:
    """(w · x + b)² / (‖x − w‖² + ε) for each input x and prototype w, as (n, n_prototypes)."""
    dots = inputs @ prototypes.T
    distances = (inputs**2).sum(1)[:, None] - 2 * dots + (prototypes**2).sum(1)
    kernel: Array = (dots + offset) ** 2 / (distances.clip(0) + softening)
    return kernel


@dataclass(frozen=True)
class Network:
    """Trained parameters as plain arrays, so that using them needs no torch."""

    prototypes: Floats  # (n_prototypes, n_inputs)
    offset: Floats  # b, a scalar
    softening: Floats  # ε, a scalar
    weight: Floats  # (n_classes, n_prototypes)
    bias: Floats  # (n_classes,)

    def features(self, inputs: Floats) -> Floats:
        """The kernel layer's output, as (n_samples, n_prototypes)."""
        return yat_kernel(inputs, self.prototypes, self.offset, self.softening)


def train_on_images(source: Source, n_images: int, training: Training, seed: int) -> Network:
    train = image_set(source).train
    pixels = np.divide(train.features[:n_images], WHITE, dtype=np.float32)
    return train_network(pixels, train.labels[:n_images], training, seed)


def train_network(inputs: ArrayLike, labels: Integers, training: Training, seed: int) -> Network:
    """Minimise cross-entropy on (n_samples, n_inputs) inputs with labels in range(n_classes)."""
    import torch
    from torch.nn.functional import cross_entropy, linear, softplus

    generator = torch.Generator().manual_seed(seed)
    deviation = training.initial_deviation

    def truncated_normal(*shape: int) -> "Tensor":
        return torch.nn.init.trunc_normal_(
            torch.empty(shape), 0, deviation, -2 * deviation, 2 * deviation, generator
        )

    x, y = torch.as_tensor(inputs, dtype=torch.float32), torch.tensor(labels, dtype=torch.int64)
    prototypes = truncated_normal(training.prototypes, x.shape[1])
    weight = truncated_normal(int(labels.max()) + 1, training.prototypes)
    bias = torch.zeros(len(weight))
    # b and ε are learned through softplus, which keeps them positive.
    constants = torch.full((2,), math.log(math.expm1(training.initial_kernel_constant)))
    optimizer = torch.optim.AdamW(
        [parameter.requires_grad_() for parameter in (prototypes, constants, weight, bias)],
        lr=training.learning_rate,
        weight_decay=training.weight_decay,
        fused=True,
    )

    # Threads change the order of sums, and so the network.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        for _ in range(training.epochs):
            order = torch.randperm(len(x), generator=generator)
            for batch in torch.split(order, training.batch_size):
                features = yat_kernel(x.index_select(0, batch), prototypes, *softplus(constants))
                optimizer.zero_grad()
                torch.autograd.backward(cross_entropy(linear(features, weight, bias), y[batch]))
                optimizer.step()
    finally:
        torch.set_num_threads(threads)

    learned = (prototypes, *softplus(constants), weight, bias)
    return Network(*(tensor.detach().numpy().astype(np.float64) for tensor in learned))
