"""The verdicts as JUnit XML, for a CI server."""

import re
from pathlib import Path

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from revimp.claims.claim import Verdict
from revimp.claims.verdicts import Judgement
from revimp.files import replacing
from revimp.history.wording import comparison_lines
from revimp.report.run import JudgedStudy, Run
from revimp.report.wording import verdict_line

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_junit(run: Run, path: Path) -> None:
    """A case per claim. What fails a run but no claim gets a case too, so that the file never looks green."""
    xml = JUnitXml("revimp")
    for study in run.studies:
        cases = [_claim_case(study, judgement) for judgement in study.result.judgements]
        problem = study.result.error or "\n".join(study.result.mistakes)
        if problem and not any(isinstance(result, Error) for case in cases for result in case.result):
            cases.append(_case(study.name, "the study runs", Error, problem))
        suite = TestSuite(study.name)
        suite.add_testcases(cases)
        xml.add_testsuite(suite)
    if run.history_errors or run.drift:
        lines = run.history_errors or (comparison_lines(run.watch.comparison) if run.watch.comparison else [])
        history = TestSuite("(history)")
        history.add_testcases([_case("(history)", "no drift", Failure if run.drift else Error, "\n".join(lines))])
        xml.add_testsuite(history)
    xml.update_statistics()
    with replacing(path) as scratch:
        xml.write(str(scratch))


def _claim_case(study: JudgedStudy, judgement: Judgement) -> TestCase:
    name = judgement.claim.claim
    if judgement.verdict is Verdict.NOT_RUN:
        return _case(study.name, name, Error, study.result.error or judgement.note)
    if not judgement.as_expected:
        return _case(study.name, name, Failure, verdict_line(study.name, judgement))
    if judgement.verdict is Verdict.NOT_CHECKABLE:
        return _case(study.name, name, Skipped, verdict_line(study.name, judgement))
    return _case(study.name, name, None, "")


def _case(suite: str, name: str, kind: type | None, message: str) -> TestCase:
    case = TestCase(_NOT_XML.sub(" ", name), suite)
    if kind:
        case.result = [kind(_NOT_XML.sub(" ", message))]
    return case
