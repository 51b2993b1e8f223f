"""One run of the script, in a fork of its own."""

from __future__ import annotations
import __future__

import ast
import json
import linecache
import os
import re
import sys
import traceback
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import hooks
from .rewriting import as_printed, rewritten
from .seeds import SEEDS
from .surroundings import SCRATCH, SPARED, confine, is_own_file
from .values import asked_shape, found_shape

_PLOTS = re.compile(r"plot|\b(sns|plt)\.")


class _Silent:
    """Stands for IPython's shell in a script that was exported from a notebook."""

    def __getattr__(self, name: str) -> Any:
        return lambda *_, **__: None


class ScriptRun:
    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan, self.chunk = plan, plan["chunks"][0]
        self.line = self.place = self.chunk["name"]
        self.notes: list[str] = []
        self.unseeded: str | None = None
        self.main = types.ModuleType("__main__")
        self._future_flags = 0

    def move_to(self, line: str, code: str) -> None:
        self.line, self.place = line, f"{line}: {code.strip()}"
        (SCRATCH / "place").write_text(self.place, encoding="utf-8")

    def skipped_folder(self, folder: str) -> None:
        self.notes.append(f"The change of folder to {folder} at {self.line}, was skipped.")

    def run_files(self) -> None:
        sys.modules["__main__"] = self.main
        if any(chunk["in_document"] or "get_ipython().run_" in chunk["code"] for chunk in self.plan["chunks"]):
            vars(self.main).update(display=print, get_ipython=_Silent)
        parsed = [(chunk, self._parse(chunk)) for chunk in self.plan["chunks"]]
        self._override([statement for _, statements in parsed for statement in statements])
        for path in dict.fromkeys(chunk["path"] for chunk, _ in parsed):
            own = [(chunk, statements) for chunk, statements in parsed if chunk["path"] == path]
            os.chdir(own[0][0]["folder"])
            sys.path[:0] = [str(Path(path).parent), own[0][0]["folder"]]
            sys.argv = [path, *self.plan["arguments"]]
            self.main.__file__ = path
            try:
                for chunk, statements in own:
                    self._run_chunk(chunk, statements)
            except SystemExit as ending:
                if ending.code:
                    raise

    def _parse(self, chunk: dict[str, Any]) -> list[ast.stmt]:
        code, file = "\n" * (chunk["line"] - 1) + chunk["code"], self._file_of(chunk)
        linecache.cache[file] = (len(code), None, [f"{line}\n" for line in code.split("\n")], file)
        try:
            statements = list(_top_level(rewritten(ast.parse(code, file), chunk["name"]).body))
        except SyntaxError as error:
            self.move_to(f"{chunk['name']}, line {error.lineno}", linecache.getline(file, error.lineno or 1))
            raise SyntaxError(error.msg) from None
        last = statements[-1] if statements else None
        if chunk["in_document"] and isinstance(last, ast.Expr):
            last.value = as_printed(last.value, chunk["name"])
        return statements

    def _file_of(self, chunk: dict[str, Any]) -> str:
        return f"{self.plan['copy']}/{chunk['name']}"

    def _override(self, statements: list[ast.stmt]) -> None:
        """An assignment that builds on the name's last value, such as `n = n + 1`, is left as it is."""
        settings, used = self.plan["settings"], set()
        for statement in statements:
            if isinstance(statement, (ast.Assign, ast.AnnAssign)) and statement.value:
                targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
                name = getattr(targets[0], "id", None) if len(targets) == 1 else None
                if name in settings and all(getattr(node, "id", None) != name for node in ast.walk(statement.value)):
                    statement.value = ast.parse(repr(settings[name]), mode="eval").body
                    used.add(name)
        for name in settings.keys() - used:
            self.place = f"set.{name}"
            raise NameError(f"The script has no top-level assignment to {name}.")

    def _run_chunk(self, chunk: dict[str, Any], statements: list[ast.stmt]) -> None:
        self.chunk, file = chunk, self._file_of(chunk)
        for statement in statements:
            text = linecache.getline(file, statement.lineno)
            self.move_to(f"{chunk['name']}, line {statement.lineno}", text)
            if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
                for alias in statement.names:
                    self._future_flags |= getattr(__future__, alias.name).compiler_flag
            module = ast.fix_missing_locations(ast.Module([statement], []))
            try:
                exec(compile(module, file, "exec", self._future_flags, dont_inherit=True), vars(self.main))
            except Exception:
                if not re.search(r"\berror *= *T", chunk["options"]):
                    raise
                return
            finally:
                # A statement that only plots may draw without a seed, since no result rests on it.
                plots = isinstance(statement, ast.Expr) and bool(_PLOTS.search(text))
                self._notice_draws(harmless=plots)

    def _notice_draws(self, *, harmless: bool) -> None:
        if SEEDS.offset is None and SEEDS.drew_without_seed() and not harmless:
            self.unseeded = self.unseeded or self.line

    def take_values(self) -> list[tuple[str, Any]]:
        if self.plan["find_values"]:
            found = [(name, found_shape(value)) for name, value in list(vars(self.main).items())]
            return [(name, shape) for name, shape in found if shape and not name.startswith("_")]
        values = []
        for name, code in self.plan["values"].items():
            self.move_to(f"values.{name}", code)
            tree = rewritten(ast.parse(code.strip(), mode="eval"), name)
            values.append((name, asked_shape(eval(compile(tree, name, "eval"), vars(self.main)))))
            self._notice_draws(harmless=False)
        return values

    def failure(self, error: BaseException) -> dict[str, str]:
        """Its place is the innermost line of the script's own code."""
        if not isinstance(error, SystemExit):
            traceback.print_exception(type(error), error, error.__traceback__)
        own = [frame for frame in traceback.extract_tb(error.__traceback__) if is_own_file(frame.filename)]
        place = f"{own[-1].filename}, line {own[-1].lineno}: {own[-1].line}" if own else self.place
        return {"place": place, "message": f"{type(error).__name__}: {error}"}


def _top_level(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """What stands under `if __name__ == "__main__":` counts too."""
    guard = ast.dump(ast.parse("__name__ == '__main__'", mode="eval").body)
    for statement in statements:
        if isinstance(statement, ast.If) and ast.dump(statement.test) == guard:
            yield from statement.body
        else:
            yield statement


def run_script(plan: dict[str, Any], *, replacing: bool, number: int) -> None:
    run, process = ScriptRun(plan), os.getpid()
    os.environ["REVIMP_OFFSET"] = str(number) if replacing else ""
    SEEDS.begin(number, number if replacing else None)
    confine(Path(plan["copy"]), lambda: run.chunk["folder"], run.skipped_folder)
    variables, failure = [], None
    try:
        run.run_files()
        variables = run.take_values()
    except BaseException as error:
        failure = run.failure(error)
    if os.getpid() != process:
        return
    run.notes += [f"The script's write to {file}, outside its folder, went to a copy." for file in SPARED]
    result = {"variables": variables, "prints": hooks.PRINTS, "notes": run.notes, "unseeded": run.unseeded}
    _save("libraries.json", _libraries())
    _save("result.json", {**result, "failure": failure})
    if "multiprocessing" in sys.modules:
        for worker in sys.modules["multiprocessing"].active_children():
            worker.terminate()


def _libraries() -> dict[str, Any]:
    """Only installed modules may be loaded once for all seeds. Any other may be the authors', and draw as it loads."""
    installed = re.compile(rf"{re.escape(str(Path(os.__file__).parent))}/|.*/(site|dist)-packages/")
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    modules = [name for name, file in files.items() if installed.match(str(file)) and not is_own_file(file)]
    paths = [path for path in map(str, sys.path) if Path(path).is_absolute() and not is_own_file(path)]
    return {"modules": modules, "paths": paths, "variables": dict(os.environ)}


def _save(name: str, content: Any) -> None:
    (SCRATCH / name).write_text(json.dumps(content), encoding="utf-8")
