"""Random mixtures of claims and values keep the rules that tie cells, tables and pages together."""

import base64
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.judging import family, judged_study, reports_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def random_values(random, seeds):
    shapes = [
        lambda: random.normal(size=seeds),
        lambda: np.full(seeds, random.integers(2), float),
        lambda: (random.random(seeds) < 0.02) * 1.0,
        lambda: np.r_[0.5, np.where(random.random(seeds - 1) < 0.3, np.nan, random.random(seeds - 1))],
        lambda: float(random.integers(3)),
    ]
    kinds = random.choice(len(shapes), random.integers(1, 3))
    return [shapes[random.choice(kinds)]() for _ in range(random.integers(1, 8))]


def random_claims(random, name, rows):
    items = [f"x{at}" for at in random.permutation(len(rows))[: random.integers(1, len(rows) + 1)]]
    factor, decimals = random.choice([1, 1, 1, 0, -2, 100]), random.integers(5)
    for item in items:
        value = f"{factor * np.atleast_1d(rows[int(item[1:])])[0]:.{decimals}f}"
        cells = random.choice([f"{value},,", f"{value},,", f"< {value},,", f"{value},differs,", f"{value},,0.5"])
        yield f"{name}[{item}],{cells},why"
    yield f"{name},top: {random.choice(['; ', ' > ']).join(items)}"


@pytest.mark.parametrize("seed", range(25))
def test_any_study_is_judged_and_drawn(tmp_path, seed):
    random = np.random.default_rng(seed)
    seeds, values, claims = random.choice([1, 2, 20, 199]), {}, []
    for name in "fg":
        rows = random_values(random, seeds)
        values |= family(rows, name)
        claims += random_claims(random, name, rows)
    written = {name: np.atleast_1d(each)[0] for name, each in values.items()} if seed % 3 == 0 else None
    study = judged_study(tmp_path, "\n".join(claims), values, as_written=written)

    assert not study.result.mistakes
    for table in study.result.tables:
        assert table.p_value is None or 0 < table.p_value <= 1
        if table.p_value is not None and table.p_value <= 0.01 and table.as_written is None:
            assert table.differing
    page = (reports_of(study, tmp_path) / "reports" / "s.html").read_text()
    pictures = [base64.b64decode(each).decode() for each in re.findall(r'base64,([^"]+)', page)]
    assert all(len(ElementTree.fromstring(each)) for each in pictures)
    assert not re.search(r"\b(nan|inf|None)\b", re.sub(r'base64,[^"]+', "", page) + "".join(pictures))
