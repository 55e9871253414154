"""From recordings to rows: a summary of each two seconds, and splits that keep overlaps apart."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from analysis._arrays import Floats, Integers, Mask
from analysis.datasets._bundled import HERTZ, Recording, load_smartwatch

WINDOW = 2 * HERTZ  # samples
QUANTILES = (0, 0.25, 0.5, 0.75, 1)
AMPLITUDES = 8
# A mirror reverses acceleration along the forearm, and turning about the other two axes.
MIRROR = np.array([-1, 1, 1, 1, -1, -1])


@dataclass(frozen=True, eq=False)
class Windows:
    features: Floats
    wearer: Integers
    exercise: Integers
    arm: Integers
    start: Integers  # its first sample in its recording
    length: Integers  # of its recording

    def __getitem__(self, rows: Mask | Integers) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    def blocks(self, count: int) -> Integers:
        """Which of `count` equal stretches of its recording holds each window; -1 if none does."""
        first, last = (at * count // self.length for at in (self.start, self.start + WINDOW - 1))
        return np.where(first == last, first, -1)


def cut_windows(wearers: Collection[int], stride: int, *, mirrored: bool = False) -> Windows:
    """A window every `stride` samples, from each recording of these wearers."""
    chosen = [each for each in load_smartwatch().recordings if each.wearer in wearers]
    columns = zip(*(_columns(each, stride, mirrored) for each in chosen), strict=True)
    return Windows(*map(np.concatenate, columns))


def _columns(recording: Recording, stride: int, mirrored: bool) -> tuple[NDArray[Any], ...]:
    signals = recording.signals.astype(np.float64) * (MIRROR if mirrored else 1)
    windows = sliding_window_view(signals, WINDOW, axis=0)[::stride]
    start = stride * np.arange(len(windows))
    labels = np.broadcast_arrays(
        recording.wearer, recording.exercise, recording.arm, start, len(signals)
    )
    return summarise(windows), *labels


def summarise(windows: Floats) -> Floats:
    """Each axis's quantiles, deviation and slowest Fourier amplitudes, and the axes' correlations.

    `windows` has shape (n_windows, n_axes, WINDOW).
    """
    centred = windows - windows.mean(axis=2, keepdims=True)
    deviations = centred.std(axis=2, keepdims=True)
    quantiles = np.moveaxis(np.quantile(windows, QUANTILES, axis=2), 0, 2)
    amplitudes = np.abs(np.fft.rfft(centred))[:, :, 1 : AMPLITUDES + 1] / WINDOW
    standard = centred / deviations
    correlations = standard @ standard.transpose(0, 2, 1) / WINDOW
    by_axis = np.concatenate([quantiles, deviations, amplitudes], axis=2)
    above_diagonal = correlations[:, *np.triu_indices(windows.shape[1], 1)]
    return np.hstack([by_axis.reshape(len(windows), -1), above_diagonal])
