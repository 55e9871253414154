"""The smartwatch chapter's entry in the report. Neither post uses real data, so all is ours."""

import pandas as pd

from analysis._document.claims import Finding
from analysis._replication.study import Study, of_one_run
from analysis._replication.watch.arm import resist_arm
from analysis._replication.watch.figures import arm, erasers
from analysis._replication.watch.quantities import WatchResults, quantities
from analysis._replication.watch.settings import WatchSettings
from analysis._replication.watch.wearer import SPLITS, erase_wearer
from analysis._steps.running import Steps

# fmt: off
CLAIMS = (
    Finding("watch-leace", "The wearer after LEACE, by the best of three probes (%)",
            "fig-watch-erasers"),
    Finding("watch-transport", "The wearer after transport, by the same probes (%)",
            "fig-watch-erasers"),
    Finding("watch-transport-kept",
            "The exercise after transport, which was never told it, by the same probes (%)",
            "fig-watch-erasers"),
    Finding("watch-transport-time",
            "The wearer after transport, when the probes get later windows than it did (%)",
            "fig-watch-erasers"),
    Finding("watch-tuned-weighting",
            "Accuracy on a new wearer’s other arm, with tuned weighting (%)", "fig-watch-arm"),
    Finding("watch-feedback-gain",
            "What the best feedback on validation adds to that (points)", "fig-watch-arm"),
    Finding("watch-logistic", "The same accuracy, of weighted logistic regression (%)",
            "fig-watch-arm"),
    Finding("watch-mirrored",
            "The same, of a plain forest that also sees each window’s mirror image (%)",
            "fig-watch-arm"),
)
# fmt: on


def run(settings: WatchSettings, steps: Steps) -> WatchResults:
    methods = steps.start_each(resist_arm, {"Learn with a rare arm": (settings,)})
    splits = {f"Erase the wearer, split by {split}": (settings, split) for split in SPLITS}
    return WatchResults(settings, pd.concat(steps.run_each(erase_wearer, splits)), *methods())


WATCH = Study[WatchSettings, WatchResults](
    name="watch",
    settings=WatchSettings(),
    run=run,
    quantities=quantities,
    tolerance=lambda name, published: of_one_run(published),  # its values are wearers, not seeds
    claims=CLAIMS,
    figures=(erasers, arm),
)
