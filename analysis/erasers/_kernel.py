"""A rival to transport: a projection under which the levels look alike to a kernel.

It follows the idea of LEOPARD (Saillenfest and Lemberger 2025): LEACE first, and then an orthogonal
projection of a given rank, trained to shrink the maximum mean discrepancy between the levels. It is
our own small version, not the authors' code, and it makes no use of a task.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from analysis._arrays import Floats, Integers
from analysis.erasers._eraser import Eraser
from analysis.erasers._leace import LeaceEraser
from analysis.spectral._covariance import NOISE_FLOOR

SEARCHED_AXES = 64  # the projection is sought among this many principal axes, or twice its rank
BATCH_ROWS = 256
BANDWIDTHS = (0.25, 1.0)  # squared, as shares of the mean squared distance between rows
LEARNING_RATE = 0.03


class KernelEraser(Eraser):
    """Keep the `rank` directions in which the levels' kernel means are closest.

    Training starts from the leading principal axes, so fewer `steps` keep more variance.
    """

    _kind = "kernel"
    _arrays = ("mean", "encoder", "decoder")

    def __init__(self, rank: int = 8, *, steps: int = 200, random_state: Any = None) -> None:
        self.rank = rank
        self.steps = steps
        self.random_state = random_state

    def _fit(self, features: Floats, concept: Integers, task: Integers) -> None:
        leace = LeaceEraser().fit(features, concept)
        centred = leace(features) - leace.mean_
        variances, axes = np.linalg.eigh(centred.T @ centred)
        varying = axes[:, variances > NOISE_FLOOR * variances[-1]]
        axes = varying[:, ::-1][:, : max(SEARCHED_AXES, 2 * self.rank)]
        kept = axes @ self._train(centred @ axes, concept)
        self.mean_, self.decoder_ = leace.mean_, kept.T
        self.encoder_ = kept - leace.score_ @ (leace.shift_ @ kept)

    def _edit(self, rows: Any, fitted: SimpleNamespace) -> Any:
        return fitted.mean + (rows - fitted.mean) @ fitted.encoder @ fitted.decoder

    def _train(self, scores: Floats, concept: Integers) -> Floats:
        """Orthonormal columns, by Adam on batches that hold as many rows of each level."""
        import torch

        random = check_random_state(self.random_state)
        members = [np.flatnonzero(concept == level) for level in range(concept.max() + 1)]
        each = max(2, BATCH_ROWS // len(members))
        # Summed against a kernel matrix, these give the unbiased estimate of the discrepancy.
        same = torch.kron(torch.eye(len(members)), torch.ones(each, each))
        signs = (same / (each - 1) - (1 - same) / (len(same) - each)).fill_diagonal_(0) / len(same)

        rows = torch.tensor(scores / scores.std(), dtype=torch.float32)
        free = torch.eye(rows.shape[1])[:, : self.rank].clone().requires_grad_()
        optimizer = torch.optim.Adam([free], lr=LEARNING_RATE)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, self.steps)
        with torch.enable_grad():
            for _ in range(self.steps):
                batch = np.concatenate([random.choice(level, each) for level in members])
                projected = rows[batch] @ torch.linalg.qr(free).Q
                lengths = projected.square().sum(1)
                distances = lengths[:, None] + lengths - 2 * projected @ projected.T
                distances = distances / distances.mean()
                kernel = sum(torch.exp(-distances / width) for width in BANDWIDTHS)
                optimizer.zero_grad()
                torch.autograd.backward((signs * kernel).sum())
                optimizer.step()
                schedule.step()
        return np.linalg.qr(free.detach().numpy().astype(np.float64)).Q
