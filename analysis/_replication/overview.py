"""The opening figure: each post's question, its answer, and ours."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from numpy.typing import NDArray

from analysis._document.figure import Drawing, figure
from analysis._document.marks import chance_line, seed_bars, show_image
from analysis._document.style import BLUE, GREEN, GREY, SMALL_TYPE, canvas, is_narrow
from analysis.datasets._bundled import CLASS_NAMES, SIDE, read_images
from analysis.datasets._colored import PALETTE, paint_ink

_EXAMPLES = 5
# Each bar's label, the quantity that it shows, and its colour.
_NETWORK = (
    ("The network as trained", "unedited-pair-best", GREY),
    ("After the post’s erasure", "forget-16-strongest", BLUE),
    ("After our added step", "coded-pair-best", GREEN),
)
_FOREST = (
    ("Plain forest", "ordinary-conflicting", GREY),
    ("Rare colours weighted", "weighted-conflicting", GREY),
    ("… and the post’s penalty", "feedback-conflicting", BLUE),
    ("Weighted and tuned", "tuned-weighting", GREY),
    ("Our clean splits", "found-tests", GREEN),
    ("Images turned grey", "grey-reference", GREY),
)
SHOWN = tuple(name for _, name, _ in (*_NETWORK, *_FOREST))

Pictures = Mapping[str, NDArray[np.uint8]]


@figure(
    "overview",
    title="Two stubborn features, and how far each method gets",
    caption="""Blue bars are the posts' final methods, run on our models, and green bars are ours.
    In the first chart lower is better, and the erasure takes out the post's
    {{< var crossing-modes.value >}} patterns. The second shows our usual forest, in which the
    penalty adds little. Grey images work too, but that post's rules forbid them.""",
    alt="""Above, T-shirts and boots, and bars in which the post's edit hides almost nothing and our
    added step comes near guessing. Below, coloured digits, and bars in which the post's penalty
    adds little to weighting, and our method comes level with turning the images grey.""",
)
def overview(means: Mapping[str, float]) -> Drawing:
    columns = ["method", "quantity", "color"]
    studies = {"network": _NETWORK, "forest": _FOREST}
    data = pd.concat(
        pd.DataFrame(rows, columns=columns).assign(study=name) for name, rows in studies.items()
    )
    data["percent"] = data["quantity"].map(means)

    static = canvas(3.0, narrow_height=4.9)
    above, below = static.subfigures(2, hspace=0.08, height_ratios=(1, 1.35), squeeze=False).flat
    network = _row(above, "Can a network forget which is which?", _clothes())
    _bars(network, data[data["study"] == "network"], "Told apart by our best test, %", 50)
    forest = _row(below, "Can a forest ignore the colour?", _digits())
    _bars(forest, data[data["study"] == "forest"], "Right when the colour misleads, %", 10)
    return Drawing(static, data[["study", "method", "percent"]].round(2))


def _clothes() -> Pictures:
    test = read_images("fashion_mnist", "t10k")
    images = test.features.reshape(-1, SIDE, SIDE)
    pair = ("T-shirt", "Ankle boot")
    return {f"{name}s": images[test.labels == CLASS_NAMES.index(name)] for name in pair}


def _digits() -> Pictures:
    test = read_images("mnist", "t10k")
    digits = np.arange(0, 2 * _EXAMPLES, 2)
    grey = np.stack([test.features[test.labels == digit][0] for digit in digits])
    colors = {
        "In training, colour gives it away": digits,
        "In the test, it does not": np.roll(digits, 2),
    }
    return {
        title: paint_ink(grey, PALETTE[each]).reshape(-1, SIDE, SIDE, 3)
        for title, each in colors.items()
    }


def _row(part: SubFigure, question: str, pictures: Pictures) -> Axes:
    """Show the question and its pictures, and return the room that is left for the answer."""
    part.suptitle(question, x=0.005, ha="left", size=10.5)
    strips: Sequence[Axes]
    if is_narrow():
        problem, outcome = part.subfigures(2, height_ratios=(1, 2.4), squeeze=False).flat
        strips = problem.subplots(1, 2)
    else:
        problem, outcome = part.subfigures(1, 2, width_ratios=(1, 2.6), squeeze=False).flat
        strips = problem.subplots(2)
    for axes, (title, images) in zip(strips, pictures.items(), strict=True):
        show_image(axes, np.hstack(list(images[:_EXAMPLES])))
        axes.set_title(title, size=SMALL_TYPE if is_narrow() else 8.5, weight="normal", pad=3)
    answer: Axes = outcome.add_subplot()
    return answer


def _bars(axes: Axes, rows: pd.DataFrame, title: str, chance: float) -> None:
    seed_bars(axes, dict(zip(rows["method"], rows["percent"], strict=True)), rows["color"])
    chance_line(axes, chance)
    axes.set_xticks([chance], ["guessing"], size=SMALL_TYPE)
    axes.set_title(title, size=8.5, weight="normal", pad=3, loc="right" if is_narrow() else "left")
