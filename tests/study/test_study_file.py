import pytest

from revimp.errors import InputError
from revimp.study.folder import StudyFolder
from revimp.study.reference import generated_files
from revimp.workflow.project import Project
from tests.projects import CHECKOUT, add_dice, add_study

GOOD = """\
tables:
  t:
    file: t.csv
    target: y
    steps:
      - kind: impute
        method: mean
models:
  m: {kind: lightgbm}
analyses:
  s:
    kind: shuffle
    metric: auc
    repeats: 5
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("repeats", "repeat", r"line 14, at analyses\.s\.repeat: unknown key 'repeat'\. Did you mean 'repeats'"),
        ("method", "metod", r"line 7, at tables\.t\.steps\.1\.metod: .* Did you mean 'method'"),
        ("target", "Target", r"line 4, .* Did you mean 'target'"),
        ("file: t.csv", "file: {source: t.csv, sha265: x}", "Did you mean 'sha256'"),
        ("metric: auc", "metric: {function: 'q.py:f', beter: higher}", "Did you mean 'better'"),
        ("kind: shuffle", "kind: shufle", r"line 11, .*unknown kind 'shufle'\. Did you mean 'shuffle'"),
        ("repeats: 5", "repeats: many", r"line 14, at analyses\.s\.repeats: .*integer.*'many'"),
        ("    target: y\n", "", r"at tables\.t: the key 'target' is missing"),
        ("repeats: 5", "model: n", r"analyses\.s: there is no model 'n'"),
        ("repeats: 5", "metric: r2", "line 14: not valid YAML: found duplicate key"),
        ("    repeats", "\trepeats", "line 14: not valid YAML"),
        ("  s:", "  <script>:", "the name '<script>' may hold only"),
        ("method: mean", "method: mean\n      - {kind: filter}", "must come before"),
        ("tables:", "seeds: {claimed: 18}\ntables:", r"seeds\.claimed: .* 19"),
        ("tables:", "seeds: {others: 1000000000}\ntables:", r"seeds\.others: .* 100000"),
        ("tables:", "format: 2\ntables:", "newer revimp"),
        ("t.csv", "[" * 5000 + "]" * 5000, "limit of 20 levels"),
        (GOOD, "", "is empty"),
        ("target: y", "target: {y}", "Put it in quotes"),
        ("{kind: lightgbm}", "http://bob:pw@host/t.csv", "found '.a URL.'"),
        ("t.csv", "*.csv", "quotes"),
        ("t.csv", "!!python/object/apply:os.getcwd []", "line 3"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_name_their_place_and_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message) as raised:
        StudyFolder.open(add_study(tmp_path, "s", GOOD.replace(old, new)))
    assert "study.yaml" in str(raised.value)


def test_a_date_stays_text(tmp_path):
    assert StudyFolder.open(add_study(tmp_path, "s", "title: 2020-01-01")).spec.title == "2020-01-01"


def test_aliases_cannot_blow_a_file_up(tmp_path):
    lines = ["a0: &a0 [x, x, x, x, x, x, x, x]", *(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 8}]" for n in range(1, 12))]
    with pytest.raises(InputError, match="200,000 values"):
        StudyFolder.open(add_study(tmp_path, "s", "\n".join(lines)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_study(tmp_path, encoding):
    folder = add_study(tmp_path, "s", f"title: Café\n{GOOD}")
    clean = StudyFolder.open(folder).spec
    (folder / "study.yaml").write_text(f"title: Café\n{GOOD}", encoding=encoding, newline="\r\n")
    assert StudyFolder.open(folder).spec == clean


@pytest.mark.parametrize("name", ["<script>", "=1+1", "$x_1$", "a|b", "{x}", "; rm"])
def test_odd_study_names_are_refused_by_name(tmp_path, name):
    add_study(tmp_path, name, GOOD)
    with pytest.raises(InputError, match="may hold only") as raised:
        Project.open(tmp_path, {})
    assert name in str(raised.value)


def test_overrides_arrive_as_text_and_are_checked(tmp_path):
    add_dice(tmp_path)
    assert Project.open(tmp_path, {"drift": {"relative": "1e-3"}}).settings.drift.relative == 0.001
    with pytest.raises(InputError, match="Did you mean 'dice'"):
        Project.open(tmp_path, {"studies": "dise"})
    with pytest.raises(InputError, match="Did you mean 'studies'"):
        Project.open(tmp_path, {"study": "dice"})


def test_claimed_analyses_get_more_seeds():
    counts = Project.open(CHECKOUT, {}).seed_counts("amunategui2015")
    assert {name for name, count in counts.items() if count == 1000} == {"gbm_auc", "gbm_shuffle", "glm_shuffle"}
    assert counts["gbm_groups"] == 200
    assert "glm_rmse" not in counts


@pytest.mark.parametrize("name", ["README.md", "study.schema.json"])
def test_the_reference_is_current(name):
    assert (CHECKOUT / "config" / name).read_text() == generated_files()[name], "run python -m revimp.study.reference"
