import pytest

from revimp.errors import InputError
from revimp.study.folder import StudyFolder
from tests.projects import add_study

REST = "\nanalyses: {f: {kind: function, function: 'f.py:f'}}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title: !!set ", "line 1: the YAML tag !!set is not supported"),
        ("title: !!binary a", "!!binary is not supported"),
        ("title: !!omap x", "!!omap is not supported"),
        ("title: !mine x", "!mine is not supported"),
        ("keep_models: !!int many", "cannot be read"),
        ("on_request: !!bool perhaps", "cannot be read"),
        ("title: !!float ''", "cannot be read"),
        ("title: !!map x", "study.yaml"),
        ("title: !!seq x", "study.yaml"),
        ("keep_models: " + "9" * 5000, "line 1: a number of more than 100 digits"),
        ("title: 0x" + "f" * 5000, "more than 100 digits"),
        ("titel:", "Did you mean 'title'"),
        ("tables: {t: }", r"at tables\.t: expected"),
        ("tables: {t: {file: t.csv, target: }}", "the key 'target' is missing"),
    ],
    ids=lambda value: value[:24],
)
def test_odd_yaml_gets_a_short_clear_error(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as raised:
        StudyFolder.open(add_study(tmp_path, "s", text + REST))
    assert len(str(raised.value)) < 300 + len(str(tmp_path))


def test_a_key_with_nothing_after_it_is_left_out(tmp_path):
    empty = "title:\nsummary:\nfindings:\nseeds:\n  others:\ntables:\n  t:\n    file: t.csv\n    target: y\n    steps:"
    clean = "tables: {t: {file: t.csv, target: y}}"
    one, other = (StudyFolder.open(add_study(tmp_path, "s", text + REST)).spec for text in (empty, clean))
    assert one.model_dump() == other.model_dump()


def test_an_unknown_kind_lists_every_kind(tmp_path):
    with pytest.raises(InputError) as raised:
        StudyFolder.open(add_study(tmp_path, "s", "analyses: {a: {kind: xyz}}"))
    assert all(kind in str(raised.value) for kind in ("command", "describe", "function", "shuffle", "weights"))
