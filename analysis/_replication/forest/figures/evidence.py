"""Where on an image a forest finds its evidence for one class: maps, and a record to recheck."""

import hashlib
from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import SymLogNorm
from matplotlib.figure import Figure as Canvas
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from analysis._arrays import Floats, Mask
from analysis._document.figure import Drawing, figure
from analysis._document.marks import color_bar, hide_axes, show_image
from analysis._document.style import DARK, DIVERGING, FAINT, SMALL_TYPE, canvas, is_narrow
from analysis._replication.forest.figures.explorer import LINEAR_BELOW, explorer, scale_title
from analysis._replication.forest.fitting import IDENTITY_TOLERANCE
from analysis._replication.forest.protocol import MATCHED
from analysis._replication.forest.results import CASE_NAMES, NAMES, ForestResults, Words
from analysis.datasets._bundled import SIDE

Maps = Floats  # (picture, forest, row, column)

GALLERY_COLORS, GALLERY_PER_COLOR = 10, 2  # at most, of the images that the panel offers
_LABEL_LETTERS = 14  # on one line beside a map


@figure(
    "evidence-maps",
    title="Where each of our forests finds its evidence for a 9",
    caption="""Each pixel's contribution to P(9), blurred by one pixel, on one symmetric-log scale
    under the digit's outline. Blank places count too, since a split can ask whether ink is absent.
    The images are examples from the first seed: the first green 9 that only feedback gets right,
    the first that all three forests miss, and the first orange 9. In the HTML, a panel shows the
    unblurred map of any of several 9s, and your browser adds it up.""",
    alt="""Three coloured 9s. Each has three red and blue maps of pixel contributions, one for each
    forest, with its answer and its probability of 9.""",
    assumes={"illustrations-exist": "holds", "contribution-identity": "holds"},
)
def evidence_maps(results: ForestResults) -> Drawing:
    words, positions = results.words, list(results.illustrations.values())
    forests = [results.evidence[forest] for forest in MATCHED]
    maps = np.stack([each.contributions.sum(axis=-1) for each in forests], axis=1)
    pictures, notes = {}, []
    for case, at in results.illustrations.items():
        group = words.group(results.focus.label, results.census.test_colors[results.shown[at]])
        pictures[f"{CASE_NAMES.get(case, '')} {group}".strip()] = results.shown_images[at]
        answers = (_answer(x.predicted[at], x.probability[at], words) for x in forests)
        notes.append([f"test image {results.shown[at]}", *answers])
    static = _grid(pictures, maps[positions], results.ink[positions], notes, words)

    columns = ["test_index", "forest", "prediction", "prior", "probability"]
    accounts = pd.DataFrame(explanation_metadata(results)["explanations"], columns=columns)
    named = accounts.rename(columns={"test_index": "test image"}).assign(
        forest=accounts["forest"].map(NAMES),
        prediction=np.take(results.census.class_names, accounts["prediction"]),
    )
    panel = explorer(results, accounts, np.concatenate(maps))
    return Drawing(static, _with_pixels(named, maps), panel)


@figure(
    "channel-maps",
    title="The recovered green 9, one channel at a time",
    caption="""The first image of @fig-evidence-maps, by the channel that each split reads. Red and
    blue in the maps mean for and against, whichever the channel. Two channels hold no ink, and
    still earn credit: a zero, too, decides which way an image goes at a node.""",
    alt="""The red, green and blue channels of a green 9, each with three maps of its
    contributions to the probability of 9, one for each forest.""",
    assumes={"illustrations-exist": "holds"},
)
def channel_maps(results: ForestResults) -> Drawing:
    at, words = next(iter(results.illustrations.values())), results.words
    by_forest = np.stack([results.evidence[forest].contributions[at] for forest in MATCHED])
    maps, image = np.moveaxis(by_forest, -1, 0), results.shown_images[at]
    pictures = {
        f"{channel.capitalize()} channel": image * kept
        for channel, kept in zip(words.channels, np.eye(len(maps), dtype=np.uint8), strict=True)
    }
    notes = [["", *(f"sum {x.sum():+z.2f}".replace("-", "−") for x in row)] for row in maps]
    labels = pd.DataFrame(
        {"test image": results.shown[at], "channel": channel, "forest": NAMES[forest]}
        for channel in words.channels
        for forest in MATCHED
    )
    static = _grid(pictures, maps, results.ink[[at] * len(maps)], notes, words)
    return Drawing(static, _with_pixels(labels, maps))


def explanation_metadata(results: ForestResults) -> dict[str, Any]:
    """Enough to find and recheck every map that is shown."""
    census, focus, refits = results.census, results.focus, results.evidence.values()
    label, other_color = census.class_names[focus.label], census.color_names[focus.other_color]
    misled = f"first {census.color_names[focus.color]} {label}"
    rules = {
        "recovered": f"{misled} that only the feedback forest of the three gets right",
        "persistent": f"{misled} that all three forests get wrong",
        "other": f"first {other_color} {label}",
    }
    by_image = {index: rules[case] for case, index in reversed(list(results.cases.items()))}
    in_gallery = f"one of the first {GALLERY_PER_COLOR} test images of its group"
    return {
        "target": focus.label,
        "target_name": label,
        "seed": results.settings.seeds[0],
        "n_train": int(census.train_counts.sum()),
        "n_test": len(census.test_labels),
        "identity_tolerance": IDENTITY_TOLERANCE,
        "largest_residual": max(each.largest_residual for each in refits),
        "refit_reproduces": all(each.refit_reproduces for each in refits),
        "forests": {
            name: {
                "parameters": refit.parameters,
                "joint_weights": results.arms[name].recipe.weighted,
                "nuisance": results.arms[name].recipe.diagnostic is not None,
                "largest_residual": refit.largest_residual,
                "refit_reproduces": refit.refit_reproduces,
            }
            for name, refit in results.evidence.items()
        },
        "cases": [
            {"name": other_color if case == "other" else case, "rule": rules[case], "test_index": x}
            for case, x in results.cases.items()
        ],
        "explanations": [
            _explanation(results, position, name, by_image.get(index, in_gallery))
            for position, index in enumerate(results.shown)
            for name in results.evidence
        ],
    }


def _explanation(results: ForestResults, position: int, forest: str, rule: str) -> dict[str, Any]:
    index, evidence = results.shown[position], results.evidence[forest]
    color = int(results.census.test_colors[index])
    level = "level" if results.settings.scale.coloring.paint == "none" else "color"
    total = float(evidence.contributions[position].sum())
    probability = float(evidence.probability[position])
    return {
        "test_index": index,
        "image_sha256": hashlib.sha256(evidence.images[position].tobytes()).hexdigest(),
        "digit" if results.settings.extended else "label": int(results.census.test_labels[index]),
        level: color,
        f"{level}_name": results.census.color_names[color],
        "rule": rule,
        "forest": forest,
        "prediction": int(evidence.predicted[position]),
        "probability": probability,
        "prior": evidence.prior,
        "contribution_sum": total,
        "residual": evidence.prior + total - probability,
    }


def blurred(maps: Maps) -> Maps:
    """Which of two neighbours a tree reads is luck, and shows as speckle. Each sum is kept."""
    return np.asarray(gaussian_filter(maps, max(maps.shape[-2:]) / SIDE, axes=(-2, -1)))


def _grid(
    pictures: Mapping[str, NDArray[np.uint8]],
    maps: Maps,
    inks: Mask,
    notes: Sequence[Sequence[str]],
    words: Words,
) -> Canvas:
    """Each picture and then its map for each forest, with a note under each of them.

    They make a row, or on a phone a column.
    """
    forests, names = ["Image", *(NAMES[forest] for forest in MATCHED)], list(pictures)
    static = canvas(0.3 + 1.25 * len(pictures), narrow_height=5.6)
    down, across = (forests, names) if is_narrow() else (names, forests)
    grid = static.subplots(len(down), len(across), squeeze=False)
    size = SMALL_TYPE if is_narrow() else 8.5
    for axes, name in zip(grid[:, 0], down, strict=True):
        axes.set_ylabel(fill(name, _LABEL_LETTERS), size=size + 0.5, weight="bold")
    for axes, name in zip(grid[0], across, strict=True):
        axes.set_title(
            fill(name, _LABEL_LETTERS) if is_narrow() else name, loc="center", size=size + 0.5
        )

    maps = blurred(maps)
    reach = float(np.abs(maps).max(initial=LINEAR_BELOW))
    norm = SymLogNorm(LINEAR_BELOW, vmin=-reach, vmax=reach)
    for at, row in enumerate(grid.T if is_narrow() else grid):
        show_image(row[0], pictures[names[at]])
        for axes, contributions in zip(row[1:], maps[at], strict=True):
            axes.imshow(contributions, cmap=DIVERGING, norm=norm)
            if inks[at].any():
                axes.contour(inks[at], levels=[0.5], colors=DARK, linewidths=0.6, alpha=0.8)
            hide_axes(axes)
            axes.spines[:].set(visible=True, color=FAINT)
        for axes, note in zip(row, notes[at], strict=True):
            axes.set_xlabel(note, size=size, labelpad=2)

    ticks = [tick for tick in (-0.1, -0.01, -0.001, 0, 0.001, 0.01, 0.1) if 0 <= norm(tick) <= 1]
    colors, title = ScalarMappable(norm, DIVERGING), scale_title(words)
    bar = color_bar(colors, static.axes, title, shrink=0.9, aspect=35, pad=0.03)
    bar.set_ticks(ticks, labels=[f"{tick:g}".replace("-", "−") for tick in ticks])
    bar.minorticks_off()
    return static


def _answer(predicted: int, probability: float, words: Words) -> str:
    answer = words.classes[predicted]
    gap = " " if len(answer) < 3 else "\n"
    return f"says {answer},{gap}{words.probability} = {probability:.2f}"


def _with_pixels(labels: pd.DataFrame, maps: Maps) -> pd.DataFrame:
    """A row for each map, unblurred, and a column for each pixel, such as ``r03c14``."""
    pixels = [f"r{row:02}c{column:02}" for row, column in np.ndindex(maps.shape[-2:])]
    return labels.join(pd.DataFrame(maps.reshape(-1, len(pixels)).round(7), columns=pixels))
