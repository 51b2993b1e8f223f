import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from revimp.quantities import Key
from revimp.study.spec import Study


@settings(derandomize=True, max_examples=300, database=None)
@given(st.text("a.[]x ", min_size=1, max_size=8), st.sampled_from(["", "a", "x"]))
def test_a_name_stays_as_stored(name, analysis):
    assert Key.parse(name, analysis).name == name


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("a", Key("a")),
        ("a.std[Title.Mr]", Key("a", "std", "Title.Mr")),
        ("a[x[1]]", Key("a", "", "x[1]")),
        ("rf.%IncMSE[crim]", Key("a", "rf.%IncMSE", "crim", prefixed=False)),
    ],
)
def test_the_parts_of_a_name(name, key):
    assert Key.parse(name, "a") == key


def test_a_citation_keeps_what_names_the_paper_and_no_secret():
    source = Study(source="Doe, https://me:pw@example.org/article?id=10.1371/j.1&token=s3cret, 2020").source
    assert "id=10.1371/j.1" in source
    assert "s3cret" not in source
    assert "pw" not in source
