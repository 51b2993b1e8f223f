"""The file that tells a driver what to run, and what to take from it."""

import json
from pathlib import Path, PurePosixPath
from typing import Any

from revimp.scripting.code import ScriptCode
from revimp.scripting.paths import redirected, redirections, starting_folder
from revimp.scripting.scratch import ScratchCopy
from revimp.scripting.script import Script
from revimp.scripting.values import PRINTED


def write_plan(path: Path, script: Script, code: ScriptCode, copy: ScratchCopy) -> list[str]:
    """Returns a note for each of the script's paths that now leads into the copy."""
    places = _redirect_helpers(script, code, copy)
    folders = {file: _starting_folder(file, code, copy.path) for file in script.files}
    chunks, notes = [], []
    for chunk in code.chunks:
        text, changed = redirected(chunk.code, places, copy.path)
        notes += [f"The path {old} in {chunk.name} was taken as `{places[old]}`." for old in changed]
        chunks.append(
            {
                "name": chunk.name,
                "path": str(copy.path / chunk.file),
                "folder": str(folders[chunk.file]),
                "line": chunk.line,
                "code": text,
                "options": chunk.options,
                "in_document": chunk.in_document,
            }
        )
    plan = {
        "copy": str(copy.path),
        "chunks": chunks,
        "params": code.params,
        "settings": dict(script.settings),
        "arguments": list(script.arguments),
        "values": {name: each for name, each in script.values.items() if not PRINTED.fullmatch(each)},
        "find_values": not script.values,
    }
    path.write_text(_as_r(plan) if code.language == "R" else json.dumps(plan, default=str), encoding="utf-8")
    return notes


def _redirect_helpers(script: Script, code: ScriptCode, copy: ScratchCopy) -> dict[str, PurePosixPath]:
    """Change the paths in the copy's own code files, which the script may source or import. Returns the changes."""
    helpers = {
        path: path.read_text(encoding="utf-8", errors="surrogateescape")
        for path in copy.files()
        if path.suffix.lower() in (".r", ".py")
    }
    places = redirections([*helpers.values(), *(chunk.code for chunk in code.chunks)], copy.path, script.files)
    for path, text in helpers.items():
        text, changed = redirected(text, places, copy.path)
        if changed:
            copy.rewrite(path, text.encode(errors="surrogateescape"))
    copy.restore()
    copy.mark_unread()
    return places


def _starting_folder(file: str, code: ScriptCode, copy: Path) -> Path:
    chunks = [chunk for chunk in code.chunks if chunk.file == file]
    return starting_folder("\n".join(chunk.code for chunk in chunks), file, copy, in_document=chunks[0].in_document)


def _as_r(value: Any) -> str:
    """R code for what JSON could hold. A list of plain values is a vector."""
    if isinstance(value, dict):
        return f"list({', '.join(f'{_as_r(str(name))} = {_as_r(each)}' for name, each in value.items())})"
    if isinstance(value, list):
        nested = any(isinstance(each, dict | list) for each in value)
        return f"{'list' if nested else 'c'}({', '.join(map(_as_r, value))})"
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return json.dumps(value).replace("Infinity", "Inf")
    # Not as JSON, since R refuses a long text that holds a Unicode escape.
    escaped = str(value).replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
