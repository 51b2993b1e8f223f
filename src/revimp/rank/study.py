"""A plan as a study: in memory for `rank`, and as commented files for `revimp run`."""

import re
from pathlib import Path
from typing import Any

from revimp.rank.findings import Topic
from revimp.rank.plan import RankPlan
from revimp.rank.planning import make_plan
from revimp.rank.request import RankOptions
from revimp.study import yaml_file
from revimp.study.spec import Study
from revimp.workflow.new_study import add_study, commented, in_project, study_name

ANALYSIS = "importance"
SEEDS = 30  # with fewer than 19, the test for drift could never reach its level
_COMMENTS = {
    "title": "config/README.md explains every key. `revimp run` runs this study.",
    "source": "Cite what you are checking here.",
    "seeds": """\
Each seed draws the folds, the model's choices and the shuffles anew. An analysis runs under `others` seeds until
claims.csv names it, and then under `claimed` (1000 by default, 200 at least), which takes that much longer.
With `source`, all runs once under that seed and counts as deterministic: keep it only if the seed is known.""",
    "tables": """\
The steps run in order. Those that learn (impute, one_hot, scale) learn from the training rows only.
Other splits are random, stratified, column and r_sample.""",
    "models": "Other kinds are lightgbm, random_forest, glm, mlp, and estimator for any of scikit-learn's.",
    "analyses": f"""\
Each analysis gives quantities, which `revimp quantities` lists: `rows.rows`, `score`, and `{ANALYSIS}[COLUMN]`.
To check a printed number, add a line to claims.csv with its quantity and, under `published`, the number as printed.""",
}


def _content(plan: RankPlan, seeds: dict[str, int]) -> dict[str, Any]:
    request = plan.request
    shuffle: dict[str, Any] = {
        "kind": "shuffle",
        "title": f"How much worse the {plan.metric} gets when a column is shuffled",
        "metric": plan.metric,
        "repeats": plan.repeats,
        "groups": "original",
    }
    if request.conditional:
        shuffle["conditional"] = True
    if "source" in seeds:  # under many seeds, their spread takes the place of intervals
        shuffle |= {"intervals": True, "cover_refitting": True}
    return {
        "title": f"What predicts {request.target} in {request.table_name}",
        "source": "",
        "seeds": seeds,
        "tables": {"data": {"file": {"source": _copy_name(request.file), **request.reading}, **plan.table()}},
        "models": {"model": plan.learner.model},
        "analyses": {
            "rows": {"kind": "describe"},
            "score": {"kind": "score", "metric": plan.metric},
            ANALYSIS: shuffle,
        },
    }


def _copy_name(table: Path | None) -> str:
    if table is None:
        return "table.parquet"
    return "table" + "".join(suffix for suffix in table.suffixes[-2:] if re.fullmatch(r"\.[A-Za-z]+", suffix))


def study_of(plan: RankPlan) -> Study:
    return yaml_file.validate(_content(plan, {"source": plan.request.seed}), Study, "The options")


def study_files(plan: RankPlan, root: Path, name: str, seeds: dict[str, int]) -> dict[str, bytes]:
    """What `add_study` must write."""
    table = plan.request.file
    copy = table.read_bytes() if table else plan.source.to_parquet(index=False)
    return in_project(root, name, {"study.yaml": commented(_content(plan, seeds), _COMMENTS), _copy_name(table): copy})


def start_study(root: Path, table: Path, target: str, name: str | None) -> str:
    """Start a study around a table, with the steps that `rank` would take, and enough seeds to find drift."""
    name = study_name(root, table, name)
    plan = make_plan(RankOptions(table, target))
    written = add_study(root, name, study_files(plan, root, name, {"others": SEEDS}))
    # The advice names options of `rank`; here the user edits the study instead.
    advice = re.compile(r"(?<=\.) --.*| with --drop")
    told = [advice.sub("", each.text) for each in plan.findings if each.kind is not Topic.NOTE]
    return "\n".join([*told, written, f"The study is {root / 'config' / 'studies' / name / 'study.yaml'}."])
