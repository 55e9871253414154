"""Follow the concept audit's advice on public data, and attack the result on new rows.

    python -m benchmarks.concept_real FOLDER

The data are not shipped. The folder holds:

- spoken_digits.npz: the Free Spoken Digit Dataset as 3,000 spectrograms (`images`, 28 × 28), with
  the digit as `labels` and the speaker as `nuisance`.
- toxicity_minilm.npz: 1,492 Wikipedia comments from conversationai/unintended-ml-bias-analysis as
  all-MiniLM-L6-v2 `features`, with toxicity as `labels`. `nuisance` is whether a pattern finds one
  of six terms for sexuality.
- cebab_minilm.npz: 3,226 reviews of CEBaB 1.1 (Abraham and others) from the same encoder, with
  sentiment as `labels`, the food's rating as `nuisance`, and `original_id`, which is the group.
- adult.csv.gz: the training file of UCI Adult (Becker and Kohavi), with a header.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupShuffleSplit, StratifiedGroupKFold
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from analysis._arrays import Floats
from analysis._probing.problem import Edit, Rows
from analysis.audits._concept.api import audit_concept
from analysis.erasers._kernel import KernelEraser
from analysis.spectral._covariance import Whitener, column_scales

NEW_SHARE = 0.3
ADULT_ROWS = 10_000
FOLDS = 3
RIVAL_RANK = 8
TREES = 60


@dataclass(frozen=True)
class RealCase:
    features: Floats
    concept: NDArray[Any]
    task: NDArray[Any]
    group: NDArray[Any] | None = None

    def groups(self, rows: NDArray[Any]) -> NDArray[Any]:
        return rows if self.group is None else self.group[rows]


def speakers(folder: Path) -> RealCase:
    """Spectrograms, averaged over squares of four values."""
    with np.load(folder / "spoken_digits.npz") as saved:
        pooled = saved["images"].reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4))
        return RealCase(pooled.reshape(len(pooled), -1), saved["nuisance"], saved["labels"])


def embeddings(path: Path) -> RealCase:
    with np.load(path) as saved:
        arrays = saved["features"].astype(float), saved["nuisance"], saved["labels"]
        return RealCase(*arrays, saved.get("original_id"))


def adult(folder: Path) -> RealCase:
    table = pd.read_csv(folder / "adult.csv.gz").sample(ADULT_ROWS, random_state=0)
    features = scale(pd.get_dummies(table.drop(columns=["sex", "income"])).to_numpy(float))
    return RealCase(features, table.sex.to_numpy(), table.income.to_numpy())


CASES: dict[str, Callable[[Path], RealCase]] = {
    "speakers": speakers,
    "toxicity": lambda folder: embeddings(folder / "toxicity_minilm.npz"),
    "cebab": lambda folder: embeddings(folder / "cebab_minilm.npz"),
    "adult": adult,
}


def compare(case: RealCase, tells_task: bool) -> Iterator[str]:
    """The audit's answer, and then each eraser's scores, cross-validated among the new rows."""
    rows = np.arange(len(case.features))
    splitter = GroupShuffleSplit(1, test_size=NEW_SHARE, random_state=0)
    audited, new = next(splitter.split(rows, groups=case.groups(rows)))
    known = case.features[audited], case.concept[audited]
    group = None if case.group is None else case.group[audited]
    audit = audit_concept(*known, case.task[audited] if tells_task else None, group=group)
    yield from [*audit.answer, *audit.cautions, audit.erasers.round(1).to_string()]

    record = audit.to_dict()
    edits: dict[str, Edit] = {}
    if tells_task:  # the others make no use of a task, so once is enough
        rival = KernelEraser(rank=RIVAL_RANK, random_state=0).fit(*known)
        edits |= {"no edit": np.asarray, "leace": audit.eraser, "kernel projection": rival}
    for role in ("recommended", "closest"):
        if row := record[role]:
            edits[f"{role}: {row['name']}"] = audit.take(row["name"])

    concept, task = case.concept[new], case.task[new]
    folding = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0)
    folds = list(folding.split(new, concept, case.groups(new)))
    for name, edit in edits.items():
        features = edit(case.features[new])
        left = [_attack(*(Rows(features[x], concept[x]) for x in fold)) for fold in folds]
        kept = [_task_score(features, task, *fold) for fold in folds]
        yield f"{name:<36} attack {np.mean(left):5.1f}   task {np.mean(kept):5.1f}"


def _attack(train: Rows, test: Rows) -> float:
    """The better balanced accuracy of a Gaussian-kernel SVM and extremely randomised trees.

    The audit uses neither. Rows that span under half of their columns are whitened, and others
    are standardised.
    """
    scales = column_scales(train.features)
    whitener = Whitener.fit(train.features, scales)
    is_narrow = 0 < whitener.matrix.shape[1] <= len(scales) / 2
    known, new = (
        whitener(rows.features) if is_narrow else (rows.features - whitener.mean) / scales
        for rows in (train, test)
    )
    attackers = (
        SVC(class_weight="balanced"),
        ExtraTreesClassifier(TREES, min_samples_leaf=3, class_weight="balanced", random_state=0),
    )
    answers = (each.fit(known, train.labels).predict(new) for each in attackers)
    return 100 * float(np.max([balanced_accuracy_score(test.labels, each) for each in answers]))


def _task_score(
    features: Floats, task: NDArray[Any], known: NDArray[Any], new: NDArray[Any]
) -> float:
    features = features / features[known].std(axis=0).mean()
    model = LogisticRegression(C=0.1, class_weight="balanced", max_iter=2_000)
    answers = model.fit(features[known], task[known]).predict(features[new])
    return 100 * float(balanced_accuracy_score(task[new], answers))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.concept_real", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=list(CASES), default=list(CASES))
    arguments = parser.parse_args()
    for name in arguments.only:
        case = CASES[name](arguments.folder)
        for tells_task in (True, False):
            print(f"\n{name}, with the task {'given' if tells_task else 'withheld'}")
            for line in compare(case, tells_task):
                print(line, flush=True)


if __name__ == "__main__":
    main()
