import shutil

import pytest

from revimp.analyses.gather import gather
from revimp.analyses.runner import Runner
from revimp.quantity_files import write_rows
from revimp.reading.inputs import Inputs
from revimp.study.folder import StudyFolder
from revimp.tables.prepare import PreparedTable
from tests.projects import add_built_in, add_dice, add_study, revimp


@pytest.fixture(scope="session")
def finished_project(tmp_path_factory):
    root = tmp_path_factory.mktemp("finished") / "a project"
    add_built_in(root, "ibrahim2013")
    add_dice(root)
    done = revimp("run", root)
    assert done.returncode == 0, done.stdout + done.stderr
    return root


@pytest.fixture
def project(finished_project, tmp_path):
    """A project that has run once: Ibrahim's study and a quick random one, in a folder with a space in its name."""
    return shutil.copytree(finished_project, tmp_path / "a project")


@pytest.fixture
def analyse(tmp_path):
    """Runs a study in this process on one frame, and returns its quantities."""

    def run(frame, table=None, *, jobs=1, files=None, **spec):
        tables = {} if frame is None else {"t": {"file": "unused.csv", "target": "y", **(table or {})}}
        study = StudyFolder.open(
            add_study(tmp_path, "s", {"seeds": {"others": 4}, "tables": tables, **spec}, None, files)
        )
        prepared = {name: PreparedTable(each, frame) for name, each in study.spec.tables.items()}
        paths = [tmp_path / f"{job}.parquet" for job in range(jobs)]
        for job, path in enumerate(paths):
            runner = Runner(study, Inputs(tmp_path), prepared, tmp_path / "models")
            write_rows(path, runner.run(study.spec.seed_counts([]), job, jobs))
        return gather(study.spec, paths)

    return run
