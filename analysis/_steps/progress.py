"""A line for each finished step and, in a terminal, the time that the rest will take."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

_PRIOR_SHARE = 0.02  # until this share of the work is done, the earlier pace counts for more


@dataclass(frozen=True)
class Timing:
    step: str
    seconds: float
    cached: bool


class Forecast:
    """What is left of an earlier build's steps, at this build's pace.

    Steps are matched by kind, since results may choose the settings that a label names.
    """

    def __init__(self, earlier: Sequence[Timing], workers: int) -> None:
        self._left, self._workers = defaultdict[str, list[float]](list), workers
        for timing in earlier:
            self._left[_kind(timing.step)].append(timing.seconds)
        self._taken = self._expected = _PRIOR_SHARE * sum(timing.seconds for timing in earlier)

    def strike(self, finished: Timing) -> None:
        if alike := self._left[_kind(finished.step)]:
            expected = alike.pop(0)
            if not finished.cached:
                self._taken += finished.seconds
                self._expected += expected

    @property
    def steps_left(self) -> int:
        return sum(map(len, self._left.values()))

    @property
    def seconds_left(self) -> float:
        return self._taken / self._expected * sum(map(sum, self._left.values())) / self._workers


def _kind(step: str) -> str:
    return step.partition(",")[0]


class Progress:
    """Without a forecast it gives neither a count nor the time left. Any thread may call it."""

    def __init__(self, console: Console, forecast: Forecast | None) -> None:
        self.timings: list[Timing] = []
        self._console, self._forecast = console, forecast
        self._has_begun: dict[str, bool] = {}  # for every unfinished step
        self._lock = threading.RLock()
        self._status = console.status("")

    @property
    def waiting(self) -> int:
        return list(self._has_begun.values()).count(False)

    @property
    def idle(self) -> bool:
        return not self._has_begun

    def queue(self, steps: Iterable[str]) -> None:
        with self._lock:
            self._has_begun.update(dict.fromkeys(steps, False))

    @contextmanager
    def running(self, step: str) -> Iterator[None]:
        with self._lock:
            self._has_begun[step] = True
            self._show()
        try:
            yield
        finally:
            with self._lock:
                self._has_begun.pop(step, None)
                self._show()

    def record(self, timing: Timing) -> None:
        with self._lock:
            self._has_begun.pop(timing.step, None)
            self.timings.append(timing)
            cost, count, left = "cached" if timing.cached else f"{timing.seconds:.1f} s", "", ""
            if forecast := self._forecast:
                forecast.strike(timing)
                total = len(self.timings) + forecast.steps_left
                count = f"{len(self.timings):>{len(str(total))}}/{total}"
                if forecast.steps_left and not (timing.cached or self._console.is_terminal):
                    left = f" ({_time_left(forecast.seconds_left)})"
            line = Text.assemble((f"{count}{cost:>8}  ", "dim"), timing.step, left)
            self._console.print(line, soft_wrap=True)

    def close(self) -> None:
        with self._lock:
            self._status.stop()

    def _show(self) -> None:
        if self.idle or not self._console.is_terminal:
            self.close()
            return
        left = f"{_time_left(self._forecast.seconds_left)}  " if self._forecast else ""
        running = "; ".join(step for step, has_begun in self._has_begun.items() if has_begun)
        self._status.update(
            Text.assemble(left, (running, "dim"), no_wrap=True, overflow="ellipsis")
        )
        self._status.start()


def _time_left(seconds: float) -> str:
    if seconds >= 90:
        return f"about {seconds / 60:.0f} min left"
    return f"about {5 * max(1, round(seconds / 5))} s left"
