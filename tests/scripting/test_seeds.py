"""Every seed is replaced, equal seeds stay equal, and nothing passes from one seed to the next."""

import random
import subprocess

import numpy as np
import pytest

from revimp.errors import InputError
from revimp.scripting.reruns import first_run, repeatable, under_seeds
from revimp.scripting.session import open_session
from tests.scripting.support import BOTH, by_name, needs_r, script, seeded, write

PYTHON_SEEDS = """
    import json, multiprocessing, random, subprocess, sys
    import numpy as np
    from numpy.random import PCG64, Generator, RandomState, SeedSequence, default_rng
    import helper

    def in_worker(seed):
        return RandomState(seed).rand()

    if __name__ == "__main__":
        np.random.seed(42)
        legacy = np.random.rand()
        same = {"state": RandomState(42).rand(), "keyword": RandomState(seed=42).rand(), "helper": helper.DRAWN}
        same["file"] = RandomState(json.load(open("settings.json"))["seed"]).rand()
        again = RandomState(0)
        again.seed(42)
        same["reseeded"] = again.rand()
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            same["worker"] = pool.apply(in_worker, [42])
        other = RandomState(43).rand()
        modern = {"rng": default_rng(7).random(), "bits": Generator(PCG64(7)).random()}
        modern["sequence"] = default_rng(SeedSequence(7)).random()
        listed = default_rng([1, 2]).random()
        random.seed(5)
        own = {"shared": random.random(), "instance": random.Random(5).random()}
        text = random.Random("abc").random()
        assert isinstance(again, np.random.RandomState) and isinstance(np.random.mtrand._rand, RandomState)
"""

R_SEEDS = """
    set.seed(42); legacy <- runif(1)
    source("helper.R")
    base::set.seed(seed = 42L); same <- c(base = runif(1), helper = drawn)
    do.call("set.seed", list("42")); same["text"] <- runif(1)
    cluster <- parallel::makeCluster(1)
    same["worker"] <- parallel::clusterEvalQ(cluster, {set.seed(42); runif(1)})[[1]]
    parallel::stopCluster(cluster)
    set.seed(43); other <- runif(1)
    simulated <- simulate(lm(mpg ~ wt, mtcars), seed = 42)[1, 1]
    set.seed(42); simulated_again <- simulate(lm(mpg ~ wt, mtcars))[1, 1]
    load("saved.RData"); loaded <- runif(1)
    plants <- data.frame(seed = 3)$seed
"""


def as_written_and_under(script, *seeds):
    with open_session(script) as session:
        first = first_run(session)
        assert first.run.unseeded is None
        session.preload()
        runs = [first.run, *map(session.run_under, seeds)]
        assert [run.failure for run in runs] == [None] * len(runs)
        return [by_name(first.numbers_in(run)) for run in runs]


def family(numbers, name):
    return {value for quantity, value in numbers.items() if quantity.startswith(f"{name}[")}


def unmoved(runs):
    return {name for name in runs[0] if len({run[name] for run in runs}) < len(runs)}


def test_python_seeds_are_replaced_wherever_they_come_from(tmp_path):
    helper = "import numpy\nDRAWN = numpy.random.RandomState(42).rand()"
    files = {"a.py": PYTHON_SEEDS, "helper.py": helper, "settings.json": '{"seed": 42}'}
    runs = as_written_and_under(script(tmp_path, files), 1, 2)
    assert runs[0]["legacy"] == np.random.RandomState(42).rand()
    assert runs[0]["modern[rng]"] == np.random.default_rng(7).random()
    assert runs[0]["own[shared]"] == random.Random(5).random()
    assert unmoved(runs) == set()
    for run in runs:
        assert family(run, "same") == {run["legacy"]} != {run["other"]}
        assert len(family(run, "modern")) == len(family(run, "own")) == 1


@needs_r
def test_r_seeds_are_replaced_wherever_they_come_from(tmp_path):
    written = script(tmp_path, {"a.R": R_SEEDS, "helper.R": "set.seed(42); drawn <- runif(1)"})
    subprocess.run(["Rscript", "-e", "set.seed(9); save.image('saved.RData')"], cwd=written.root, check=True)
    runs = as_written_and_under(written, 1, 2)
    assert runs[0]["legacy"] == pytest.approx(0.914806043496355)  # R's own first draw under 42
    assert unmoved(runs) == {"plants"}
    for run in runs:
        assert family(run, "same") == {run["legacy"]} != {run["other"]}
        assert run["simulated"] == run["simulated_again"]


def test_the_seeds_of_libraries_are_replaced_and_a_column_called_seed_is_not(tmp_path):
    code = """
        import lightgbm, numpy as np, pandas as pd
        from sklearn.ensemble import RandomForestRegressor
        from sklearn.model_selection import cross_val_score

        X = np.sin(np.arange(300.0) ** 2).reshape(100, 3)
        y = X[:, 0] + X[:, 1]
        settings = dict(n_estimators=3, random_state=42)
        forest = RandomForestRegressor(**settings).fit(X, y).feature_importances_[0]
        same = RandomForestRegressor(3).set_params(random_state=42).fit(X, y).feature_importances_[0]
        score = cross_val_score(RandomForestRegressor(**settings), X, y, cv=2).mean()
        sampled = pd.Series(y).sample(9, random_state=42).sum()
        params = {"bagging_fraction": 0.5, "bagging_freq": 1, "verbose": -1, "num_threads": 1}
        boosted = lightgbm.train(params | {"seed": 1}, lightgbm.Dataset(X, y), 3).predict(X)[0]
        by_default = lightgbm.train(params, lightgbm.Dataset(X, y), 3).predict(X)[0]
        plants = pd.DataFrame({"a": [1]}).assign(seed=3).seed.sum()
    """
    names = ["forest", "same", "score", "sampled", "boosted", "by_default", "plants"]
    runs = as_written_and_under(script(tmp_path, {"a.py": code}, values={name: name for name in names}), 1, 2)
    assert unmoved(runs) == {"plants"}
    assert all(run["forest"] == run["same"] for run in runs)


@pytest.mark.parametrize("language", BOTH)
def test_nothing_passes_between_seeds(tmp_path, language):
    code = {
        "R": """
            made <- c("made", "../above", file.path(tempdir(), "t"))
            traces <- c(file.exists(made), exists("left"), !file.exists("gone"))
            traces <- sum(traces, nzchar(Sys.getenv("LEFT")), !is.null(getOption("left")), length(readLines("log")) - 1)
            file.create(made); unlink("gone"); cat("x\\n", file = "log", append = TRUE)
            left <- Sys.setenv(LEFT = 1); options(left = 1)
            drawn <- runif(1)
        """,
        "py": """
            import json, os, random, tempfile, helper
            made = ["made", "../above", os.path.join(tempfile.gettempdir(), "t")]
            traces = sum(map(os.path.exists, made)) + (not os.path.exists("gone")) + ("LEFT" in os.environ)
            traces += hasattr(json, "left") + hasattr(helper, "left") + (open("log").read() != "a\\n")
            for name in [*made, "log"]:
                open(name, "w").write("b\\n")
            os.remove("gone")
            os.environ["LEFT"] = json.left = helper.left = "1"
            drawn = random.random()
        """,
    }[language]
    written = script(tmp_path, {f"a.{language}": code, "gone": "", "log": "a\n", "helper.py": ""})
    runs = seeded(written, 1, 2, 3)
    assert [run["traces"] for run in runs] == [0, 0, 0]
    assert len({run["drawn"] for run in runs}) == 3
    assert seeded(written, 3, 1) == [runs[2], runs[0]]
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a paper", f"a.{language}", "gone", "helper.py", "log"]


@pytest.mark.parametrize(
    ("name", "code", "line"),
    [
        pytest.param("a.R", "x <- 1\ny <- as.numeric(runif(1) < 2)\nset.seed(1)", 2, marks=needs_r),
        pytest.param("a.R", "RNGkind('Wich')\nset.seed(1)\nx <- runif(1)\nplot(x)", None, marks=needs_r),
        pytest.param(
            "a.R", "plot(jitter(1:9))\nRNGversion('3.5.0'); set.seed(1)\nx <- sample(9, 1)", None, marks=needs_r
        ),
        ("a.py", "import random\nx = int(random.random() < 2)\nrandom.seed(1)", 2),
        ("a.py", "import numpy\nnumpy.random.seed(1)\nx = int(numpy.random.default_rng().random() < 2)", 3),
        ("a.py", "import random, tempfile\ntempfile.mkdtemp()\nx = random.Random(1).random()", None),
    ],
)
def test_a_draw_without_a_seed_is_noticed_though_two_runs_agree(tmp_path, name, code, line):
    numbers, seeds_matter, notes = repeatable(script(tmp_path, {name: code}))
    assert seeds_matter
    assert bool(numbers) == (line is None)
    assert notes == ([f"The script draws random numbers without a seed, first at {name}, line {line}."] if line else [])


def test_values_that_two_runs_do_not_share_are_not_repeatable(tmp_path):
    code = "import time\nsteady = 1.5\nclock = time.time() % 100\nfirst = hash('a') / 7"
    numbers, _, notes = repeatable(script(tmp_path, {"a.py": code}))
    assert by_name(numbers) == {"steady": 1.5}
    assert notes == ["Two runs as written gave different values of clock, first."]


def test_saved_results_do_not_move_with_the_seed(tmp_path):
    code = "import random\nrandom.seed(1)\nsaved = float(open('saved.txt').read())"
    assert repeatable(script(tmp_path, {"a.py": code, "saved.txt": "0.25"}))[:2] == ({("saved", None): 0.25}, False)


def test_a_seed_that_fails_is_replaced_and_counted(tmp_path):
    code = "import random\nrandom.seed(0)\nx = random.random()\nassert x > {}"
    runs = list(under_seeds(script(tmp_path, {"a.py": code.format(0.15)}), range(1, 31)))
    failed = [run for run in runs if run.failures]
    assert [run.seed for run in runs] == list(range(1, 31))
    assert len({run.numbers["x", None] for run in runs}) == 30
    assert failed[0].failures[0].startswith("a.py, line 4: assert x > 0.15")
    assert list(under_seeds(script(tmp_path, {"a.py": code.format(0.15)}), [failed[-1].seed])) == failed[-1:]
    with pytest.raises(InputError, match=r"fails under .* seeds"):
        list(under_seeds(script(tmp_path, {"a.py": code.format(0.8)}), range(1, 31)))


@pytest.mark.parametrize("language", BOTH)
def test_a_print_that_only_some_seeds_make_does_not_shift_the_others(tmp_path, language):
    code = {
        "R": "set.seed(1)\nf <- function() {\n if (runif(1) < 0.5) print(111)\n print(222)\n}\nf()",
        "py": "import random\nrandom.seed(1)\nif random.random() < 0.5:\n    print(100 + 11)\nprint(200 + 22)",
    }[language]
    runs = seeded(script(tmp_path, {f"a.{language}": code}), *range(1, 9))
    assert {run.get("printed1") for run in runs} == {111, None}
    assert {run["printed2"] for run in runs} == {222}


@pytest.mark.parametrize("language", BOTH)
def test_a_number_keeps_its_place_in_a_print_whatever_stands_before_it(tmp_path, language):
    code = {
        "R": """
            set.seed(1)
            some <- function() {
              if (runif(1) > 0.5) return(NULL)
              cat(paste("inner", 5), "\\n")
              111
            }
            cat(some(), paste("outer", 222), "\\n")
        """,
        "py": """
            import random
            random.seed(1)
            def some():
                if random.random() < 0.5:
                    print(2 + 3)
                    return 111
            print(some(), f"outer {200 + 22}")
        """,
    }[language]
    runs = seeded(script(tmp_path, {f"a.{language}": code}), *range(1, 9))
    assert {tuple(run.items()) for run in runs} == {
        (("printed1", 5), ("printed2", 111), ("printed3", 222)),
        (("printed3", 222),),
    }


@needs_r
def test_clearing_the_workspace_is_no_draw_and_leaves_the_generator_seeded(tmp_path):
    cleared = script(tmp_path, {"a.R": "rm(list = ls(all = TRUE))\nset.seed(1)\nx <- runif(1)"})
    assert by_name(repeatable(cleared, try_seeds=False).numbers) == {"x": pytest.approx(0.2655087)}
    first, other, again = seeded(script(tmp_path, {"a.R": "rm(list = ls(all = TRUE))\nx <- runif(1)"}), 1, 2, 1)
    assert first == again != other


def test_a_library_that_draws_as_it_loads_leaves_the_script_repeatable(tmp_path, monkeypatch):
    monkeypatch.setenv(
        "PYTHONPATH", str(write(tmp_path / "installed", {"drawing.py": "import random; random.random()"}))
    )
    code = """
        import random
        def main():
            import drawing
            random.seed(1)
            return random.random()
        x = main()
    """
    found = repeatable(script(tmp_path, {"a.py": code}), try_seeds=False)
    assert by_name(found.numbers) == {"x": random.Random(1).random()}
    unseeded = script(tmp_path, {"a.py": "import random\nx = [random.random(), __import__('drawing')][0]"})
    assert "line 2" in repeatable(unseeded).notes[-1]


@needs_r
def test_an_r_package_that_draws_as_it_loads_leaves_the_script_repeatable(tmp_path):
    code = """
        setHook(packageEvent("splines", "onLoad"), function(...) runif(1))
        loaded <- lapply("splines", require, character.only = TRUE)
        set.seed(1)
        x <- runif(1)
    """
    found = repeatable(script(tmp_path, {"a.R": code}), try_seeds=False)
    assert by_name(found.numbers) == {"x": pytest.approx(0.2655087)}
    assert "line 1" in repeatable(script(tmp_path, {"a.R": "x <- c(runif(1), require(splines))"})).notes[-1]
