"""What rewritten code calls, and the import hook that rewrites the script's helpers and watches its libraries."""

from __future__ import annotations

import ast
import builtins
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from typing import Any

from .rewriting import rewritten
from .seeds import SEEDS, watch_booster, watch_numpy, watch_random
from .seeds import with_seeds_replaced as with_seeds_replaced
from .surroundings import SCRATCH, is_own_file, keep_off_screen, spare_outside_files
from .values import found_shape

MOST_PRINTS = 2000
PRINTS: list[dict[str, Any]] = []
_parts: list[Any] = []
_AFTER_IMPORT = {
    "numpy.random": watch_numpy,
    "lightgbm.basic": watch_booster,
    "xgboost.core": watch_booster,
    "matplotlib": keep_off_screen,
}


def begin_print() -> int:
    return len(_parts)


def show(value: Any) -> Any:
    """What is neither text nor numbers is kept as None, so that the rest keep their positions."""
    if len(PRINTS) < MOST_PRINTS:
        _parts.append(value[:200] if isinstance(value, str) else found_shape(value))
    return value


def show_words(words: str) -> str:
    _parts.append([words[:200]])
    return words


def show_each(values: Any) -> Any:
    for value in values if isinstance(values, tuple) else [values]:
        show(value)
    return values


def show_all(values: Any) -> tuple[Any, ...]:
    """For `print(*values)`."""
    return tuple(map(show, values))


def end_print(site: str, start: int, result: Any) -> Any:
    """Parts before `start` belong to another print, whose arguments led to this one."""
    if len(PRINTS) < MOST_PRINTS and any(isinstance(part, dict) for part in _parts[start:]):
        PRINTS.append({"site": site, "parts": _parts[start:]})
    del _parts[start:]
    return result


def run_file(name: str) -> None:
    """IPython's `%run`."""
    path = Path(name).resolve()
    exec(_compiled(path.read_bytes(), str(path)), vars(sys.modules["__main__"]))


def _compiled(source: bytes, path: str) -> Any:
    tree = rewritten(ast.parse(source, path), path.replace(str(SCRATCH), ""))
    return compile(tree, path, "exec", dont_inherit=True)


class _HelperLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> Any:
        return _compiled(self.get_data(self.path), self.path)


class _LibraryLoader(SourceFileLoader):
    def exec_module(self, module: Any) -> None:
        # SciPy, for one, draws without a seed as it loads, which may be in the middle of any statement.
        with SEEDS.ignoring_draws():
            super().exec_module(module)
        if self.name in _AFTER_IMPORT:
            _AFTER_IMPORT[self.name](module)


class _Finder:
    """Finds what Python's own would, but gives the script's helpers and its libraries our loaders."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        spec = PathFinder.find_spec(name, path, target)
        if not (spec and spec.origin and isinstance(spec.loader, SourceFileLoader)):
            return None
        loader = _HelperLoader if is_own_file(spec.origin) else _LibraryLoader
        spec.loader = loader(name, spec.origin)
        return spec


def install() -> None:
    vars(builtins)["__revimp__"] = sys.modules[__name__]
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder())
    spare_outside_files()
    watch_random()
    for name, watch in _AFTER_IMPORT.items():
        if name in sys.modules:
            watch(sys.modules[name])


def install_in_worker(offset: str) -> None:
    SEEDS.offset = int(offset) if offset else None
    install()
