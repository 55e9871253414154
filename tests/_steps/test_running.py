import io
import os
import re
import threading
import time
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from functools import partial

import joblib
import numpy as np
import pytest
from rich.console import Console
from threadpoolctl import threadpool_info

from analysis._errors import CheckError, StubbornError
from analysis._steps import workers
from analysis._steps.progress import Timing
from analysis._steps.running import Steps
from analysis._store import Store

calls = []


def ramp(length):
    calls.append(length)
    if length < 0:
        raise KeyboardInterrupt
    return np.arange(length, dtype=float)


@pytest.fixture
def steps(tmp_path):
    calls.clear()
    return Steps(Store(tmp_path / "cache"))


@pytest.fixture
def two_workers(steps):
    with closing(Steps(steps.cache, workers=workers.Workers(2))) as side_by_side:
        yield side_by_side


def test_a_step_runs_once_for_each_argument(steps):
    lengths = [len(steps.run("ramp", ramp, length)) for length in (3, 4, 3)]
    assert lengths == [3, 4, 3]
    assert calls == [3, 4]
    assert [timing.cached for timing in steps.timings] == [False, False, True]


def test_an_interrupted_build_resumes(steps):
    with pytest.raises(KeyboardInterrupt):
        steps.run_each(ramp, {"first": (3,), "second": (-1,)})
    Steps(steps.cache).run("ramp", ramp, 3)
    assert calls == [3, -1]


@pytest.mark.parametrize(
    "damage",
    [lambda entry: b"", lambda entry: entry[:-9], lambda entry: entry[:900] + b"!" + entry[901:]],
    ids=["empty", "cut short", "one byte of the array"],
)
def test_a_damaged_entry_is_recomputed(steps, damage):
    steps.run("ramp", ramp, 500)
    (entry,) = steps.cache.folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert steps.run("ramp", ramp, 500).tolist() == list(range(500))
    assert calls == [500, 500]


def test_a_cache_that_cannot_be_written_is_done_without(steps):
    steps.cache.folder.write_text("a file where the folder should be")
    assert steps.run("ramp", ramp, 2).tolist() == [0, 1]


def test_workers_keep_the_order_and_share_the_cache(steps, two_workers):
    steps.run("four", np.isscalar, 4)
    answers = two_workers.run_each(np.isscalar, {"list": ([],), "four": (4,), "five": (5,)})
    assert answers == [False, True, True]
    cached = {timing.step: timing.cached for timing in two_workers.timings}
    assert cached == {"list": False, "four": True, "five": False}


def test_arithmetic_has_one_thread_whatever_the_user_has_set(two_workers, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    assert {pool["num_threads"] for pool in two_workers.run("threads", threadpool_info)} == {1}


def test_only_the_last_steps_of_a_queue_spread_over_the_cores(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    with closing(workers.Workers(2)) as pool:
        cores = [pool.call(partial(os.getenv, "LOKY_MAX_CPU_COUNT"), n) for n in (50, 1, 0)]
    assert cores == ["4", "4", "8"]


def test_steps_of_separate_tasks_run_at_the_same_time(two_workers, tmp_path):
    def meet(mine, theirs):
        mine.touch()
        deadline = time.monotonic() + 120
        while not theirs.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        return theirs.exists()

    a, b = tmp_path / "a", tmp_path / "b"
    tasks = [partial(two_workers.run, "a", meet, a, b), partial(two_workers.run, "b", meet, b, a)]
    assert two_workers.together(tasks) == [True, True]


def test_a_failure_does_not_wait_for_other_steps(two_workers):
    def step(fails):
        if fails:
            raise CheckError("off by one")
        time.sleep(3600)

    with pytest.raises(CheckError, match="off by one"):
        two_workers.run_each(step, {"endless": (False,), "failing": (True,), "queued": (False,)})


def test_closing_wakes_a_task_whose_steps_are_still_queued(two_workers):
    two_workers.start_each(time.sleep, {"busy": (3600,), "busy too": (3600,)})
    pending = two_workers.start_each(time.sleep, {"queued": (3600,)})

    def task():
        with suppress(CancelledError):
            pending()

    waiting = threading.Thread(target=task, daemon=True)
    waiting.start()
    two_workers.close()
    waiting.join(timeout=30)
    assert not waiting.is_alive()  # or the process would never exit after Ctrl-C


def test_a_killed_worker_is_explained(two_workers):
    with pytest.raises(StubbornError, match="want of memory"):
        two_workers.run("killed", os._exit, 1)


@pytest.mark.parametrize(("cores", "free", "count"), [(2, 24, 2), (16, 6, 3), (8, 1, 1)])
def test_workers_fit_the_cores_and_the_memory(monkeypatch, cores, free, count):
    monkeypatch.setattr(workers, "free_memory", lambda: free * 10**9)
    monkeypatch.setattr(joblib, "cpu_count", lambda: cores)
    assert workers.worker_count() == count


def progress(cache, earlier, *, terminal):
    screen = io.StringIO()
    steps = Steps(cache, Console(file=screen, force_terminal=terminal, width=100), earlier=earlier)
    steps.run("[bold]Fit, seed 1", ramp, 1)
    steps.run("[bold]Fit, seed 2", ramp, 1)
    with steps.timed("Render"):
        pass
    return re.sub(r"\d+\.\d s", "T", screen.getvalue())


EARLIER = [*[Timing("[bold]Fit, seed 0", 1, False)] * 2, Timing("Render", 6000, False)]


def test_a_log_counts_the_steps_and_gives_the_time_left(steps):
    lines = progress(steps.cache, EARLIER, terminal=False).splitlines()
    assert [" ".join(line.split()) for line in lines] == [
        "1/3 T [bold]Fit, seed 1 (about 99 min left)",
        "2/3 cached [bold]Fit, seed 2",
        "3/3 T Render",
    ]


def test_a_terminal_shows_them_while_a_step_runs(steps, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    assert "about 100 min left" in progress(steps.cache, EARLIER, terminal=True)


def test_without_an_earlier_build_nothing_is_guessed(steps):
    assert progress(steps.cache, (), terminal=False).splitlines()[-1].split() == ["T", "Render"]
