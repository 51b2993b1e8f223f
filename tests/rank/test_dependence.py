"""Rows that are not independent. benchmarks/dependent_rows.py holds the simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from revimp import InputError, rank_table
from revimp.rank.planning import make_plan
from revimp.rank.request import RankOptions
from revimp.tables.prepare import PreparedTable
from revimp.tables.spec import Table

ROWS = np.arange(300)
COLUMNS = ["a", "b", "c", "y"]


def split_of(frame, **options):
    split = make_plan(RankOptions(None, "y", **options), frame).split
    return {key: value for key, value in split.items() if key not in ("kind", "folds", "stratified")}


@pytest.fixture
def walks(rng):
    return pd.DataFrame(rng.normal(size=(300, 4)).cumsum(axis=0), columns=COLUMNS)


@pytest.fixture
def clusters(rng):
    return pd.DataFrame(rng.normal(size=(30, 4))[ROWS // 10] + rng.normal(size=(300, 4)) / 3, columns=COLUMNS)


@pytest.mark.parametrize("memory", [1, 0.95])
@pytest.mark.parametrize("classes", [False, True])
def test_unrelated_series_are_no_better_than_chance(rng, memory, classes):
    frame = pd.DataFrame(lfilter([1], [1, -memory], rng.normal(size=(300, 4)), axis=0), columns=COLUMNS)
    frame["y"] = frame["y"] > frame["y"].median() if classes else frame["y"]
    ranked = rank_table(frame, "y")
    assert not ranked.beats_chance
    assert "Neighbouring rows are more alike" in repr(ranked)
    assert rank_table(frame, "y", independent=True).beats_chance


def test_a_real_effect_in_a_series_is_found(walks):
    assert "relies on 'a'" in rank_table(walks.assign(y=walks["y"] + 3 * walks["a"]), "y").headline


def test_a_series_in_random_order_is_known_by_its_dates(walks):
    frame = walks.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(ROWS, "D")).sample(frac=1, random_state=0)
    ranked = rank_table(frame, "y")
    assert ranked.plan.split["order"] == "day"
    assert not ranked.beats_chance
    assert not ranked.suspects


@pytest.mark.parametrize(
    ("name", "labels", "group"),
    [
        ("cage", [f"cage {row // 10}" for row in ROWS], "cage"),
        ("lot", ROWS // 10 * 7 % 31, "lot"),
        ("sample", [f"{300 + row // 10}_{row % 10}" for row in ROWS], "sample (stem)"),
        ("sample", [f"P{row // 10}v{row % 10}" for row in ROWS], "sample (stem)"),
    ],
)
def test_clusters_are_known_by_a_label_or_a_stem(clusters, name, labels, group):
    frame = clusters.assign(**{name: labels})
    assert split_of(frame) == split_of(frame.sample(frac=1, random_state=0)) == {"group": group}
    assert not rank_table(frame, "y", repeats=2).beats_chance


def test_loose_clusters_without_a_label_are_cut_into_blocks(clusters, rng):
    assert "blocks" in split_of(clusters + rng.normal(size=clusters.shape))


def test_a_kept_label_is_ranked(clusters):
    frame = clusters.assign(cage=[f"cage {row // 10}" for row in ROWS]).sample(frac=1, random_state=0)
    assert split_of(frame, keep=["cage"]) == {}
    assert split_of(frame.sort_index(), keep=["cage"]) == {}  # in blocks, no model would know a tested row's cage


def test_the_headline_names_a_variable_that_was_taken_for_the_group(clusters):
    frame = clusters.assign(job=[f"job {row // 10}" for row in ROWS])
    assert "The target differs by 'job'" in rank_table(frame, "y", repeats=2).headline
    assert "'job'" not in rank_table(frame, "y", repeats=2, group="job").headline


@pytest.mark.parametrize("size", [5, 30])
def test_a_label_within_the_groups_is_left_out(table, size):
    labels = {"code": ROWS // size, "model": 2 * (ROWS // size) + ROWS % 2, "colour": ROWS % 7}
    frame = table.assign(maker=ROWS // size, **{name: [f"no. {n}" for n in each] for name, each in labels.items()})
    plan = make_plan(RankOptions(None, "y", group="maker"), frame)
    assert list(plan.inputs) == ["noise", "weak", "strong", "colour"]


def test_rows_that_differ_only_in_such_a_label_do_not_chain_the_groups(rng):
    frame = pd.DataFrame(rng.normal(size=(300, 4)), columns=COLUMNS)
    frame.iloc[1::3, :3] = frame.iloc[2::3, :3].to_numpy()
    frame.iloc[::30, :3] = 0.5
    frame = frame.assign(maker=ROWS // 30, model=[f"no. {row // 15}" for row in ROWS])
    assert make_plan(RankOptions(None, "y", group="maker"), frame).groups.max() == 9


def test_a_kept_subject_is_ranked_without_an_input_that_describes_it(rng):
    frame = pd.DataFrame({"subject": ROWS // 10, "days": ROWS % 10})
    frame["y"] = 3 * rng.normal(size=30)[ROWS // 10] + frame["days"] / 3 + rng.normal(size=300)
    assert split_of(frame, keep=["subject"]) == {}
    assert rank_table(frame, "y", keep="subject", repeats=2).headline.startswith(
        "The model clearly relies on 'subject'"
    )


def test_the_headline_names_a_first_column_that_is_uncertain():
    rng, site = np.random.default_rng(0), np.arange(500) % 5
    frame = pd.DataFrame({"site": site, "height": np.array([1, 5, 2, 4, 3])[site], "x": rng.normal(size=500)})
    frame["y"] = 3 * frame["height"] + frame["x"] + rng.normal(size=500)
    assert rank_table(frame, "y", group="site").headline.endswith("though uncertain, is that of 'height'.")


def test_a_steady_trend_is_no_leak_in_a_forecast(rng):
    frame = pd.DataFrame({"day": ROWS, "people": ROWS**1.1, "a": rng.normal(size=300), "y": np.sin(ROWS / 30)})
    frame.loc[200:, "people"] -= 3  # a revision
    assert "leak" not in {each.kind for each in make_plan(RankOptions(None, "y", time="day"), frame).findings}


@pytest.mark.parametrize("by", [["y"], ["strong"], ["y", "strong"], ["sex", "y"], ["y", "sex", "strong"]])
@pytest.mark.parametrize("classes", [0, 2, 5])
def test_sorting_is_not_taken_for_dependence(table, rng, by, classes):
    frame = table.assign(
        sex=rng.choice(["f", "m"], 300), y=pd.qcut(table["y"], classes, labels=False) if classes else table["y"]
    )
    assert split_of(frame.sort_values(by)) == split_of(frame.sort_values(by, ascending=False)) == {}


def test_a_variable_with_an_effect_is_not_taken_for_a_label(table, rng):
    years, subject = rng.integers(20, 60, 300), rng.integers(12, size=300)
    frame = table.assign(
        experience=years, wage=years + rng.normal(size=300), subject=[f"{chr(97 + each)}ology" for each in subject]
    )
    frame["y"] += np.sin(years / 8) * 5 + 3 * (subject % 3)
    assert split_of(frame) == {}


def folds_of(frame, **split):
    spec = Table.model_validate({"file": "", "target": "y", "split": {"kind": "cross_validation", **split}})
    return PreparedTable(spec, frame).split(0)


def test_blocks_share_a_fold_and_keep_their_distance(walks):
    folds = folds_of(walks, blocks=20, gap=3)
    assert sorted(np.concatenate([test for _, test in folds])) == ROWS.tolist()
    for training, test in folds:
        assert set(np.bincount(test // 15)) <= {0, 15}
        assert training.tolist() == [row for row in ROWS if np.abs(test - row).min() > 3]


@pytest.mark.parametrize("times", [ROWS // 7, np.maximum(ROWS - 290, 0)])
def test_time_trains_on_the_past_only(walks, rng, times):
    times = rng.permutation(times)
    folds = folds_of(walks.assign(t=times), time="t")
    assert len(folds) == 5
    for training, test in folds:
        assert training.tolist() == np.flatnonzero(times < times[test].min()).tolist()


def test_the_time_option(rank, table, walks):
    days = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(ROWS, "D")).mask(ROWS == 7)
    done = rank(table.assign(day=days), "--time", "day")
    assert done.table.index.tolist() == ["strong", "weak", "noise"]
    assert (done.summary["rows_dropped"], done.summary["beats_chance"]) == (1, True)
    assert not rank_table(walks.assign(t=ROWS), "y", time="t").beats_chance
    for times, message in [(ROWS % 4, "has 4 different times"), (np.array(list("abcdef"))[ROWS % 6], "holds text")]:
        with pytest.raises(InputError, match=message):
            rank_table(table.assign(t=times), "y", time="t")
