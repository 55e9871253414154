"""The neural baseline: a small convolutional network on the unchanged images.

It is told what the weighted forests are told: each training image's class and colour.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from analysis._arrays import Integers
from analysis._replication.forest.images import BiasedImages, Scale
from analysis._replication.forest.trial import Arm, Plans, Recipe, Trial, try_out, tune
from analysis.datasets._images import Shape
from analysis.forest import joint_weights

if TYPE_CHECKING:
    from torch import Tensor, nn

CHANNELS = (16, 32)
BATCH_SIZE = 64
LEARNING_RATE = 0.01
_WEIGHT_DECAY = 0.05
_DROPOUT = 0.3


@dataclass(frozen=True)
class ConvolutionalNetwork:
    layers: "nn.Module"
    shape: Shape

    def logits(self, features: NDArray[np.uint8]) -> "Tensor":
        import torch

        images = torch.from_numpy(features.reshape(-1, *self.shape) / np.float32(255))
        logits: Tensor = self.layers(images.permute(0, 3, 1, 2))
        return logits

    def predict(self, features: NDArray[np.uint8]) -> Integers:
        batches = (features[rows] for rows in gen_batches(len(features), BATCH_SIZE))
        return np.concatenate([self.logits(batch).argmax(dim=1).numpy() for batch in batches])


def run_networks(plans: Plans, scale: Scale, seeds: Sequence[int]) -> dict[str, Arm]:
    def run(splits: BiasedImages, recipe: Recipe, seed: int) -> Trial:
        return try_out(train(splits, scale.n_batches, recipe.strength, seed), splits)

    return tune(run, plans, scale, seeds)


def train(splits: BiasedImages, n_batches: int, strength: float, seed: int) -> ConvolutionalNetwork:
    """Draw the batches by the joint weights, and take what they leave of the bias off the loss."""
    import torch

    images = splits.train
    weights = joint_weights(images.labels, images.colors, strength)
    batches = np.random.default_rng(seed).choice(
        len(weights), (n_batches, BATCH_SIZE), p=weights / weights.sum()
    )
    # With the log of each group's weight added to the logits, colour alone explains nothing more.
    totals = np.zeros((splits.n_levels, splits.n_classes), np.float32)
    np.add.at(totals, (images.colors, images.labels), weights)
    offsets = torch.from_numpy(totals).log()

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = ConvolutionalNetwork(_layers(splits.shape, splits.n_classes), splits.shape)
        optimizer = torch.optim.AdamW(
            network.layers.parameters(), weight_decay=_WEIGHT_DECAY, fused=True
        )
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, n_batches)
        for rows in batches:
            logits = network.logits(images.features[rows]) + offsets[images.colors[rows]]
            loss = torch.nn.functional.cross_entropy(logits, torch.from_numpy(images.labels[rows]))
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
            schedule.step()
    network.layers.eval().requires_grad_(False)
    return network


def _layers(shape: Shape, n_classes: int) -> "nn.Module":
    from torch import nn

    first, second = CHANNELS
    height, width, channels = shape
    return nn.Sequential(
        nn.Conv2d(channels, first, 5, stride=2, padding=2),
        nn.BatchNorm2d(first),
        nn.ReLU(),
        nn.Conv2d(first, second, 3, padding=1),
        nn.MaxPool2d(2),
        nn.BatchNorm2d(second),
        nn.ReLU(),
        nn.Flatten(),
        nn.Dropout(_DROPOUT),
        nn.Linear(second * ((height + 1) // 4) * ((width + 1) // 4), n_classes),
    )
