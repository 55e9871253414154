"""[network] in a settings file: which model is studied, and which pair it should forget."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from analysis._arrays import Readout
from analysis._document.quantities import Quantities
from analysis._inputs.images.data import Data, check_draft, read_features, read_photos
from analysis._inputs.labels import read_pair
from analysis._probing.probes import fit_linear, fit_tuned_linear
from analysis._replication.surgery.quantities import general_quantities, training_quantities
from analysis._replication.surgery.settings import FrozenModel, SurgerySettings, fit_frozen_readout
from analysis._replication.surgery.steps import SurgeryResults
from analysis._replication.surgery.study import SURGERY, study_models
from analysis._replication.variation.chapter import (
    Chapter,
    KeyFault,
    Keys,
    Names,
    Planning,
    Seeds,
    Text,
    Whole,
    between,
)
from analysis._replication.variation.network.chapter import TABLE_COLUMNS, record
from analysis._replication.variation.network.encoder import encode_all, find_encoder
from analysis._steps.running import Steps
from analysis.datasets._images import ImageSet, Source, class_names, image_set

_PUBLISHED = SURGERY.settings
_BATCHES = 50  # in an epoch, at least, since a few hundred images in large batches teach nothing
_SMALLEST_BATCH = 4
# The report's linear probe whitens the features, and fails with about a row for each. It needs a
# class to have this many rows for each feature, since a pair's probes get a third of their rows.
_AMPLE_ROWS = 15

Run = Callable[[SurgerySettings, Steps], SurgeryResults]


class NetworkTable(Keys):
    data: Text = "fashion-mnist"
    encoder: Text = ""
    pair: Names = ()
    seeds: Seeds = _PUBLISHED.seeds
    prototypes: Annotated[Whole, between(8, 2_048)] = _PUBLISHED.training.prototypes
    epochs: Annotated[Whole, between(1, 1_000)] = _PUBLISHED.training.epochs

    def plan(self, planning: Planning) -> Chapter:
        if data := read_features(self.data, planning.folder):
            self._refuse("has no use: the data are features.", "encoder", "prototypes", "epochs")
            return self._of_file(planning, data)
        if self.encoder:
            self._refuse("has no use: an encoder is not trained.", "prototypes", "epochs")
            return self._of_encoder(planning)
        return self._of_our_network(planning)

    def _of_our_network(self, planning: Planning) -> Chapter:
        data = planning.images(self.data)
        settings = self._settings(data.source, planning.quick, self.seeds)
        keys = {"prototypes": self.prototypes, "epochs": settings.training.epochs}
        return self._chapter(data, settings, _train, keys, {}, model="trained")

    def _of_file(self, planning: Planning, data: Data) -> Chapter:
        settings, features = self._settings(data.source, planning.quick), np.asarray(data.features)
        run = partial(_study_frozen, lambda rows, steps: features[rows], data.readout)
        facts = {"shape": features.shape[1:], "readout": "given" if data.readout else "fitted"}
        return self._chapter(data, settings, run, {}, facts, model="file")

    def _of_encoder(self, planning: Planning) -> Chapter:
        encoder = find_encoder(self.encoder, planning.folder)
        data, photos = read_photos(self.data, planning.folder)
        settings = self._settings(data.source, planning.quick)
        run = partial(_study_frozen, partial(encode_all, encoder, photos), None)
        named = {"name": encoder.name, "digest": encoder.digest}
        # The data's own size and digest are those of the thumbnails, which the encoder never sees.
        facts = {"shape": None, "digest": photos.digest, "encoder": named, "readout": "fitted"}
        return self._chapter(data, settings, run, {"encoder": self.encoder}, facts, model="encoder")

    def _chapter(
        self,
        data: Data,
        settings: SurgerySettings,
        run: Run,
        keys: dict[str, Any],
        facts: dict[str, Any],
        model: str,
    ) -> Chapter:
        """`facts` join the data's record in results.json."""
        pair = [class_names(data.source)[label] for label in settings.pair]
        used = {"data": self.data, **keys, "pair": pair, "seeds": list(settings.seeds)}
        study = replace(
            SURGERY,
            settings=settings,
            run=run,
            quantities=partial(_quantities, trained=run is _train),
            claims=(),
            includes={},
        )
        known = facts | {"model": model}
        return Chapter(
            study, used, data.record() | facts, data.remarks, lambda x: record(x) | known
        )

    def _settings(
        self, source: Source, quick: bool, seeds: tuple[int, ...] = (0,)
    ) -> SurgerySettings:
        """`seeds` is the default. One is enough where no seed changes the model."""
        images, training = image_set(source), _PUBLISHED.training
        n_train = len(images.train.labels)
        settings = replace(
            _PUBLISHED,
            source=replace(source, nuisance=None) if isinstance(source, ImageSet) else source,
            pair=self._pair(source),
            seeds=self.seeds if "seeds" in self.model_fields_set else seeds,
            train_images=n_train,
            test_images=len(images.test.labels),
            training=replace(
                training,
                prototypes=self.prototypes,
                epochs=self.epochs,
                batch_size=min(max(n_train // _BATCHES, _SMALLEST_BATCH), training.batch_size),
            ),
            paired_classes=(),
        )
        if quick:
            settings = settings.draft()
            check_draft(source, settings.train_images)
        return settings

    def _pair(self, source: Source) -> tuple[int, int]:
        if "pair" not in self.model_fields_set:
            return _PUBLISHED.pair if source == _PUBLISHED.source else (0, 1)
        return read_pair(self.pair, class_names(source), "The network's data")

    def _refuse(self, problem: str, *keys: str) -> None:
        for key in keys:
            if key in self.model_fields_set:
                raise KeyFault(key, problem)


def _train(settings: SurgerySettings, steps: Steps) -> SurgeryResults:
    suited = _with_linear_probe(settings, settings.training.prototypes)
    return replace(SURGERY.run(suited, steps), published={})


def _study_frozen(
    features_of: Callable[[range, Steps], NDArray[Any]],
    readout: Readout | None,
    settings: SurgerySettings,
    steps: Steps,
) -> SurgeryResults:
    """`features_of` takes row numbers, which count the training rows first."""
    first_test = len(image_set(settings.source).train.labels)
    rows = range(settings.train_images), range(first_test, first_test + settings.test_images)
    train, test = (features_of(each, steps) for each in rows)
    settings, labels = _with_linear_probe(settings, train.shape[1]), settings.images()[0].labels
    if readout is None:
        readout = steps.run("Fit the readout", fit_frozen_readout, train, labels, settings.linear)
    return study_models([FrozenModel(train, test, *readout)] * len(settings.seeds), settings, steps)


def _with_linear_probe(settings: SurgerySettings, width: int) -> SurgerySettings:
    is_ample = np.bincount(image_set(settings.source).train.labels).min() >= _AMPLE_ROWS * width
    return replace(settings, linear=fit_linear if is_ample else fit_tuned_linear)


def _quantities(results: SurgeryResults, trained: bool) -> Quantities:
    general = dict(general_quantities(results, TABLE_COLUMNS))
    return general | dict(training_quantities(results)) if trained else general
