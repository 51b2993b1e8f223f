"""What was done, in enough detail to repeat it."""

import shlex
from collections.abc import Iterator, Mapping

from revimp.claims.claim import Verdict
from revimp.history.record import Record
from revimp.report.document import Block, Facts, Heading, Listing, Paragraph, Span, Text
from revimp.report.run import JudgedStudy
from revimp.report.wording import badge
from revimp.study.variants import spelt
from revimp.tables.spec import Step

_MEANINGS = {
    Verdict.EXACT: "Our value rounds to the printed one: under every seed, or in the authors' script as written.",
    Verdict.WITHIN_TOLERANCE: "It passes by a tolerance that the claim states, with a reason.",
    Verdict.CONSISTENT: "The value is random, and its table is one that another seed might give. "
    "That is “not contradicted”, which is less than confirmed.",
    Verdict.RARE: "Hardly a seed comes near it, but its table as a whole is not shown to be wrong.",
    Verdict.DIFFERS: "It is not what we compute. "
    "If it is random, its table fails the test, or it lies far outside all seeds.",
    Verdict.NOT_CHECKABLE: "The source gives too little to recompute it.",
    Verdict.NOT_RUN: "Its study broke, or it names a quantity that the study does not give.",
}


def meanings() -> Iterator[Block]:
    yield Heading("What the verdicts mean", anchor="verdicts")
    yield Facts([(badge(verdict), meaning) for verdict, meaning in _MEANINGS.items()])
    yield Paragraph(
        "A seed fixes all random choices of one repetition. If the source did what the study says, its table is one "
        "more seed's. The p-value is the share of tables, the source's among them, that are as unusual as the "
        "source's. A table fails at p ≤ 0.01, which happens to one honest table in a hundred. A paper with k random "
        "tables is said not to reproduce only at p ≤ 0.01/k, or for a gap that no seed could explain."
    )


def preparation(study: JudgedStudy) -> Iterator[Block]:
    if study.reading_notes:
        yield Heading("How the files were read", 3)
        yield Listing(study.reading_notes)
    for name, table in study.folder.spec.tables.items():
        if table.steps:
            yield Heading(f"How the table “{name}” is prepared", 3)
            yield Listing([_step(step) for step in table.steps], most=len(table.steps), numbered=True)


def _step(step: Step) -> Text:
    settings = {key: value for key, value in step if key not in ("kind", "reason") and value is not False}
    return [
        Span(f"{step.kind.replace('_', '-').capitalize()}.", "strong"),
        step.reason,
        Span(_listed(settings), "note"),
    ]


def _listed(settings: Mapping[str, object]) -> str:
    given = {key: value for key, value in settings.items() if value is not None and value != []}
    return "; ".join(f"{key}: {spelt(value)}" for key, value in given.items())


def how_to_repeat(study: JudgedStudy, record: Record | None) -> Iterator[Block]:
    """Settings come from the run's record, where secrets are hidden."""
    spec, command = study.folder.spec, shlex.join(["revimp", "run", "--config", f"studies={study.name}"])
    yield Heading("How to repeat it", 3)
    yield Paragraph(["In the project's folder, run", Span(command, "code")])
    facts = [*_seeds(study)]
    for name, model in spec.models.items():
        if model.stand_in:
            facts.append((f"Stand-in “{name}”", f"{model.implementation} stands in for {model.stand_in}."))
    if record and study.name in record.studies:
        made, machine = record.studies[study.name], record.provenance
        versions = {"revimp": machine.libraries.get("revimp", ""), "Python": machine.python} | made.versions
        facts += _settings(study, made.settings)
        facts.append(("Versions", "; ".join(f"{name} {version}" for name, version in versions.items())))
        facts.append(("Run", f"{record.time}, on {machine.platform}"))
        if machine.commit:
            facts.append(
                ("Git commit", f"{machine.commit}, with uncommitted changes" if machine.dirty else machine.commit)
            )
        facts += [(f"SHA-256 of {file}", digest) for file, digest in (made.inputs | made.files).items()]
    else:
        facts.append(("Settings, versions and checksums", "Missing, since this run could not be recorded."))
    yield Facts(facts)


def _seeds(study: JudgedStudy) -> Iterator[tuple[str, str]]:
    spec = study.folder.spec
    used = {each.analysis: each.seeds for each in study.quantities.values() if each.seeds is not None}
    analyses: dict[str, list[str]] = {}
    for name in spec.analyses:
        parts = [f"{len(used[name]):,} seeds, {used[name][0]} to {used[name][-1]}"] if name in used else []
        if spec.source_seed(name) is not None:
            parts.append(f"the source's seed, {spec.source_seed(name)}" + (", for the split" if parts else ""))
        if parts:
            analyses.setdefault(", and ".join(parts), []).append(name)
    if study.quantities:
        lines = [f"{', '.join(names)}: {seeds}." for seeds, names in analyses.items()]
        yield "Seeds", "\n".join(lines) or "No value depends on a seed."


def _settings(study: JudgedStudy, settings: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    spec = study.folder.spec
    parts: dict[str, tuple[str, Mapping[str, object]]] = {
        "tables": ("Table", spec.tables),
        "models": ("Model", spec.models),
        "analyses": ("Analysis", spec.analyses),
    }
    for part, (word, names) in parts.items():
        for name in names:
            start = f"{part}.{name}."
            own = {key.removeprefix(start): value for key, value in settings.items() if key.startswith(start)}
            text = _listed({key: value for key, value in own.items() if not key.startswith("steps.")})
            if part == "models":
                text = f"Fitted by {spec.models[name].implementation}, with its defaults but for these. {text}"
            yield f"{word} “{name}”", text
