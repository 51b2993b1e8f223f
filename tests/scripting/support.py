"""Scripts in a folder, and short ways to run them."""

import json
import shutil
import textwrap

import pytest

from revimp.scripting.reruns import first_run, under_seeds
from revimp.scripting.script import Script
from revimp.scripting.session import open_session
from revimp.scripting.values import numbers_of

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
BOTH = [pytest.param("R", marks=needs_r), "py"]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return folder


def script(tmp_path, files, **options):
    """The first of the files is the script."""
    return Script(write(tmp_path / "a paper", files), list(files)[:1], **options)


def notebook(*cells, language="python"):
    listed = [{"cell_type": "code", "source": textwrap.dedent(cell).strip().splitlines(True)} for cell in cells]
    return json.dumps({"nbformat": 4, "metadata": {"kernelspec": {"language": language}}, "cells": listed})


def by_name(numbers):
    return {family if item is None else f"{family}[{item}]": value for (family, item), value in numbers.items()}


def once(script):
    """The numbers and notes of a run as written."""
    with open_session(script) as session:
        first = first_run(session)
    return by_name(numbers_of(first.values)), first.run.notes


def seeded(script, *seeds):
    return [by_name(run.numbers) for run in under_seeds(script, seeds)]
