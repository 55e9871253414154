import json
import pickle

import numpy as np
import pytest

from analysis._document.style import house_style
from analysis.audits._result import tell
from analysis.audits._shortcut import figures
from analysis.audits._shortcut.api import audit_predictions
from analysis.audits._shortcut.result import ShortcutAudit
from tests.audits._shortcut.samples import forest_audit, planted


def test_all_that_is_told_comes_from_results_json_alone():
    audit = forest_audit()
    told = audit._document()
    record = json.loads(told.files["results.json"])
    assert tell(record) == {name: getattr(audit, name) for name in tell(record)}
    again = ShortcutAudit(record, None)._document()
    assert (again.includes, again.figures) == (told.includes, told.figures)


def test_an_audit_pickles_with_its_remedy():
    audit, table = forest_audit(), planted(50, seed=1)
    copy = pickle.loads(pickle.dumps(audit))
    assert (str(copy), copy.to_dict()) == (str(audit), audit.to_dict())
    np.testing.assert_array_equal(copy.model.predict(table), audit.model.predict(table))


def test_the_leak_bars_are_the_leaks():
    [axes] = figures.leaks.draw(forest_audit().to_dict()).static.axes
    names = [tick.get_text() for tick in axes.get_yticklabels()]
    bars = dict(zip(names, (bar.get_width() for bar in axes.patches), strict=True))
    assert bars == {x["column"]: x["leak"] for x in forest_audit().to_dict()["leaks"]["columns"]}


def test_the_trade_off_shows_what_cross_validation_found():
    [axes] = figures.trade_off.draw(forest_audit().to_dict()).static.axes
    remedies = forest_audit().remedies
    falls = [remedies[x][0] - remedies[x] for x in ("cv_accuracy", "cv_balanced_accuracy")]
    expected = np.column_stack([remedies["cv_gap"], np.maximum(*falls)])
    drawn = np.unique([line.get_xydata()[0] for line in axes.lines], axis=0)
    np.testing.assert_allclose(drawn, np.unique(expected, axis=0), atol=1e-9)


@pytest.fixture(scope="module")
def crowded():
    """Forty long names that differ only in the middle, of which the last does worst."""
    levels, labels = np.indices((40, 2)).reshape(2, -1).repeat(10, axis=1)
    names = [f"<b>The general hospital of district {n} and its outlying clinics" for n in levels]
    return audit_predictions(labels, labels ^ (labels & (levels == 39)), names)


def test_on_a_phone_many_long_names_fit_stay_distinct_and_keep_the_gap(crowded):
    with house_style(narrow=True):
        drawing = figures.groups.draw(crowded.to_dict())
        drawing.static.draw_without_rendering()
    [axes] = drawing.static.axes
    ticks = axes.get_yticklabels()
    assert len({tick.get_text() for tick in ticks[:20]}) == 20
    assert sum(tick.get_weight() == "bold" for tick in ticks) == 2
    assert min(tick.get_window_extent().x0 for tick in ticks) >= 0
    assert axes.get_position().width > 0.5
    assert (len(ticks), len(drawing.data)) == (24, 80)


def test_a_notebook_shows_the_answer_a_table_and_a_figure(crowded):
    shown = crowded._repr_html_()
    assert all(part in shown for part in ("Yes: the model leans", "<table", "<img"))
    assert "<b>The" not in shown
