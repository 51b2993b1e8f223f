"""However a study's code reaches a file, a run gives the number that the file holds now."""

import py_compile

import pytest

from revimp.workflow import own_files
from tests.projects import add_study, medians, replace, run_here

PROJECT = "../../.."
OUTSIDE = "../../../../outside"
IMPORTS_HELPER = "import helper\ndef f(seed): return {'q': helper.K}\n"
WRITES_Q = "echo quantity,seed,value > $1; echo q,,1 >> $1"


def function(reference="f.py:f"):
    return {"kind": "function", "function": reference, "seed": 1}


def command(*arguments):
    return {"kind": "command", "command": list(arguments), "random": False}


def returning(value):
    return f"from glob import glob\nfrom pathlib import Path\ndef f(seed): return {{'q': {value}}}\n"


def add(root, analysis, files):
    return add_study(root, "s", {"analyses": {"a": analysis}}, None, files)


def assert_follows_edit(root, file, old="1", new="2"):
    outcome = run_here(root)
    assert medians(root) == {"q": 1}, outcome.summary
    replace(file, old, new)
    run_here(root)
    assert medians(root) == {"q": 2}


@pytest.mark.parametrize(
    "value",
    [
        "sum(int(Path(p).read_text()) for p in glob('../../../data/*.txt'))",
        "sum(int(p.read_text()) for p in (Path(__file__).parents[3] / 'data').iterdir())",
        "int(Path(f'../../../data/part{seed}.txt').read_text())",
    ],
)
def test_data_in_a_folder_that_the_code_names(tmp_path, value):
    add(tmp_path, function(), {"f.py": returning(value), f"{PROJECT}/data/part1.txt": "1"})
    assert_follows_edit(tmp_path, tmp_path / "data" / "part1.txt")


def test_a_folder_too_large_to_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(own_files, "MOST_BYTES_COPIED", 0)
    code = returning("sum(int(p.read_text()) for p in Path('../../../data').iterdir() if p.is_symlink())")
    add(tmp_path, function(), {"f.py": code, f"{PROJECT}/data/k.txt": "1"})
    assert_follows_edit(tmp_path, tmp_path / "data" / "k.txt")


def test_a_pattern_beside_code_outside_the_study_s_folder(tmp_path):
    code = returning("sum(int(p.read_text()) for p in Path(__file__).parent.glob('*.txt'))")
    add(tmp_path, function("lib/f.py:f"), {f"{PROJECT}/lib/f.py": code, f"{PROJECT}/lib/k.txt": "1"})
    assert_follows_edit(tmp_path, tmp_path / "lib" / "k.txt")


def test_a_readme_that_the_code_names(tmp_path):
    code = returning("int(Path(__file__).with_name('README.txt').read_text())")
    folder = add(tmp_path, function(), {"f.py": code, "README.txt": "1"})
    assert_follows_edit(tmp_path, folder / "README.txt")


@pytest.mark.parametrize(
    "arguments",
    [
        ["sh", "-c", f"sh {PROJECT}/lib/q.sh {{output}}"],
        ["sh", "-c", "sh $0/q.sh $1", f"{PROJECT}/lib", "{output}"],
        ["sh", "run", "{output}"],
    ],
    ids=["inside an argument", "its folder as an argument", "in a script with no suffix"],
)
def test_a_script_that_a_command_names(tmp_path, arguments):
    files = {f"{PROJECT}/lib/q.sh": WRITES_Q}
    if "run" in arguments:
        files["run"] = f"#!/bin/sh\nsh {PROJECT}/lib/q.sh $1"
    add(tmp_path, command(*arguments), files)
    assert_follows_edit(tmp_path, tmp_path / "lib" / "q.sh", ",,1", ",,2")


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_a_helper_beside_code_outside_the_project(tmp_path, way):
    reference = {"relative": f"{OUTSIDE}/f.py:f", "absolute": f"{tmp_path}/outside/f.py:f", "link": "f.py:f"}[way]
    files = {f"{OUTSIDE}/f.py": IMPORTS_HELPER, f"{OUTSIDE}/helper.py": "K = 1"}
    folder = add(tmp_path / "p", function(reference), files)
    if way == "link":
        (folder / "f.py").symlink_to(tmp_path / "outside" / "f.py")
    assert_follows_edit(tmp_path / "p", tmp_path / "outside" / "helper.py")


@pytest.mark.parametrize("way", ["relative", "absolute"])
def test_a_file_outside_the_project_that_code_there_reads(tmp_path, way):
    place = OUTSIDE if way == "relative" else tmp_path / "outside"
    code = returning("int(Path(__file__).with_name('k.txt').read_text())")
    add(tmp_path / "p", function(f"{place}/f.py:f"), {f"{OUTSIDE}/f.py": code, f"{OUTSIDE}/k.txt": "1"})
    assert_follows_edit(tmp_path / "p", tmp_path / "outside" / "k.txt")


def test_a_folder_outside_the_project_that_the_code_imports_from(tmp_path):
    code = f"import sys\nsys.path.insert(0, '{OUTSIDE}')\n{IMPORTS_HELPER}"
    add(tmp_path / "p", function(), {"f.py": code, f"{OUTSIDE}/helper.py": "K = 1"})
    assert_follows_edit(tmp_path / "p", tmp_path / "outside" / "helper.py")


def test_bytecode_in_a_folder_named_by_its_absolute_path(tmp_path):
    code = f"import sys\nsys.path.insert(0, '{tmp_path}/lib')\n{IMPORTS_HELPER}"
    add(tmp_path, function(), {"f.py": code, f"{PROJECT}/lib/helper.py": "K = 1"})
    py_compile.compile(tmp_path / "lib" / "helper.py")
    assert_follows_edit(tmp_path, tmp_path / "lib" / "helper.py")


def test_a_file_that_is_not_in_the_copy_is_explained(tmp_path):
    code = returning("int(Path(__file__).parents[3].joinpath('K.TXT'.lower()).read_text())")
    add(tmp_path, function(), {"f.py": code, f"{PROJECT}/k.txt": "1"})
    outcome = run_here(tmp_path)
    assert outcome.status == 1
    assert "runs in a copy" in (tmp_path / "results" / "report.md").read_text()
