"""Two runs side by side: what moved, and what changed that may have moved it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from revimp.history.drift import Change, TwoRuns, changes
from revimp.history.record import Record, StudyRecord
from revimp.history.store import History
from revimp.study.settings import Drift


class Comparison(BaseModel):
    before: str
    after: str
    changes: list[Change]
    causes: list[str]
    verdicts: list[str]
    not_compared: list[str]

    @property
    def drift(self) -> list[Change]:
        return [change for change in self.changes if change.drift]


def compare_runs(history: History, before: Record, after: Record, rules: Drift) -> Comparison:
    """A study that broke, or that was left out of one run on purpose, is not compared."""
    pairs, skipped, causes, verdicts = {}, [], list(_differences(_environment(before), _environment(after))), []
    for name in before.studies | after.studies:
        old, new = before.studies.get(name, StudyRecord()), after.studies.get(name, StudyRecord())
        retired = name in before.watched and name not in after.watched
        if old.error or new.error or (name not in after.studies and not retired):
            skipped.append(name)
            continue
        shared = frozenset(each.file for each in old.random.values()) & {each.file for each in new.random.values()}
        quantities = [history.quantities(study, skip_files=shared) for study in (old, new)]
        pairs[name] = TwoRuns(quantities[0], quantities[1], old.conditions() == new.conditions())
        if name in before.studies and name in after.studies:
            changed = _differences(_settings_and_versions(old, before), _settings_and_versions(new, after))
            causes += [f"{name}: {line}" for line in changed]
            verdicts += [f"{name}: {line}" for line in _differences(old.verdicts, new.verdicts)]
        else:
            causes.append(f"{name}: the study was {'added' if name in after.studies else 'removed'}")
    found = changes(pairs, rules)
    return Comparison(
        before=before.run, after=after.run, changes=found, causes=causes, verdicts=verdicts, not_compared=skipped
    )


def _environment(record: Record) -> dict[str, Any]:
    provenance = record.provenance
    commit = provenance.commit and provenance.commit[:10]
    if commit and provenance.dirty:
        commit += " with uncommitted changes"
    return provenance.libraries | {"Python": provenance.python, "platform": provenance.platform, "git commit": commit}


def _settings_and_versions(study: StudyRecord, record: Record) -> dict[str, Any]:
    shown = {*record.provenance.libraries, "Python"}
    return {
        **{key: value for key, value in study.settings.items() if not _is_unused_option(key, value)},
        **{f"content of {name}": digest for name, digest in (study.inputs | study.files).items()},
        **{name: version for name, version in study.versions.items() if name not in shown},
        **{f"seeds of {name}": seeds for name, seeds in study.seeds.items()},
        "revimp's code": study.code,
    }


def _is_unused_option(key: str, value: Any) -> bool:
    """One of revimp's own that is off, which is the same as a release that does not have it."""
    return key.count(".") <= 2 and (value is False or value in ("", []))


def _differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    for key in {**before, **after}:
        if before.get(key) != after.get(key):
            yield f"{key} {_brief(before.get(key))} → {_brief(after.get(key))}"


def _brief(value: Any) -> str:
    return "(none)" if value is None else re.sub(r"\b([0-9a-f]{10})[0-9a-f]{54}\b", r"\1", str(value))
