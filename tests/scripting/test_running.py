"""What a script gives, what it finds around it, and what is said when it fails."""

import re
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from revimp.errors import InputError
from revimp.scripting import scratch
from tests.scripting.support import BOTH, needs_r, notebook, once, script, seeded, write


@needs_r
def test_r_values_keep_their_labels(tmp_path):
    code = r"""
        rm(list = ls())
        c <- base::c; paste <- function(...) stop("the script's own")
        mse <- 1.5
        named <- c(`a "b"` = 1, größe = 2, gap = NA)
        matrix <- matrix(1:4, 2, dimnames = list(c("x", "y"), c("%IncMSE", "Pr[>z]")))
        sorted <- data.frame(value = 1:2, group = "g", feature = factor(c("p", "q")))[2:1, ]
        counts <- table(c("u", "v", "v"))
        scores <- list(auc = 0.5, f1 = 0.25)
        twice <- c(a = 1, a = 2); long <- 1:100; level <- factor("a"); day <- Sys.Date()
        summary(lm(y ~ 1, list(y = c(1, 3))))
        cat("RMSE:", sprintf("%.1f", 0.125), "\n")
        for (name in c("m", "n")) cat("of", name, match(name, letters), "\n")
        print(named)
        tryCatch(stop("only shown"), error = function(error) message(error))
        invisible(tryCatch(stop("only shown"), error = function(error) warning(error)))
    """
    numbers, _ = once(script(tmp_path, {"a.R": code}))
    assert numbers.pop("printed1.Pr(>|t|)[(Intercept)]") == pytest.approx(0.2951672)
    assert numbers == pytest.approx(
        {"mse": 1.5, 'named[a "b"]': 1, "named[größe]": 2, "sorted.value[q]": 2, "sorted.value[p]": 1}
        | {"matrix.%IncMSE[x]": 1, "matrix.%IncMSE[y]": 2, "matrix.Pr(>z)[x]": 3, "matrix.Pr(>z)[y]": 4}
        | {"counts[u]": 1, "counts[v]": 2, "scores[auc]": 0.5, "scores[f1]": 0.25}
        | {
            f"printed1.{name}[(Intercept)]": value
            for name, value in [("Estimate", 2), ("Std. Error", 1), ("t value", 2)]
        }
        | {"printed2": 0.125, "printed3[m]": 13, "printed3[n]": 14}
    )


def test_python_values_keep_their_labels(tmp_path):
    code = """
        import numpy as np, pandas as pd
        series = pd.Series({"b": 2.0, "a": 1.0, "gap": None}).sort_values()
        frame = pd.DataFrame({"value": [2, 1], "feature": ["q", "p"]}).sort_values("value").reset_index(drop=True)
        pairs = [(0.5, "x"), (0.25, "y")]
        array, data, flag = np.array([7.0, 8.0]), np.ones(100), True

        def main():
            local = pd.DataFrame({"mean": [3.0]}, index=["r"])
            print(local.to_string())
            print("RMSE: %.1f" % 0.125, f"and {np.float32(0.5):.0%}")
            for name, mean, spread in [("m", 1, 2), ("n", 3, 4)]:
                print(f"{name:<8}{mean:.3f} +/- {spread:.3f}")
            for epoch in range(50):
                print("epoch", epoch)

        if __name__ == "__main__":
            raise SystemExit(main())
    """
    assert once(script(tmp_path, {"a.py": code}))[0] == (
        {"series[a]": 1, "series[b]": 2, "frame.value[p]": 1, "frame.value[q]": 2, "pairs[x]": 0.5, "pairs[y]": 0.25}
        | {"array[0]": 7, "array[1]": 8, "printed1.mean[r]": 3, "printed2": 0.125, "printed3": 0.5}
        | {"printed4.1[m]": 1, "printed4.2[m]": 2, "printed4.1[n]": 3, "printed4.2[n]": 4}
    )


@pytest.mark.parametrize("language", BOTH)
def test_files_run_in_order_with_settings_and_arguments(tmp_path, language):
    first, second = {
        "R": (
            "trees <- 1; trees <- trees * 2\nname = 'a'\nquit()\nstop()",
            "n <- trees + as.numeric(commandArgs(TRUE))",
        ),
        "py": (
            "trees = 1; trees = trees * 2\nname: str = 'a'\nexit()\n1 / 0",
            "import sys\nn = trees + int(sys.argv[1])",
        ),
    }[language]
    files = {f"first.{language}": first, f"second.{language}": second}
    values = {"total": "n", "renamed": "(name == 'b \"c') * 1"}
    written = script(tmp_path, files, values=values, settings={"trees": 50, "name": 'b "c'}, arguments=["7"])
    assert once(replace(written, files=list(files)))[0] == {"total": 107, "renamed": 1}


@needs_r
def test_r_markdown_runs_as_knitr_would(tmp_path):
    document = """
        ---
        title: "A paper"
        params:
          trees: 5
          slow: false
        ---
        ```{r setup, include=FALSE}
        x <- params$trees + as.numeric(readLines("x.txt"))
        ```
        ```{r, eval=FALSE}
        not R at all
        ```
        ```{r slow part, eval=params$slow}
        x <- 0
        ```
        ```{r}
        #| error: true
        stop("shown, and passed over")
        y <- 1
        ```
        ```r
        x <- 0
        ```
        ```{bash}
        ls
        ```
        The mean is `r x / 2`.
    """
    written = script(tmp_path, {"doc/a.Rmd": document, "doc/x.txt": "1\n", "x.txt": "100\n"}, settings={"trees": 9})
    assert once(written) == ({"x": 10, "y": 1, "printed1": 5}, ["The bash chunk at doc/a.Rmd, line 24, was skipped."])


def test_notebooks_and_quarto_show_their_last_values(tmp_path):
    cells = [
        "%matplotlib inline\n!pip install nothing\n%cd C:/Users/ann/work\n%run helper.py",
        "%%time\nx = (7\n% four)\n{'a': x, 'b': 2}",
        "%time y = 5\ndisplay(y + 1)",
    ]
    numbers, notes = once(script(tmp_path, {"a.ipynb": notebook(*cells), "helper.py": "four = 4"}))
    assert numbers == {"four": 4, "x": 3, "y": 5, "printed1[a]": 3, "printed1[b]": 2, "printed2": 6}
    assert notes == [
        "`!pip install nothing` in a.ipynb, cell 1 was skipped.",
        "The change of folder to C:/Users/ann/work at a.ipynb, cell 1, line 3, was skipped.",
    ]
    quarto = "```{python}\n#| eval: false\n1 / 0\n```\n\n```{python}\n2 + 2\n```\n"
    assert once(script(tmp_path, {"a.qmd": quarto}))[0] == {"printed1": 4}


@pytest.mark.parametrize("language", BOTH)
def test_no_usual_way_of_writing_reaches_the_users_files(tmp_path, language):
    own, elsewhere = tmp_path / "a paper", write(tmp_path / "elsewhere", {"linked.txt": "mine"})
    code = {
        "R": f"""
            setwd("{own}"); writeLines("new", "result.txt")
            setwd("{elsewhere}"); writeLines("new", "linked.txt")
            writeLines("new", "link.txt"); writeLines("new", file.path("{own}", "result.txt"))
            setwd(dirname(rstudioapi::getActiveDocumentContext()$path))
            install.packages("nothing"); x11(); plot(1); View(1)
            x <- as.numeric(readLines("C:\\\\Users\\\\ann\\\\paper\\\\data\\\\x.txt"))
            setwd("C:/Users/ann/paper/data"); y <- as.numeric(readLines("x.txt"))
        """,
        "py": f"""
            import os
            os.chdir("{own}"); open("result.txt", "w").write("new")
            os.chdir("{elsewhere}"); open("linked.txt", "w").write("new")
            open("link.txt", "w").write("new"); open(os.path.join("{own}", "result.txt"), "w").write("new")
            x = float(open(r"C:\\Users\\ann\\paper\\data\\x.txt").read())
            os.chdir("C:/Users/ann/paper/data"); y = float(open("x.txt").read())
        """,
    }[language]
    written = script(tmp_path, {f"a.{language}": code, "result.txt": "mine", "data/x.txt": "3\n"})
    (own / "link.txt").symlink_to(elsewhere / "linked.txt")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    numbers, notes = once(written)
    assert numbers == {"x": 3, "y": 3}
    assert sum("change of folder" in note for note in notes) >= 3
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_two_missing_files_of_one_name_do_not_become_one(tmp_path):
    code = "x = [float(open(name).read()) for name in ('C:/2019/x.txt', 'C:/2020/x.txt')]"
    with pytest.raises(InputError, match="C:/2019/x"):
        once(script(tmp_path, {"a.py": code, "x.txt": "1"}))


def test_the_interpreter_need_not_hold_revimp(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    code = "import importlib.util, random\nhas = int(bool(importlib.util.find_spec('revimp')))\nx = random.random()"
    runs = seeded(script(tmp_path, {"a.py": code}, interpreter=[str(tmp_path / "env/bin/python")]), 1, 2)
    assert runs[0]["has"] == 0
    assert runs[0]["x"] != runs[1]["x"]


def in_r(code, message, **options):
    return pytest.param("a.R", code, options, message, marks=needs_r)


@pytest.mark.parametrize(
    ("name", "code", "options", "message"),
    [
        in_r("x <- 1\nlibrary(nothere)", 'a.R, line 2: library(nothere)…install.packages("nothere")'),
        in_r("x <- 1\nread.csv('gone.csv')", "a.R, line 2…gone.csv': No such file…Put the file"),
        in_r("x <- 1\nn <- readline('How many?')", "a.R, line 2…waits for input…`set`"),
        in_r("x <- 1\ny <- )", "a.R, line 2: y <- )…R cannot read this: unexpected ')'"),
        in_r("x <- 1\nquit(status = 2)", "a.R, line 2…status 2"),
        in_r("x <- 'a'", "values.y: x…It is a character", values={"y": "x"}),
        in_r("x <- 1", "set.tree…no top-level assignment", settings={"tree": 1}),
        ("a.py", "def f():\n    import nothere\nf()", {}, "a.py, line 2: import nothere…Install the package"),
        ("a.py", "x = 1\nopen('gone.csv')", {}, "a.py, line 2…'gone.csv'…Put the file"),
        ("a.py", "x = 1\ninput('How many?')", {}, "a.py, line 2…waits for input"),
        ("a.py", "x = 1\ny = )", {}, "a.py, line 2: y = )…SyntaxError"),
        ("a.py", "import os\nos.kill(os.getpid(), 9)", {}, "a.py, line 2…crashed"),
        ("a.py", "x = 'text'", {}, "no small table…`values`"),
        ("a.py", "x = float('nan')", {"values": {"y": "x"}}, "values.y holds no finite number"),
        ("a.py", "x = [('a', 1), ('a', 2)]", {"values": {"y": "x"}}, "values.y…more than one row called 'a'"),
        ("a.py", "x = [[1, 2]]", {"values": {"y": "x", "y.0": "1"}}, "'y' and 'y.0' both give 'y.0'"),
        ("a.py", "print(1 + 1)", {"values": {"y": "printed2"}}, "names printed2…'printed1'"),
        ("a.py", "x = 1", {"settings": {"tree": 1}}, "set.tree…no top-level assignment"),
        ("a.py", "x = 1", {"interpreter": ["no-python"]}, "cannot start 'no-python'"),
        ("a.ipynb", notebook("x = 1", "y = 2\n1 / 0"), {}, "a.ipynb, cell 2, line 2: 1 / 0"),
        ("a.ipynb", "[]", {}, "a.ipynb: this is not a notebook"),
        ("a.ipynb", notebook("1", language="julia"), {}, "its language is julia"),
        ("a.qmd", "```{r}\n1\n```\n```{python}\n1\n```", {}, "a.qmd, line 5: Python code follows R code"),
        ("a.Rmd", "```{r, child='b.Rmd'}\n```", {}, "line 1…List each file"),
        ("a.Rmd", "Only words.", {}, "holds no R or Python code"),
        ("a.do", "regress y x", {}, "Give a .R, .Rmd"),
    ],
)
def test_a_failure_names_its_place_and_what_to_do(tmp_path, name, code, options, message):
    with pytest.raises(InputError, match="(?s)" + ".*".join(map(re.escape, message.split("…")))) as caught:
        once(script(tmp_path, {name: code}, **options))
    assert "revimp-" not in str(caught.value)


def test_a_script_that_hangs_is_stopped_with_its_children(tmp_path):
    code = "import subprocess\nsubprocess.run(['sleep', '61.5'])"
    with pytest.raises(InputError, match=r"(?s)a.py, line 2.*stopped here after 2 seconds.*`timeout`"):
        once(script(tmp_path, {"a.py": code}, timeout=2))
    assert not [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", "61.5"]]


def test_a_script_from_windows_runs(tmp_path):
    written = script(tmp_path, {"a.py": ""})
    (written.root / "a.py").write_bytes("# Größe und Gewicht\r\nx = {'größe': 1}\r\n".encode("cp1252"))
    assert once(written)[0] == {"x[größe]": 1}


@needs_r
def test_a_long_r_script_with_accents_runs_in_any_locale(tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    code = "# \x1b größe\n" * 5000 + "x <- c('größe' = 1)"
    assert once(script(tmp_path, {"a.R": code}))[0] == {"x[größe]": 1}


def test_a_folder_too_large_to_copy_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "MAX_FILES", 2)
    with pytest.raises(InputError, match="too much to copy"):
        once(script(tmp_path, {"a.py": "x = 1", "b": "", "c": ""}))


OVERWRITING = {
    "R": """
        mine <- file.path(commandArgs(TRUE), c("table.txt", "log.txt", "fit.rds", "plot.pdf"))
        writeLines("5", mine[1])
        cat("more\\n", file = mine[2], append = TRUE)
        saveRDS(1, mine[3])
        pdf(mine[4]); plot(1); invisible(dev.off())
        x <- as.numeric(readLines(mine[1]))
        lines <- length(readLines(mine[2]))
    """,
    "py": """
        import gzip, pathlib, sys
        mine = pathlib.Path(sys.argv[1])
        (mine / "table.txt").write_text("5")
        with open(mine / "log.txt", "a") as log:
            log.write("more")
        gzip.open(mine / "fit.rds", "wb").close()
        open(f"{mine}/plot.pdf", mode="r+b").write(b"plot")
        x = float((mine / "table.txt").read_text())
        lines = len(open(mine / "log.txt").readlines())
    """,
}


@pytest.mark.parametrize("language", BOTH)
def test_files_outside_the_folder_are_not_overwritten(tmp_path, language):
    files = dict.fromkeys(["table.txt", "log.txt", "fit.rds", "plot.pdf"], "mine\n")
    mine = write(tmp_path / "results", files)
    overwriting = script(tmp_path, {f"a.{language}": OVERWRITING[language]}, arguments=[str(mine)])
    assert seeded(overwriting, 1, 2) == [{"x": 5, "lines": 2}] * 2
    assert sum("went to a copy" in note for note in once(overwriting)[1]) == 4
    assert {path.name: path.read_text() for path in mine.iterdir()} == files


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("a.py", "for pair in [('a', 0.5), ('b', 0.25)]: print('{}: {}'.format(*pair))"),
        ("a.py", "for pair in [('a', 0.5), ('b', 0.25)]: print(*pair)"),
        ("a.py", "for pair in [('a', 0.5), ('b', 0.25)]: print('{n}: {v}'.format(n=pair[0], v=pair[1]))"),
        pytest.param("a.R", 'cat(sprintf("%s: %.2f", c("a", "b"), c(0.5, 0.25)))', marks=needs_r),
    ],
)
def test_printed_numbers_keep_their_labels(tmp_path, file, code):
    numbers, _ = once(script(tmp_path, {file: code}, values={"x": "printed1"}))
    assert numbers == {"x[a]": 0.5, "x[b]": 0.25}


def test_formatted_numbers_do_not_label_the_rows(tmp_path):
    numbers, _ = once(script(tmp_path, {"a.py": "x = [('50%', 'a', 0.5), ('25%', 'b', 0.25)]"}))
    assert list(numbers.values()) == [0.5, 0.25]
    assert [name[-3:] for name in numbers] == ["[a]", "[b]"]


@needs_r
def test_print_takes_s4_methods(tmp_path):
    code = """
        setClass("Fit", representation(size = "numeric"))
        setMethod("print", "Fit", function(x, ...) x@size)
        x <- print(new("Fit", size = 2))
    """
    assert once(script(tmp_path, {"a.R": code}, values={"x": "x"}))[0] == {"x": 2}


def test_a_script_that_quits_is_quoted(tmp_path):
    code = "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('data')\nparser.parse_args()"
    with pytest.raises(InputError, match=r"(?s)line 4.*required: data.*under `arguments`"):
        once(script(tmp_path, {"a.py": code}))
