import itertools

import pytest

from revimp.errors import InputError
from revimp.study.folder import StudyFolder
from tests.projects import add_study

STUDY = """\
tables:
  t:
    file: t.csv
    target: y
    steps:
      - {kind: impute, method: {choose: [mean, median]}}
models:
  forest: {kind: random_forest, task: &task {choose: [classification, regression]}, params: {max_depth: 3}}
  boosted: {kind: lightgbm, task: *task}
analyses:
  rows: {kind: describe, stage: source}
  gini: {kind: model_importance, model: forest, measure: impurity}
  s: {kind: shuffle, model: boosted, metric: {choose: [rmse, mae, mse]}}
"""


def opened(tmp_path, text=STUDY):
    return StudyFolder.open(add_study(tmp_path, "s", text))


def test_every_combination_and_the_first_values_lead(tmp_path):
    study = opened(tmp_path)
    found = [
        (each.spec.tables["t"].steps[0].method, each.spec.models["forest"].task, each.spec.analyses["s"].metric)
        for each in study.variants
    ]
    assert found == list(
        itertools.product(["mean", "median"], ["classification", "regression"], ["rmse", "mae", "mse"])
    )
    assert study.spec is study.variants[0].spec
    assert (
        study.variants[-1].label
        == "tables.t.steps.1.method=median; models.forest.task=regression; analyses.s.metric=mse"
    )


def test_an_alias_is_the_same_choice(tmp_path):
    assert all(
        each.spec.models["boosted"].task == each.spec.models["forest"].task for each in opened(tmp_path).variants
    )


def test_variants_share_what_their_choices_leave_alone(tmp_path):
    variants = opened(tmp_path).variants
    assert [len({repr(each.spec.recipe(name)) for each in variants}) for name in ("gini", "s")] == [4, 12]


def test_a_choice_may_stand_for_a_parameter_or_a_whole_section(tmp_path):
    text = STUDY.replace("max_depth: 3", "max_depth: {choose: [null, 3]}").replace(
        "    steps:", "    split: {choose: [{kind: none}, {kind: random, seed: 1}]}\n    steps:"
    )
    first, *_, last = opened(tmp_path, text).variants
    assert (first.spec.models["forest"].params, first.spec.tables["t"].split.kind) == ({"max_depth": None}, "none")
    assert (last.spec.models["forest"].params, last.spec.tables["t"].split.kind) == ({"max_depth": 3}, "random")


def test_a_study_without_choices_has_one_variant(tmp_path):
    [only] = opened(tmp_path, "analyses: {choose: {kind: function, function: 'a.py:f'}}").variants
    assert (only.choices, only.label, list(only.spec.analyses)) == ({}, "", ["choose"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("max_depth: 3", "random_state: {choose: [1, 2]}", "line 8, at models.forest.params.random_state: a seed"),
        ("stage: source", "seed: {choose: [1, 2]}", "a seed cannot be chosen"),
        ("tables:", "seeds: {source: {choose: [1, 2]}}\ntables:", "a seed cannot be chosen"),
        ("{max_depth: 3}", "{choose: [{random_state: 1}, {random_state: 2}]}", "a seed cannot be chosen"),
        ("tables:", "title: {choose: [a, b]}\ntables:", "inside a table, a model or an analysis"),
        ("[rmse, mae, mse]", "rmse", "takes a list"),
        ("[rmse, mae, mse]", "[]", "takes a list"),
        ("[rmse, mae, mse]", "[rmse, rmse]", "listed twice"),
        ("[rmse, mae, mse]", "[rmse, {choose: [mae, mse]}]", "cannot hold another"),
        ("[mean, median]", "[mean, medain]", r"line 6, at tables\.t\.steps\.1\.method: .*'medain'"),
        ("max_depth: 3", "max_depth: {choose: [1, 2, 3, 4, 5, 6]}", "72 combinations, past the limit of 64"),
        ("max_depth: 3", ", ".join(f"p{n}: {{choose: [1, 2]}}" for n in range(60)), "past the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_what_cannot_be_chosen(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        opened(tmp_path, STUDY.replace(old, new))


@pytest.mark.parametrize(
    "analysis",
    [
        "{kind: command, command: [a, --seed, {choose: ['1', '2']}]}",
        "{kind: command, command: [a, {choose: [--seed=1, --seed=2]}]}",
        "{kind: command, command: {choose: [[a, --random-state, '1'], [a, --random-state, '2']]}}",
        "{kind: script, script: a.R, set: {mySeed: {choose: [1, 2]}}}",
        "{kind: script, script: a.R, set: {SEED_VALUE: {choose: [1, 2]}}}",
    ],
)
def test_a_program_s_seed_cannot_be_chosen(tmp_path, analysis):
    with pytest.raises(InputError, match="a seed cannot be chosen"):
        opened(tmp_path, f"analyses: {{a: {analysis}}}")


def test_a_word_that_only_begins_with_seed_can_be_chosen(tmp_path):
    assert len(opened(tmp_path, STUDY.replace("max_depth: 3", "seed_weight: {choose: [1, 2]}")).variants) == 24


def test_the_limit_can_be_raised(tmp_path):
    text = "most_variants: 72\n" + STUDY.replace("max_depth: 3", "max_depth: {choose: [1, 2, 3, 4, 5, 6]}")
    assert len(opened(tmp_path, text).variants) == 72
