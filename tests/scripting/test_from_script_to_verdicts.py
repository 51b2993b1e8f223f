"""`revimp init --script`, and the run after it."""

import csv
import random
import runpy
import statistics

import pytest
from typer.testing import CliRunner

from revimp.cli import app
from revimp.errors import InputError
from revimp.scripting import scratch
from revimp.workflow import script_study
from revimp.workflow.script_study import start_script_study
from tests.projects import CHECKOUT, add_study, replace, run_here, verdicts
from tests.scripting.support import BOTH, needs_r, write

SUBSAMPLE = """
    import csv, random, statistics
    rows = list(csv.DictReader(open("data.csv")))
    random.seed({seed})
    rows = random.sample(rows, 40)
    column = lambda name: [float(row[name]) for row in rows]
    strength = {{name: statistics.correlation(column(name), column("y")) ** 2 for name in rows[0] if name != "y"}}
"""


def started(tmp_path, files, paper=None, seeds=19, **options):
    """The project, and what `init` said. The first of the files is the script."""
    folder, said = write(tmp_path / "a paper", files | ({"paper.txt": paper} if paper else {})), []
    project, script = folder / "check", folder / next(iter(files))
    start_script_study(project, [script], paper=paper and folder / "paper.txt", name="s", say=said.append, **options)
    replace(project / "config/studies/s/study.yaml", "claimed: 199", f"claimed: {seeds}")
    return project, "\n".join(said)


def brought(project):
    study = project / "config/studies/s"
    files = {path.relative_to(study).as_posix() for path in study.rglob("*") if path.is_file()}
    return files - {"study.yaml", "claims.csv"}


def tables(project):
    with (project / "results/tables.csv").open(newline="") as file:
        return list(csv.DictReader(file))


@needs_r
def test_a_textbooks_forest_is_exact(tmp_path):
    code, paper = ((CHECKOUT / "examples/script" / name).read_text() for name in ("analysis.R", "paper.txt"))
    project, _ = started(tmp_path, {"analysis.R": code}, paper)
    replace(project / "config/studies/s/study.yaml", "kind: script", "kind: script\n    random: false")
    assert run_here(project).status == 0
    assert [row["verdict"] for row in verdicts(project).values()] == ["exact"] * 27


def test_a_seed_picked_to_flatter_a_noise_column_is_exact_but_untypical(tmp_path, monkeypatch):
    draw = random.Random(0)
    rows = [[draw.gauss(0, 1) for _ in range(6)] for _ in range(200)]
    lines = [[*row, 3 * row[0] + 2.5 * row[1] + 2.5 * row[2] + 2 * row[3] + 2 * row[4]] for row in rows]
    data = "\n".join(["a,b,c,d,e,noise,y", *(",".join(map(str, line)) for line in lines)])

    def flatters(seed):
        *columns, y = zip(*random.Random(seed).sample(lines, 40), strict=True)
        *real, noise = (statistics.correlation(column, y) ** 2 for column in columns)
        return noise > sorted(real)[-2]

    code = SUBSAMPLE.format(seed=next(filter(flatters, range(10_000))))
    monkeypatch.chdir(write(tmp_path / "author", {"a.py": code, "data.csv": data}))
    strength = runpy.run_path("a.py")["strength"]
    paper = "\n".join(f"{name:8}{value:.4f}" for name, value in strength.items())

    project, _ = started(tmp_path, {"a.py": code, "data.csv": data}, paper, seeds=99)
    outcome = run_here(project)
    assert {row["verdict"] for row in verdicts(project).values()} == {"exact"}
    assert [row["ranking"] for row in tables(project)] == ["untypical"]
    assert "untypical" in outcome.summary
    assert "untypical" in (project / "results/report.md").read_text().partition("In detail")[0]


def test_saved_results_stop_early_and_an_edit_of_their_file_shows(tmp_path):
    counter = tmp_path / "runs"
    code = f"import json\nopen({str(counter)!r}, 'a').write('.')\nsaved = json.load(open('saved.json'))"
    files = {"a.py": code, "saved.json": '{"age": 0.5, "sex": 0.25, "bmi": 0.125}'}
    project, _ = started(tmp_path, files, "age 0.500\nsex 0.250\nbmi 0.125", seeds=199)
    assert "untested" in run_here(project).summary
    assert len(counter.read_text()) < 10
    replace(project / "config/studies/s/saved.json", "0.25", "0.26")
    run_here(project)
    assert [row["verdict"] for row in verdicts(project).values()] == ["exact", "differs", "exact"]


def test_a_setting_takes_choose_and_failed_seeds_are_counted(tmp_path):
    code = "import random\nscale = 1\nrandom.seed(0)\nx = random.random()\nassert x > 0.1\nx *= scale"
    analysis = {"kind": "script", "file": "a.py", "values": {"x": "x"}, "set": {"scale": {"choose": [1, 100]}}}
    spec = {"seeds": {"claimed": 19}, "analyses": {"theirs": analysis}}
    add_study(tmp_path, "s", spec, "quantity,published\nx,84.4422\n", {"a.py": code})
    assert "reproduces if" in run_here(tmp_path).summary
    assert "failed under a seed, which was replaced" in (tmp_path / "results/report.md").read_text()


@pytest.mark.parametrize("most_files", [scratch.MAX_FILES, 8])
def test_init_brings_what_the_script_needs_and_nothing_else(tmp_path, monkeypatch, most_files):
    monkeypatch.setattr(scratch, "MAX_FILES", most_files)
    code = """
        import os, helper
        # "../private.txt" is not used
        total = sum(float(open(f"../data/{name}").read()) for name in os.listdir("../data"))
        open("../figures/one.txt", "w").write("new")
    """
    needed = {"code/a.py": code, "code/helper.py": "", "data/1.txt": "1", "data/claims.csv": "2"}
    others = dict.fromkeys(("private.txt", ".env", ".Renviron", "data/.hidden", "figures/one.txt", "code/b.py"), "5")
    project, said = started(tmp_path, needed | others, "total 3.0")
    assert brought(project) == {*needed, "figures/README"}
    assert said.startswith("Running code/a.py as written")
    assert all(name in said for name in needed)
    assert (tmp_path / "a paper/figures/one.txt").read_text() == "5"
    assert "total: total" in (project / "config/studies/s/study.yaml").read_text()
    assert run_here(project).status == 0


def test_the_studys_source_seed_does_not_replace_the_scripts(tmp_path):
    spec = {"seeds": {"source": 0, "claimed": 19}, "analyses": {"theirs": {"kind": "script", "file": "a.py"}}}
    code = "import random\nrandom.seed(0)\nx = random.random()"
    add_study(tmp_path, "s", spec, "quantity,published\nx,0.844422\n", {"a.py": code})
    run_here(tmp_path)
    assert verdicts(tmp_path)["s", "x"]["verdict"] == "exact"


@pytest.mark.parametrize("language", BOTH)
def test_a_printed_number_is_found_by_its_words_even_if_misprinted(tmp_path, language):
    code = {
        "R": 'cat("Test AUC:", sprintf("%.3f", 41 / 50)); sprintf("RMSE %f, R2 %f", 3 / 2, 1 / 4)',
        "py": 'print(f"Test AUC: {41 / 50:.3f}"); print("RMSE {}, R2 {}".format(3 / 2, 1 / 4))',
    }[language]
    project, _ = started(tmp_path, {f"a.{language}": code}, "Test AUC: 0.820\nRMSE: 1.50\nR2: 0.26")
    run_here(project)
    found = {row["quantity"]: row["verdict"] for row in verdicts(project).values()}
    assert found == {"test_auc": "exact", "rmse": "exact", "r2": "differs"}


def test_absolute_paths_into_the_authors_project_lead_into_the_copy(tmp_path):
    own = tmp_path / "a paper"
    code = f"""
        import random
        random.seed(1)
        x = random.random() + float(open("{own}/data/x.txt").read())
        open("{own}/results/table.txt", "w").write(str(x))
    """
    project, _ = started(tmp_path, {"code/a.py": code, "data/x.txt": "1", "results/table.txt": "mine"}, "x 1.134")
    assert brought(project) == {"code/a.py", "data/x.txt", "results/README"}
    assert run_here(project).status == 0
    assert (own / "results/table.txt").read_text() == "mine"


def test_init_writes_nothing_if_it_cannot_finish(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"a.py, line 1"):
        started(tmp_path, {"a.py": "1 / 0"})
    monkeypatch.setattr(script_study, "MAX_MEGABYTES", 0.001)
    with pytest.raises(InputError, match=r"big\.txt has"):
        started(tmp_path, {"a.py": "x = len(open('big.txt').read())", "big.txt": "x" * 2000})
    assert not (tmp_path / "a paper/check").exists()


def test_the_command_lists_the_values_without_a_paper_and_overwrites_nothing(tmp_path):
    write(tmp_path, {"My model.py": "scores = {'a': 1, 'b': 2}"})
    arguments = ["init", str(tmp_path / "check"), "--script", str(tmp_path / "My model.py")]
    assert "scores (2 numbers)" in CliRunner().invoke(app, arguments).output
    write(tmp_path, {"My model.py": "scores = {'a': 1, 'b': 3}"})
    assert "--study NAME" in str(CliRunner().invoke(app, arguments).exception)
    assert "2" in (tmp_path / "check/config/studies/My-model/My model.py").read_text()


def test_an_item_that_only_the_scripts_own_seed_lists_is_exact_but_untypical(tmp_path):
    code = """
        import random
        random.seed(5)
        top = {f"g{random.randrange(10**6)}": 9 + random.random()} | {name: random.random() for name in "abcd"}
    """
    draw = random.Random(5)
    top = {f"g{draw.randrange(10**6)}": 9 + draw.random()} | {name: draw.random() for name in "abcd"}
    paper = "Table 1. Importance\n\n" + "\n".join(f"{name}  {value:.5f}" for name, value in top.items())
    project, _ = started(tmp_path, {"a.py": code}, paper, seeds=39)
    assert run_here(project).status == 0
    assert [(row["verdict"], row["checked"], row["ranking"]) for row in tables(project)] == [
        ("exact", "5", "untypical")
    ]
