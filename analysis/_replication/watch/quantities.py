"""The chapter's results. Where a quantity has several values, they are the wearers left out."""

from dataclasses import dataclass

import pandas as pd
from scipy.special import stdtrit

from analysis._document.claims import INTERVAL_LEVEL
from analysis._document.quantities import Named, Quantities, percent, setting, statement
from analysis._replication.watch.arm import CANDIDATES
from analysis._replication.watch.settings import DEVELOPMENT_WEARERS, WatchSettings
from analysis._replication.watch.windows import WINDOW
from analysis.datasets._bundled import HERTZ

NEAR_CHANCE = 5  # points


@dataclass(frozen=True)
class WatchResults:
    settings: WatchSettings
    probes: pd.DataFrame  # from `erase_wearer`
    methods: pd.DataFrame  # from `resist_arm`

    @property
    def chance(self) -> float:
        """Of naming the wearer."""
        return 100 / len(self.settings.wearers)

    def best_probes(self) -> pd.DataFrame:
        """Of the probes that every edit faces: by split and edit, a column for each question."""
        faced = self.probes[self.probes["probe"] != "trees"]
        return faced.pivot_table("accuracy", ["split", "edit"], "question", "max")


def quantities(results: WatchResults) -> Quantities:
    named = (*_setting(results), *_wearer(results), *_arm(results))
    return {f"watch-{name}": value for name, value in named}


def _setting(results: WatchResults) -> Named:
    settings = results.settings
    yield "wearers", f"{settings.wearers[0]} to {settings.wearers[-1]}"
    yield "development-wearers", f"{DEVELOPMENT_WEARERS[0]} to {DEVELOPMENT_WEARERS[-1]}"
    yield "window-seconds", setting(WINDOW / HERTZ)
    yield "hidden-units", setting(settings.hidden_units)
    yield "rank", setting(settings.rank)
    yield "share", setting(settings.share)
    yield "candidates", setting(len(CANDIDATES["tuned"]))
    yield "interval-level", setting(100 * INTERVAL_LEVEL)
    yield "chance", percent([results.chance], 0)


def _wearer(results: WatchResults) -> Named:
    best = results.best_probes()
    wearer, later = best["wearer"]["blocks"], best["wearer"]["time"]
    for edit in ("unedited", "leace", "transport", "kernel", "guess"):
        yield edit, percent([wearer[edit]])
    yield "transport-kept", percent([best["exercise"]["blocks"]["transport"]])
    yield "transport-time", percent([later["transport"]])
    trees = results.probes.query("probe == 'trees' & split == 'blocks'")
    yield "transport-trees", percent(trees["accuracy"])

    left = (wearer - results.chance) / (wearer["unedited"] - results.chance)
    yield "linear-edits-leave-most", statement([left[["leace", "principal"]].min() > 0.5])
    yield "transport-hides-most", statement([left["transport"] < 0.5])
    yield "time-leaks-more", statement([later["transport"] > wearer["transport"]])
    for edit in ("transport", "guess"):
        yield f"{edit}-near-chance", statement([wearer[edit] < results.chance + NEAR_CHANCE])


def _arm(results: WatchResults) -> Named:
    table = results.methods
    conflicting = table.pivot(index="wearer", columns="method", values="conflicting")
    yield "plain-aligned", percent(table.query("method == 'plain'")["aligned"])
    yield "tuned-weighting", percent(conflicting["tuned"])
    for method in ("plain", "clean", "logistic", "mirrored", "both"):
        yield method, percent(conflicting[method])
    yield "clean-falls-back", statement(table.query("method == 'clean'")["fell_back"])

    gains = {
        "weighting": conflicting["tuned"] - conflicting["plain"],
        "feedback": conflicting["feedback"] - conflicting["tuned"],
        "clean": conflicting["clean"] - conflicting["tuned"],
    }
    # Student's interval for the mean, as if the wearers' results were independent.
    t = stdtrit(len(conflicting) - 1, (1 + INTERVAL_LEVEL) / 2)
    for name, gain in gains.items():
        yield f"{name}-gain-is-clear", statement([gain.mean() > t * gain.sem()])
    gain = gains["feedback"]
    yield "feedback-gain", percent(gain)
    yield "feedback-gain-low", percent([gain.mean() - t * gain.sem()])
    yield "feedback-gain-high", percent([gain.mean() + t * gain.sem()])
