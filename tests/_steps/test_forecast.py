import pytest

from analysis._steps.progress import Forecast, Timing

FITS = [Timing(f"Fit, penalty 5, seed {seed}", 10, False) for seed in range(100)]
EARLIER = [Timing("Load", 0, False), *FITS, Timing("Render", 20, False)]


def after(finished, workers=1):
    forecast = Forecast(EARLIER, workers)
    for timing in finished:
        forecast.strike(timing)
    return forecast.steps_left, forecast.seconds_left


def fits(count, seconds, cached=False):
    return [Timing(f"Fit, penalty 7, seed {seed}", seconds, cached) for seed in range(count)]


def test_workers_share_the_steps():
    assert [after([], workers) for workers in (1, 4)] == [(102, 1020), (102, 255)]


def test_a_slower_machine_lengthens_the_estimate():
    assert after(fits(50, seconds=30)) == (52, pytest.approx(3 * 520, rel=0.05))


def test_cached_steps_say_nothing_of_the_machine():
    assert after(fits(50, 30, cached=True)) == (52, 520)


def test_a_step_that_the_earlier_build_lacked_changes_nothing():
    assert after([Timing("Probe", 99, False), *fits(101, 10)]) == (2, 20)
