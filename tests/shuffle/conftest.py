import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from revimp.importance import threads
from revimp.importance.shuffle.models import paths


@pytest.fixture(autouse=True)
def _one_library_thread():
    """OpenMP threads spin while they wait, which makes many small fits crawl beside other tests."""
    import lightgbm  # noqa: F401
    import sklearn.ensemble  # noqa: F401
    import xgboost  # noqa: F401

    with threadpool_limits(1):
        yield


@pytest.fixture
def fast(monkeypatch):
    """Small tables take the fast paths too, and in threads."""
    monkeypatch.setattr(paths, "SMALL_CELLS", 0)
    monkeypatch.setattr(threads, "THREADED_STEPS", 0)


@pytest.fixture(params=["fast", "general"])
def either(request, monkeypatch):
    monkeypatch.setattr(paths, "SMALL_CELLS", 0 if request.param == "fast" else np.inf)
    return request.param
