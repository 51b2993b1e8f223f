"""Writes `config/README.md` and the JSON Schema from the typed model: `python -m revimp.study.reference`."""

import json
from pathlib import Path
from typing import Any

from revimp.analyses.base import Analysis, Ranking
from revimp.files import write_text
from revimp.models.base import Family
from revimp.sections import Section
from revimp.study.settings import Settings
from revimp.study.spec import Study

_INTRODUCTION = """# Configuration

`config.yaml` holds the project's settings. Each folder under `studies/` is a study: `study.yaml`, `claims.csv` and any
code of its own. Unknown keys are refused. In a table, a model or an analysis, `{choose: [a, b]}` may stand for any
value but a seed. For completion in an editor, point it at `study.schema.json`.

Below, `a` stands for an analysis's name: one called `shuffle` gives `a.std[input]` as `shuffle.std[Age]`. The headings
are type names; what you write in YAML is the `kind`.

This page is generated: edit the keys in the source, then run `python -m revimp.study.reference`.
"""
_TYPES = {"string": "text", "integer": "whole number", "boolean": "true or false", "object": "mapping", "array": "list"}


def _type(schema: Any) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return "anything" if name == "JsonValue" else f"[{name}](#{name.lower()})"
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(_type(option) for option in options if option.get("type") != "null")
    if values := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return ", ".join(f"`{value}`" for value in values)
    inner = schema.get("items") or schema.get("additionalProperties")
    return _TYPES.get(schema["type"], schema["type"]) + (f" of {_type(inner)}" if isinstance(inner, dict) else "")


def _rows(properties: dict[str, Any], required: list[str]) -> list[str]:
    lines = ["| key | value | default | meaning |", "|---|---|---|---|"]
    for key, field in sorted(properties.items(), key=lambda item: item[0] != "kind"):
        if key in required:
            default = "required"
        elif field.get("default") in (None, "", [], {}):
            default = ""
        else:
            default = f"`{json.dumps(field['default'])}`".replace('"', "")
        lines.append(f"| `{key}` | {_type(field)} | {default} | {field.get('description', '')} |")
    return lines


def _section(name: str, schema: dict[str, Any], shared: dict[str, dict[str, Any]]) -> str:
    """Keys that many kinds share are named with a link, and explained once."""
    own, also = dict(schema["properties"]), []
    for group, properties in shared.items():
        if all(own.get(key) == field for key, field in properties.items()):
            own = {key: field for key, field in own.items() if key not in properties}
            also.append(f"[{group}](#{group.replace(' ', '-')})")
    lines = [f"\n## {name}\n\n{schema['description']}\n", *_rows(own, schema.get("required", []))]
    if also:
        lines.append(f"\nAlso the keys of {' and '.join(also)}.")
    return "\n".join(lines) + "\n"


def _sections(schema: dict[str, Any], shared: dict[str, dict[str, Any]]) -> str:
    """Each section after the one that first mentions it."""
    written: dict[str, str] = {}

    def add(name: str, section: dict[str, Any]) -> None:
        written[name] = _section(name, section, shared)
        mentioned = {other: at for other in schema["$defs"] if (at := written[name].find(f"[{other}]")) >= 0}
        for other in sorted(mentioned, key=mentioned.__getitem__):
            if other not in written:
                add(other, schema["$defs"][other])

    add(schema["title"], schema)
    for group, properties in shared.items():
        written[group] = "\n".join([f"\n## {group.capitalize()}\n", *_rows(properties, []), ""])
    return "".join(written.values())


def _shared_keys() -> dict[str, dict[str, Any]]:
    def keys(section: type[Section], *without: str) -> dict[str, Any]:
        return {key: field for key, field in section.model_json_schema()["properties"].items() if key not in without}

    return {
        "every model": keys(Family, "kind"),
        "every analysis": keys(Analysis, "kind"),
        "every ranking": keys(Ranking, *Analysis.model_fields),
    }


def _with_choices(schema: dict[str, Any]) -> dict[str, Any]:
    """So that an editor accepts `{choose: [...]}` in the place of a value."""
    choice = {"type": "object", "properties": {"choose": {"type": "array"}}, "required": ["choose"]}
    for section in schema["$defs"].values():
        for key, field in section.get("properties", {}).items():
            if key not in ("kind", "seed"):
                words = {part: field.pop(part) for part in ("title", "description", "default") if part in field}
                section["properties"][key] = words | {
                    "anyOf": [*field.get("anyOf", [field]), {"$ref": "#/$defs/Choice"}]
                }
    schema["$defs"]["Choice"] = choice
    return schema


def generated_files() -> dict[str, str]:
    reference = _sections(Settings.model_json_schema(), {}) + _sections(Study.model_json_schema(), _shared_keys())
    return {
        "README.md": _INTRODUCTION + reference,
        "study.schema.json": json.dumps(_with_choices(Study.model_json_schema()), indent=1, ensure_ascii=False) + "\n",
    }


if __name__ == "__main__":
    for file, text in generated_files().items():
        write_text(Path("config", file), text)
