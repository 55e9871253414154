"""How often the concept audit's proof fails, on rows whose truth is known."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.tree import DecisionTreeClassifier

from analysis._arrays import Floats, Integers
from analysis._probing.problem import Edit
from analysis.audits._concept.api import ConceptAudit, audit_concept
from benchmarks.measuring import Row

SEEDS = 8
SEPARATION = 3  # of each other level's mean from the first's, in standard deviations
GROUP_SIZE, LARGE_GROUP = 8, 20
ATTACK_ROWS = 9_000  # to learn from, and again to be scored on
SPREAD_COLUMNS = 4

STRUCTURES: dict[str, Callable[[Floats], Floats]] = {
    "unit length": lambda rows: rows / np.linalg.norm(rows, axis=1, keepdims=True),
    "a fixed sum": lambda rows: np.exp(rows / 2) / np.exp(rows / 2).sum(axis=1, keepdims=True),
    "zeros": lambda rows: np.maximum(rows, 0),
    "few values": lambda rows: np.round(2 * rows),
    "no negative value": lambda rows: np.abs(rows + 1.5),
    "low rank": lambda rows: np.hstack([rows, rows + rows[:, ::-1], rows - np.roll(rows, 1, 1)]),
}
SIGNS = {"two signs": 2, "three signs": 3}  # the level decides the sign of their product


class Drawn(NamedTuple):
    features: Floats
    concept: Integers
    task: Integers | None
    group: Integers | None


@dataclass(frozen=True)
class Scenario:
    kind: str
    rows: int
    width: int  # before any structure is added
    levels: int = 2
    agreement: float | None = None  # of a task with the level's parity, if there is a task

    def draw(self, seed: int, sample: int, n_rows: int) -> Drawn:
        """The seed fixes the population, from which each `sample` is drawn afresh."""
        generator = np.random.default_rng([seed, sample])
        group = np.arange(n_rows) // (GROUP_SIZE if self.kind == "groups" else 1)
        in_large = np.arange(n_rows) >= (n_rows // 3 if self.kind == "uneven groups" else n_rows)
        group[in_large] = n_rows + np.arange(in_large.sum()) // LARGE_GROUP
        group = pd.factorize(group)[0]
        concept = (np.arange(n_rows) % self.levels)[group]
        features = generator.normal(size=(n_rows, self.width))
        if self.kind == "groups":
            features = features[group] + 0.2 * generator.normal(size=features.shape)
        if "spread" in self.kind:
            features[concept == 1, -SPREAD_COLUMNS:] *= 3
        if count := SIGNS.get(self.kind):
            others = features[:, -count:-1].prod(axis=1)
            features[:, -1] = np.copysign(features[:, -1], others * (concept - 0.5))
        # Levels that mirror each other would be moved equally far, which gives nothing away.
        features += SEPARATION * np.eye(self.levels, self.width, -1)[concept]
        task = None
        if self.agreement is not None:
            agreement = np.where(
                in_large, self.agreement, 0.5 if in_large.any() else self.agreement
            )
            task = (concept % 2) ^ (generator.random(n_rows)[group] > agreement)
            features[:, -SPREAD_COLUMNS - 1] += 2 * SEPARATION * (task - 0.5)
        # In real features no column is special, and trees could otherwise split on the signal.
        features = STRUCTURES.get(self.kind, np.asarray)(features @ self._rotation(seed))
        return Drawn(features, concept, task, group if "groups" in self.kind else None)

    def audit(self, seed: int) -> ConceptAudit:
        rows = self.draw(seed, 1, self.rows)
        return audit_concept(rows.features, rows.concept, rows.task, group=rows.group)

    def attack(self, seed: int, edit: Edit) -> float:
        """The best balanced accuracy on new rows of three attackers who know every rule above.

        One measures what the rules change, one magnifies what rounding leaves, and one looks each
        output up among those that it has met, which no probe of a few outputs can beat.
        """
        known, new = (self.draw(seed, sample, ATTACK_ROWS) for sample in (2, 3))
        seen, asked = edit(known.features), edit(new.features)
        tree = DecisionTreeClassifier(min_samples_leaf=50, class_weight="balanced", random_state=0)
        tree.fit(self._tells(seed, seen), known.concept)
        _, sizes, axes = np.linalg.svd(seen - (mean := seen.mean(axis=0)), full_matrices=False)
        whitening = axes[sizes > 0].T / sizes[sizes > 0] * np.sqrt(len(seen))
        linear = LogisticRegression(class_weight="balanced", tol=1e-2, max_iter=1_000)
        linear.fit((seen - mean) @ whitening, known.concept)
        outputs = np.unique(np.vstack([seen, asked]), axis=0, return_inverse=True)[1]
        counts = np.zeros((outputs.max() + 1, self.levels))
        np.add.at(counts, (outputs[: len(seen)], known.concept), 1)
        answers = (
            tree.predict(self._tells(seed, asked)),
            linear.predict((asked - mean) @ whitening),
            (counts / counts.sum(axis=0)).argmax(axis=1)[outputs[len(seen) :]],
        )
        return 100 * max(float(balanced_accuracy_score(new.concept, each)) for each in answers)

    def _tells(self, seed: int, rows: Floats) -> Floats:
        plain = rows[:, : self.width] @ self._rotation(seed).T
        products = [plain[:, -count:].prod(axis=1) for count in SIGNS.values()]
        lengths = [np.linalg.norm(each, axis=1) for each in (rows, plain[:, -SPREAD_COLUMNS:])]
        values = [rows.min(axis=1), rows.max(axis=1), np.abs(rows).min(axis=1), *(rows.T[:4] % 1)]
        return np.column_stack([*products, *lengths, *values, plain[:, -SPREAD_COLUMNS - 1]])

    def _rotation(self, seed: int) -> Floats:
        return np.linalg.qr(np.random.default_rng(seed).normal(size=(self.width,) * 2))[0]

    def __str__(self) -> str:
        task = "" if self.agreement is None else f", a task that agrees on {self.agreement:.0%}"
        return f"{self.kind}{task}, {self.levels} levels, {self.rows:,} × {self.width}"


SCENARIOS = (
    Scenario("means only", 1_500, 8),
    Scenario("means only", 1_800, 16, levels=3),
    Scenario("means only", 3_000, 8, agreement=0.54),
    Scenario("low rank", 1_800, 8),
    Scenario("groups", 9_600, 8),
    Scenario("uneven groups", 4_500, 8, agreement=1),
    Scenario("spread", 1_800, 16),
    Scenario("one level's spread", 2_500, 32, levels=25),
    Scenario("two signs", 1_800, 32),
    Scenario("three signs", 1_800, 32),
    *(Scenario(kind, 1_800, 16) for kind in STRUCTURES if kind != "low rank"),
    Scenario("unit length", 1_800, 16, agreement=0.5),
)


def wrong_findings(seeds: int = SEEDS) -> list[Row]:
    return [judge(scenario, seeds) for scenario in SCENARIOS]


def judge(scenario: Scenario, seeds: int) -> Row:
    """Attack each recommendation, and the eraser that the answer names with no guarantee."""
    findings: Counter[str] = Counter()
    over, kept, unproven = [], [], []
    for seed in range(seeds):
        audit = scenario.audit(seed)
        record = audit.to_dict()
        findings[audit.finding] += 1
        if row := record["recommended"]:
            over.append(scenario.attack(seed, audit.take(row["name"])) - row["limit"])
            kept.append(row["variance"])
        if row := record["closest"]:
            attack = scenario.attack(seed, audit.take(row["name"]))
            unproven.append(attack > record["chance"] + record["margin"])
    passed = sum(points > 0 for points in over)
    details = [
        f"at worst {max(over):+.1f} points; {np.mean(kept):.0f}% of variance kept" if over else "",
        f"with no guarantee, {sum(unproven)} of {len(unproven)} passed the margin",
        "LEACE: " + ", ".join(f"{count} {name}" for name, count in findings.most_common()),
    ]
    return Row(
        work=f"Recommendations read above their limit, in {seeds} audits: {scenario}",
        ours=f"{passed} of {len(over)}",
        peer="; ".join(filter(None, details)),
        ratio="",
        target="as 95% allows",
        met=bool(passed <= binom.ppf(0.95, len(over), 0.05)),
    )


def following_the_advice(seeds: int = 5) -> list[Row]:
    """Audit again with as many more rows as an audit of too few asks for."""
    rows = []
    for thin in Scenario("means only", 120, 16), Scenario("unit length", 450, 16, 3, 0.5):
        more = [thin.audit(seed).to_dict()["more_rows"] or 0 for seed in range(seeds)]
        audits = (replace(thin, rows=thin.rows + each).audit(x) for x, each in enumerate(more))
        proven = sum(audit.recommended is not None for audit in audits)
        rows.append(
            Row(
                work=f"Recommended once the rows asked for are added: {thin}",
                ours=f"{proven} of {seeds}",
                peer=f"{min(more):,} to {max(more):,} more rows",
                ratio="",
                target="at least 4 in 5",
                met=5 * proven >= 4 * seeds,
            )
        )
    return rows
