"""Finding and loading a study's own code."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from revimp.errors import InputError, suggest
from revimp.files import digest, file_digest


def base_folder(folder: Path, source: str) -> Path:
    return folder if (folder / source).exists() else folder.parent.parent.parent


def load_function(folder: Path, reference: str) -> Callable[..., Any]:
    """The function that `file.py:function` names. This runs the file."""
    file, _, name = reference.rpartition(":")
    path = (base_folder(folder, file) / file).resolve()
    if not path.is_file():
        raise InputError(f"{folder / file}: no such file, but the study names {reference!r}.")
    # numba finds a cached function's module by this name, so it is the same in every process and every folder.
    module_name = f"study_{digest([file, file_digest(path)])[:16]}"
    if getattr(sys.modules.get(module_name), "__file__", None) != str(path):
        spec = spec_from_file_location(module_name, path)
        assert spec and spec.loader
        sys.path.insert(0, str(path.parent))
        sys.modules[module_name] = module_from_spec(spec)
        # From source, and so for its imports, since cached bytecode misses an edit that keeps size and date.
        sys.dont_write_bytecode = True
        exec(compile(path.read_bytes(), path, "exec"), vars(sys.modules[module_name]))
    functions = {key: value for key, value in vars(sys.modules[module_name]).items() if callable(value)}
    if name not in functions:
        raise InputError(f"{folder / file} has no function {name!r}. {suggest(name, functions)}")
    return functions[name]


@contextmanager
def forgetting_code_in(folder: Path) -> Iterator[None]:
    """Afterwards, drop the modules loaded from the folder, so that another study's may have the same names."""
    paths, bytecode = sys.path.copy(), sys.dont_write_bytecode
    inside = str(folder), str(folder.resolve())
    try:
        yield
    finally:
        sys.path[:], sys.dont_write_bytecode = paths, bytecode
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(file, str) and file.startswith(inside):
                del sys.modules[name]
