"""Adding a study to a project, new or not."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from revimp.claims.claim import COLUMNS
from revimp.errors import InputError
from revimp.workflow.project import check_study_name, read_settings
from revimp.workflow.scaffold import add_files, project_files


def study_name(root: Path, file: Path | None, name: str | None, default: str = "table") -> str:
    """The given name if it is allowed, or else one made from the file's."""
    if any(path.exists() and not path.is_dir() for path in (root, *root.parents)):
        raise InputError(f"{root} is a file, or lies in one. Name a folder.")
    if name is None:
        stem = file.name.partition(".")[0] if file else ""
        return re.sub(r"[^A-Za-z0-9]+", "-", stem)[:100].strip("-") or default
    check_study_name(name)
    return name


def commented(content: Mapping[str, Any], comments: Mapping[str, str]) -> bytes:
    """A study.yaml with a comment above each top-level key."""
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = False, 116
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.indent(mapping=2, sequence=4, offset=2)
    for key, value in content.items():
        text.writelines(f"# {line}\n" for line in comments[key].splitlines())
        yaml.dump({key: value}, text)
        text.write("\n")
    return f"{text.getvalue().rstrip()}\n".encode()


def in_project(root: Path, name: str, own: Mapping[str, bytes]) -> dict[str, bytes]:
    """All that `add_study` must write, given the study's own files. Refuses to mix them with another study's."""
    folder = f"config/studies/{name}"
    files = {f"{folder}/{file}": content for file, content in own.items()}
    for file, content in files.items():
        path = root / file
        if (path.exists() or path.is_symlink()) and not (path.is_file() and path.read_bytes() == content):
            raise InputError(f"{path} exists and differs from the new one. Choose another name with --study NAME.")
    return project_files() | files | {f"{folder}/claims.csv": f"{','.join(COLUMNS)}\n".encode()}


def add_study(root: Path, name: str, files: dict[str, bytes]) -> str:
    chosen = read_settings(root).studies
    written = add_files(root, files)
    if chosen and name not in chosen:
        return f"{written}\nTo run it, add {name} to `studies` in {root / 'config' / 'config.yaml'}."
    return written
