import numpy as np
import pytest

from analysis.audits._shortcut.inputs import encode
from analysis.audits._shortcut.leaks import measure_leaks
from analysis.audits._shortcut.record import flagged
from tests.audits._shortcut.samples import planted, prepared


def leaks_of(table, headline=None, **options):
    data = prepared(table, **options)
    rows = data.train.table
    marked = (rows["site"] == headline).to_numpy()
    return measure_leaks(data.train, encode(data.train), marked)


def with_other_site(table, n_rows):
    return table.assign(site=table["site"].mask(table.index < n_rows, "other"))


def test_only_the_column_that_carries_the_nuisance_is_flagged():
    assert flagged(leaks_of(planted())) == ["marker"]


def test_a_text_column_and_a_pattern_of_empty_cells_can_leak():
    table = planted(shift=0)
    north = table["site"] == "north"
    table = table.assign(scanner=np.where(north, "old", "new"), marker=table["marker"].mask(north))
    assert set(flagged(leaks_of(table))) == {"scanner", "marker"}


def test_nearly_constant_columns_do_not_hide_a_leak():
    table = planted(shift=0.9, n_levels=8, seed=2)
    rare = {f"rare {row}": table.index == row for row in range(30)}
    assert flagged(leaks_of(table.assign(**rare))) == ["marker"]


def test_false_alarms_are_about_as_rare_as_promised():
    # At a true rate of 5%, five or more in 20 has a chance of 0.3%.
    assert sum(bool(flagged(leaks_of(planted(200, shift=0, seed=n)))) for n in range(20)) < 5


@pytest.mark.parametrize("n_strays", [1, 6, 40])
def test_a_stray_level_does_not_hide_a_leak(n_strays):
    assert flagged(leaks_of(with_other_site(planted(1500, shift=0.7), n_strays))) == ["marker"]


def test_the_few_rows_that_break_a_strong_shortcut_are_evidence():
    assert flagged(leaks_of(planted(300, agreement=0.96))) == ["marker"]


def test_no_test_leaves_out_the_group_that_the_answer_names():
    table = with_other_site(planted(3000), 60)
    assert leaks_of(table)["tried"] == ["all groups", "large groups"]
    named = leaks_of(table, "other")
    assert (named["tried"], named["rows"]) == (["all groups"], len(prepared(table).train))


def test_two_tests_double_the_p_value_and_keep_the_threshold_true():
    leaks = leaks_of(with_other_site(planted(3000), 60))
    assert leaks["p_value"] == 2 / 200
    assert all(x["flagged"] == (x["leak"] > leaks["threshold"]) for x in leaks["columns"])


def visits(shift, seed=0):
    """Forty patients, each with a label, a baseline and a favourite site, but seen at both."""
    rng = np.random.default_rng(seed)
    patients = np.arange(40).repeat(30)
    sites = rng.random(1200) < rng.uniform(0.2, 0.8, 40)[patients]
    a, marker = rng.normal(size=(2, 1200)) + 2 * rng.normal(size=(2, 40))[:, patients]
    columns = {"a": a, "marker": marker + shift * sites, "outcome": patients % 2, "site": sites}
    return planted(1200)[[]].assign(**columns, patient=patients)


def test_a_leak_within_patients_is_found():
    assert flagged(leaks_of(visits(shift=1), group="patient")) == ["marker"]


def test_patients_who_differ_raise_an_alarm_only_if_they_are_not_named():
    def alarms(**options):
        tables = (visits(0, seed).assign(site=lambda x: x["patient"] % 4 > 1) for seed in range(6))
        return sum(bool(flagged(leaks_of(table, **options))) for table in tables)

    assert alarms(group="patient") <= 1 < 4 <= alarms(ignore=["patient"])
