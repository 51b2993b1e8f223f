"""A printed table as a whole."""

from functools import partial

import numpy as np
import pytest

from benchmarks import tables
from revimp.claims.monte_carlo import FamilyCells, fit_table
from tests.judging import column, draws, family


def differing(result):
    return [each.claim.quantity for each in result.judgements if each.verdict == "differs"]


@pytest.mark.parametrize("seed", range(3))
def test_two_in_200_exchangeable_tables_fail_at_most(seed):
    """Whichever of 200 tables is the published one. The cells are skewed, tied, nearly constant and correlated."""
    random = np.random.default_rng(seed)
    shared = random.normal(size=200)
    cells = [shared + random.normal(size=200), np.exp(shared), random.integers(0, 3, 200), random.random(200) < 0.01]
    values = np.round(np.array(cells, float), 2)
    p_values = [
        fit_table([FamilyCells(values[:, at], np.full(4, 0.01), np.delete(values, at, axis=1))]).p_value
        for at in range(200)
    ]
    assert 1 <= np.sum(np.array(p_values) <= 0.01) <= 2
    assert 90 <= np.sum(np.array(p_values) <= 0.5) <= 100


@pytest.mark.parametrize(
    "setting",
    [
        partial(tables.normal, cells=30),
        partial(tables.coarsely_rounded, cells=30),
        tables.top_10_of_100,
        tables.order_of_15,
    ],
)
def test_honest_tables_pass(setting):
    assert tables.share_accused(partial(setting, seeds=199), 60) <= 0.05


@pytest.mark.parametrize(("off", "cells_off"), [(1.5, 30), (8, 1)])
def test_wrong_tables_are_caught_beside_nearly_constant_cells(off, cells_off):
    assert tables.share_accused(partial(tables.wrong, off=off, cells_off=cells_off, nearly_constant=10), 30) >= 0.9


def test_a_lone_number_s_p_value_is_that_of_its_tail():
    values = np.sort(np.random.default_rng(0).lognormal(size=200))
    for at in range(5, 195):
        fit = fit_table([FamilyCells(values[[at]], np.array([1e-9]), np.delete(values, at)[None])])
        assert fit.p_value == pytest.approx(2 * min(at + 1, 200 - at) / 200, abs=0.011)


def test_the_cell_that_carries_the_misfit_differs_alone(judged):
    published, seeds = draws(np.zeros(30))
    published[4] = 8
    result = judged(column(published), family(seeds))
    assert (differing(result), result.tables[0].p_value, result.tables[0].diffuse) == (["f[x4]"], 0.01, False)


def test_a_cell_that_no_seed_supports_is_rare_in_a_table_that_passes(judged):
    published, seeds = draws(np.zeros(100))
    published[0] = seeds[0].max() + 0.4
    result = judged(column(published), family(seeds))
    assert (result.judgements[0].verdict, result.tables[0].verdict, result.standing) == ("rare", "rare", "reproduces")


def test_cells_that_fit_alone_but_not_together_differ(judged):
    shared, (_, noise) = np.random.default_rng(1).normal(size=199), draws(np.zeros(6), sd=0.1)
    assert differing(judged(column([1, -1, 1, -1, 1, -1]), family(shared + noise)))


def test_families_may_come_from_separate_runs(judged):
    values = np.random.default_rng(1).normal(size=199)
    rows = "\n".join(f"{name},{value},T" for name, value in zip("abcdef", [1, -1] * 3, strict=True))
    assert not differing(judged(rows, dict.fromkeys("abcdef", values), "quantity,published,table"))


def test_a_top_list_with_its_labels_reversed_differs(judged):
    published, seeds = draws(np.linspace(100, 0, 50))
    assert not differing(judged(column(published[:10]), family(seeds)))
    assert differing(judged(column(published[9::-1]), family(seeds)))


def test_a_flipped_sign_in_a_top_list_differs(judged):
    published, seeds = draws([30, -20, 10, 0, 0])
    assert differing(judged(column(np.abs(published[:3])), family(seeds))) == ["f[x1]"]


def test_seeds_may_lack_a_cell(judged):
    published, seeds = draws(np.zeros(12))
    seeds[0, ::50] = seeds[1, 20:] = np.nan
    assert judged(column(published), family(seeds)).tables[0].p_value > 0.05
    published[0] = 8
    assert differing(judged(column(published), family(seeds))) == ["f[x0]"]


def test_an_honest_order_that_no_seed_meets_is_consistent(judged):
    published, seeds = draws(np.linspace(8, 0, 15))
    order = [f"x{at}" for at in np.argsort(-published)]
    [honest] = judged("f," + " > ".join(order), family(seeds)).judgements
    [reverse] = judged("f," + " > ".join(order[::-1]), family(seeds)).judgements
    assert (honest.verdict, honest.support, reverse.verdict) == ("consistent", 0, "differs")


def test_an_honest_top_set_that_no_seed_meets_does_not_differ(judged):
    published, seeds = draws(np.linspace(4, 0, 100))
    best, worst = ("; ".join(f"x{at}" for at in np.argsort(sign * published)[:10]) for sign in (-1, 1))
    verdicts = [judged(f"f,top: {items}", family(seeds)).judgements[0].verdict for items in (best, worst)]
    assert verdicts == ["rare", "differs"]


def test_few_seeds_ask_for_more_unless_a_cell_is_far_out(judged):
    published, seeds = draws(np.zeros(10), seeds=50)
    published[0] = 8
    result = judged(column(published), family(seeds))
    assert (result.tables[0].verdict, result.tables[0].p_value, result.standing) == ("rare", 2 / 51, "not settled")
    published[0] = 30
    assert differing(judged(column(published), family(seeds))) == ["f[x0]"]


def test_a_tolerance_does_not_leave_only_the_worst_cells(judged):
    published, seeds = draws(np.zeros(100))
    result = judged(column(published, rest=",,1,why"), family(seeds))
    assert result.tables[0].p_value > 0.05
    assert 50 < result.tables[0].counts["within tolerance"] < 85


def test_an_erratum_leaves_the_test(judged):
    published, seeds = draws(np.zeros(30))
    result = judged(column(published) + "\nf[x30],8.0,differs,,known", family([*seeds, seeds[0][::-1]]))
    assert differing(result) == ["f[x30]"]
    assert (result.tables[0].p_value > 0.05, result.standing) == (True, "reproduces, with exceptions")


def test_cells_that_differ_only_together_can_be_expected_to(judged):
    _, seeds = draws(np.zeros(30))
    result = judged(column(np.full(30, 2.6), rest=",differs,,known"), family(seeds))
    assert all(each.as_expected for each in result.judgements)
    assert result.standing == "does not reproduce"


@pytest.mark.parametrize(("seeds", "standing"), [(199, "not settled"), (1999, "does not reproduce")])
def test_one_failing_table_of_ten_needs_more_seeds(judged, seeds, standing):
    rows, values = [], {}
    for number in range(10):
        published, drawn = draws(np.zeros(20 if number == 0 else 10), seeds, seed=number)
        rows.append(column(published + (3 if number == 0 else 0), f"f{number}"))
        values |= family(drawn, f"f{number}")
    result = judged("\n".join(rows), values)
    assert (result.tables[0].verdict, result.standing) == ("differs", standing)


def test_expecting_a_random_gap_does_not_settle_it(judged):
    _, (a, b) = draws([0, 0])
    for rest in ("", ",differs,,known"):
        assert judged(f"a,4.0{rest}\nb,0.0", {"a": a, "b": b}).standing == "not settled"


def test_a_family_that_no_seed_moves_is_deterministic(judged):
    """Among skewed cells the test would overlook the miss, and the table of one would raise the seeds needed."""
    published, seeds = np.exp(draws(np.zeros(30), sd=2)[0]), np.exp(draws(np.zeros(30), sd=2)[1])
    rows = column(published, rest=",T") + "\nr[a],0.70,T\nr[b],0.31,T\nn,506,N"
    fixed = {name: np.full(199, value) for name, value in {"r[a]": 0.7, "r[b]": 0.13, "n": 506}.items()}
    result = judged(rows, family(seeds) | fixed, "quantity,published,table")
    assert (differing(result), result.standing) == (["r[b]"], "reproduces, with exceptions")
    assert result.tables[1].p_value is None


def test_a_few_equal_seeds_do_not_make_a_number_deterministic(judged):
    assert judged("mtry,3", {"mtry": np.full(5, 2)}).judgements[0].verdict == "rare"


class TestAsWritten:
    published, seeds = draws(np.linspace(20, 0, 10))
    written = family(published)

    def test_a_match_is_exact(self, judged):
        [table] = judged(column(self.published), family(self.seeds), as_written=self.written).tables
        assert (table.verdict, table.as_written, table.p_value > 0.05) == ("exact", True, True)

    def test_a_changed_digit_among_matches_is_a_misprint(self, judged):
        result = judged(column(self.published + np.eye(10)[3] / 100), family(self.seeds), as_written=self.written)
        assert (differing(result), result.standing) == (["f[x3]"], "reproduces, with exceptions")
        assert result.judgements[3].recomputed == self.published[3]

    def test_another_run_is_judged_over_the_seeds(self, judged):
        other, _ = draws(np.linspace(20, 0, 10), seed=5)
        [table] = judged(column(other), family(self.seeds), as_written=self.written).tables
        assert (table.verdict, table.as_written) == ("consistent", False)

    def test_coarse_cells_that_match_by_chance_make_no_misprints(self, judged):
        published, seeds = draws(np.arange(10.0), sd=0.35)
        written = family(seeds[:, 0])
        assert 5 < np.sum(np.round(published) == np.round(seeds[:, 0])) < 10
        assert not differing(judged(column(published, decimals=0), family(seeds), as_written=written))

    @pytest.mark.parametrize("own_columns", [1, 2])
    def test_each_column_may_come_from_another_run(self, judged, own_columns):
        """The first column has one misprint, whether the script gives most of the table or not."""
        other, _ = draws(np.linspace(20, 0, 10), seed=5)
        printed = [self.published + np.eye(10)[3] / 100, self.published if own_columns == 2 else other, other]
        rows = "\n".join(column(values, name, rest=",T") for name, values in zip("fgh", printed, strict=True))
        seeds = {key: row for name in "fgh" for key, row in family(self.seeds, name).items()}
        written = {key: value for name in "fgh" for key, value in family(self.published, name).items()}
        result = judged(rows, seeds, "quantity,published,table", as_written=written)
        assert (differing(result), result.tables[0].as_written) == (["f[x3]"], False)

    def test_a_tolerance_is_measured_from_the_script_s_own_value(self, judged):
        result = judged("r2,0.356,,0.001,truncated", {"r2": self.seeds[0] / 45}, as_written={"r2": 0.35667})
        assert (result.judgements[0].verdict, result.tables[0].as_written) == ("within tolerance", True)

    def test_a_value_that_only_the_script_s_own_seed_gives_is_exact(self, judged):
        assert judged("mtry,3", {"mtry": np.full(199, 2)}, as_written={"mtry": 3}).judgements[0].verdict == "exact"
