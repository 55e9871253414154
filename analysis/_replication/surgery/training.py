"""The training step. It has a module to itself, so that editing a protocol retrains nothing."""

from functools import cache

import numpy as np

from analysis._replication.surgery.network import Network, Training, train_network
from analysis.datasets._fashion import load_fashion_mnist

WHITE = 255

fashion_images = cache(load_fashion_mnist)  # unpacked once in each process, and only ever read


def train_on_fashion(training: Training, n_images: int, seed: int) -> Network:
    train = fashion_images().train
    pixels = np.divide(train.features[:n_images], WHITE, dtype=np.float32)
    return train_network(pixels, train.labels[:n_images], training, seed)
