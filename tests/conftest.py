import shutil

import pytest

from revimp.reading.inputs import Inputs
from revimp.study.folder import StudyFolder
from revimp.study.gather import gather
from revimp.study.runner import Runner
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
        runner, counts = Runner(study.spec, study.path, Inputs(tmp_path), prepared), study.spec.seed_counts([])
        rows = [
            row
            for job in range(jobs)
            for name, analysis in study.spec.analyses.items()
            if not analysis.needs_rankings()
            for row in runner.run([name], study.spec.seeds_of(name, counts)[job::jobs])
        ]
        run.runner = runner
        return gather(study.spec, rows)

    return run
