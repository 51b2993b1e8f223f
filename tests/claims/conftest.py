from functools import partial

import pytest

from tests.judging import judged_study


@pytest.fixture
def study_of(tmp_path):
    return partial(judged_study, tmp_path)


@pytest.fixture
def judged(study_of):
    return lambda *arguments, **options: study_of(*arguments, **options).result
