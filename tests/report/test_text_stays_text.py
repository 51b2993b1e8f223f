import base64
import csv
import io
import re
from xml.etree import ElementTree

from markdown_it import MarkdownIt

from tests.projects import add_study, linear_table, run_here, verdicts

NAMES = ["<script>", "=1+1", "$x_1$", "a|b", "{x}", "; rm", "[a](b)", "{{7*7}}", "*bold*"]


def test_odd_names_stay_text_in_every_report(tmp_path):
    frame = linear_table().assign(**{name: linear_table(seed=seed).a for seed, name in enumerate(NAMES, 1)})
    claims = io.StringIO()
    csv.writer(claims).writerows(
        [["claim", "table", "quantity", "published"], *([name, name, f"c[{name}]", "0.99"] for name in NAMES)]
    )
    spec = {
        "title": "<script>alert(1)</script>",
        "tables": {"t": {"file": "t.csv", "target": "y"}},
        "analyses": {"c": {"kind": "correlation", "title": "](x) <img src=x>"}},
    }
    add_study(tmp_path, "odd", spec, claims.getvalue(), {"t.csv": frame.to_csv(index=False)})
    assert run_here(tmp_path).status == 3
    results = tmp_path / "results"

    html = (results / "report.html").read_text()
    assert "<script" not in html
    assert "<img src=x" not in html
    assert not re.search(r'(src|href)="(?!#|data:)', html)
    [plot] = re.findall(r"base64,([^\"]+)", html)
    assert set(NAMES) <= set(ElementTree.fromstring(base64.b64decode(plot)).itertext())

    page = ElementTree.fromstring(
        f"<page>{MarkdownIt().enable('table').render((results / 'report.md').read_text())}</page>"
    )
    assert set(NAMES) <= {cell.text for cell in page.iter("td")}
    assert not {"script", "a", "em"} & {element.tag for element in page.iter()}

    assert [case.get("name") for case in ElementTree.parse(results / "junit.xml").iter("testcase")] == NAMES
    assert [claim for _, claim in verdicts(tmp_path)] == [name.replace("=1+1", "'=1+1") for name in NAMES]
    assert "'=1+1" in (results / "studies/odd/prepared/t.csv").read_text()
