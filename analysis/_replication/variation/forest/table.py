"""[forest] in a settings file: how the images are painted, and how many forests are grown."""

import colorsys
from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
from PIL import ImageColor

from analysis._errors import InputError
from analysis._inputs.images.data import check_draft
from analysis._inputs.images.pixels import as_grey
from analysis._inputs.names import quote
from analysis._replication.forest.images import OUR_PALETTE, Coloring, Paint, Rgb, Scale, unpainted
from analysis._replication.forest.protocol import ForestSettings
from analysis._replication.forest.study import FOREST
from analysis._replication.variation import chapter
from analysis._replication.variation.chapter import Chapter, KeyFault, Keys, Planning, between
from analysis._replication.variation.forest.figures import FIGURES, metadata
from analysis._replication.variation.forest.judging import quantities, record
from analysis.datasets._bundled import Images
from analysis.datasets._colored import INK_THRESHOLD
from analysis.datasets._images import ImageSet, Source, image_set

_PUBLISHED = FOREST.settings
# Weights and feedback need some conflicting images to learn from.
_FEWEST_REDRAWN = 100  # images, unless that is more than this share of them:
_MOST_REDRAWN = 0.25


class ForestTable(Keys):
    data: chapter.Text = "mnist"
    palette: chapter.Names = ()
    redrawn: chapter.Share = _PUBLISHED.scale.coloring.redrawn_share
    trees: Annotated[chapter.Whole, between(1, 1_000)] = _PUBLISHED.scale.n_trees
    seeds: chapter.Seeds = _PUBLISHED.seeds

    def plan(self, planning: Planning) -> Chapter:
        data = planning.images(self.data)
        settings = self._settings(data.source)
        if planning.quick:
            settings = settings.draft()
            check_draft(data.source, settings.scale.n_train)
        coloring = settings.scale.coloring
        painting = {"palette": list(settings.color_names), "redrawn": coloring.redrawn_share}
        keys = {
            "data": self.data,
            **({} if coloring.paint == "none" else painting),
            "trees": settings.scale.n_trees,
            "seeds": list(settings.seeds),
        }
        study = replace(
            FOREST,
            settings=settings,
            quantities=quantities,
            claims=(),
            figures=FIGURES,
            json_files=dict.fromkeys(FOREST.json_files, partial(metadata, data=data)),
        )
        return Chapter(study, keys, data.record(), data.remarks, partial(record, data=data))

    def _settings(self, source: Source) -> ForestSettings:
        coloring, color_names = self._coloring(source)
        splits = unpainted(coloring)
        if (splits.test.colors == splits.usual[splits.test.labels]).all():
            raise InputError(
                "Every test image has its class's usual level of the nuisance, so nothing could "
                "show whether a forest leans on it. Add test images in which the two disagree."
            )
        scale = Scale(
            n_train=len(splits.train.labels),
            n_held_out=max(len(splits.validation.labels), len(splits.test.labels)),
            n_trees=self.trees,
            coloring=coloring,
        )
        as_published = coloring.source == "mnist" and coloring.palette == OUR_PALETTE
        return replace(
            _PUBLISHED,
            scale=scale,
            seeds=self.seeds,
            color_names=color_names,
            focus=_PUBLISHED.focus if as_published else None,
            extended=False,
        )

    def _coloring(self, source: Source) -> tuple[Coloring, tuple[str, ...]]:
        images = image_set(source)
        if images.nuisance:
            for key in sorted({"palette", "redrawn"} & self.model_fields_set):
                raise KeyFault(key, "has no use: the data hold a nuisance, so nothing is painted.")
            return Coloring(source, "none"), images.nuisance.names
        palette, redrawn = self._palette(len(images.class_names)), self.redrawn
        if "redrawn" not in self.model_fields_set:
            enough = round(_FEWEST_REDRAWN / len(images.train.labels), 2)
            redrawn = min(max(enough, redrawn), _MOST_REDRAWN)
        grey = _grey(images) if images.shape[2] > 1 else source
        colors = tuple(palette.values())
        return Coloring(grey, _paint(grey), redrawn, palette=colors), tuple(palette)

    def _palette(self, n_classes: int) -> dict[str, Rgb]:
        """Each class's colour, by the name that the user gave it or else by its code."""
        if "palette" not in self.model_fields_set:
            hues = (colorsys.hsv_to_rgb(place / n_classes, 1, 255) for place in range(n_classes))
            evenly = tuple((round(red), round(green), round(blue)) for red, green, blue in hues)
            colors = OUR_PALETTE if n_classes == len(OUR_PALETTE) else evenly
            return {f"#{bytes(color).hex()}": color for color in colors}
        palette = {name: _rgb(name) for name in self.palette}
        if len(self.palette) != n_classes:
            counts = f"has {len(self.palette)} colours, but the data have {n_classes} classes"
            raise KeyFault("palette", f"{counts}. Give a colour for each.")
        if len(set(palette.values())) < n_classes:
            raise KeyFault("palette", "has the same colour twice. Give each class its own.")
        return palette


def _rgb(name: str) -> Rgb:
    try:
        red, green, blue = np.clip(ImageColor.getrgb(name)[:3], 0, 255).tolist()
    except ValueError:
        raise KeyFault("palette", f"has {quote(name)}, which is not like '#e6194b'.") from None
    return red, green, blue


def _grey(images: ImageSet) -> ImageSet:
    train, test = (Images(as_grey(x.features), x.labels) for x in (images.train, images.test))
    return replace(images, train=train, test=test, shape=(*images.shape[:2], 1))


def _paint(source: Source) -> Paint:
    """Ink suits bright shapes on a dark ground. It would blot out other images, or miss them."""
    if not isinstance(source, ImageSet):
        return "ink"
    pixels = source.train.features
    on_black = np.count_nonzero(pixels < INK_THRESHOLD // 4) > 0.4 * pixels.size
    return "ink" if on_black and np.mean(pixels.max(axis=1) > INK_THRESHOLD) > 0.99 else "wash"
