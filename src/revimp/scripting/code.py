"""The code in a script, an R Markdown or Quarto file, or a notebook."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from revimp.errors import InputError, located

MAX_MEGABYTES = 100  # a notebook holds its pictures
_PLAIN = {".r": "R", ".py": "Python"}
_ENGINES = {"r": "R", "python": "Python"}
_CHUNK = re.compile(
    r"^(?P<indent>[ \t>]*)(?P<fence>`{3,})[ \t]*\{(?P<engine>\w+)(?P<options>[^\n]*)\}[ \t]*\n"
    r"(?P<code>.*?)^[ \t>]*(?P=fence)[ \t]*$"
    r"|(?<!`)`(?:r|\{(?P<inline_engine>r|python)\})[ ](?P<inline>[^`]+)`",
    re.MULTILINE | re.DOTALL,
)
_MAGIC = re.compile(r"^([ \t]*)(?:\w+[ \t]*=[ \t]*)?(%[a-zA-Z]\w*|!(?!=)|pip(?= install))[ \t]*(.*)$", re.MULTILINE)
_MAGICS_AROUND_CODE = ("%%time", "%%capture", "%%prun")
_MAGICS_WITHOUT_EFFECT = ("%matplotlib", "%config", "%load_ext", "%reload_ext", "%autoreload", "%watermark")


@dataclass(frozen=True)
class Chunk:
    """Code that starts on `line` of `file`, or of a notebook's `cell`. `options` are knitr's, as R code."""

    file: str
    language: str
    code: str
    line: int = 1
    cell: int | None = None
    options: str = ""

    @property
    def name(self) -> str:
        return self.file if self.cell is None else f"{self.file}, cell {self.cell}"

    @property
    def in_document(self) -> bool:
        return Path(self.file).suffix.lower() not in _PLAIN


@dataclass
class ScriptCode:
    """`params` are those in a document's header. `notes` name what was left out."""

    chunks: list[Chunk] = field(default_factory=list)
    params: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def language(self) -> str:
        return self.chunks[0].language


def read_code(root: Path, files: Sequence[str]) -> ScriptCode:
    """The code of the files, which are named from `root`, in order."""
    code = ScriptCode()
    for file in files:
        with located(file):
            chunks = list(_chunks_of(root, file, code))
            if not any(chunk.code.strip() for chunk in chunks):
                raise InputError("it holds no R or Python code.")
        code.chunks += chunks
    for chunk in code.chunks:
        if chunk.language != code.language:
            raise InputError(
                f"{chunk.name}, line {chunk.line}: {chunk.language} code follows {code.language} code. "
                "One analysis runs one language: give the other's results as files."
            )
    return code


def _chunks_of(root: Path, file: str, code: ScriptCode) -> Iterator[Chunk]:
    suffix = Path(file).suffix.lower()
    if suffix not in (*_PLAIN, ".rmd", ".qmd", ".ipynb"):
        raise InputError("this is no script that revimp can run. Give a .R, .Rmd, .qmd, .py or .ipynb file.")
    text = read_text(root / file)
    if suffix in _PLAIN:
        yield Chunk(file, _PLAIN[suffix], text)
    elif suffix == ".ipynb":
        yield from _cells(file, text, code.notes)
    else:
        code.params |= _params(text)
        yield from _fenced(file, text, code.notes)


def read_text(path: Path) -> str:
    import chardet

    if not path.is_file():
        raise InputError("no such file.")
    if path.stat().st_size > MAX_MEGABYTES * 1e6:
        raise InputError(f"a script may hold {MAX_MEGABYTES} MB at most. Clear a notebook's outputs.")
    data = path.read_bytes()
    encoding = chardet.detect(data, include_encodings=["utf-8", "utf-8-sig", "utf-16", "cp1252"])["encoding"]
    text = data.decode("utf-8" if encoding in (None, "ascii") else encoding, errors="replace")
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def _params(text: str) -> dict[str, Any]:
    from ruamel.yaml import YAML, YAMLError

    header = re.match(r"\s*---\n(.*?)\n(?:---|\.\.\.)", text, re.DOTALL)
    block = re.search(r"^params:.*(?:\n(?:[ \t].*)?$)*", header[1], re.MULTILINE) if header else None
    if not block:
        return {}
    try:
        params = YAML(typ="safe", pure=True).load(block[0])["params"] or {}
        return {name: each["value"] if isinstance(each, dict) else each for name, each in params.items()}
    except (YAMLError, KeyError, AttributeError):
        raise InputError("the `params` in its header must be plain values, or have a plain `value`.") from None


def _fenced(file: str, text: str, notes: list[str]) -> Iterator[Chunk]:
    line, position = 1, 0
    for found in _CHUNK.finditer(text):
        line, position = line + text.count("\n", position, found.start()), found.start()
        if found["inline"]:
            yield Chunk(file, _ENGINES[found["inline_engine"] or "r"], found["inline"], line)
            continue
        code = re.sub(f"(?m)^{re.escape(found['indent'])}", "", found["code"])
        options = _options(found["options"], code)
        language = _ENGINES.get(found["engine"].lower())
        if re.search(r"\beval *= *F(ALSE)?\b", options):
            continue
        if re.search(r"\b(child|ref\.label|file|code) *=", re.sub(r"""(["']).*?\1""", "", options)):
            raise InputError(f"line {line}: this chunk takes its code from elsewhere. List each file under `file`.")
        if language is None:
            notes.append(f"The {found['engine']} chunk at {file}, line {line}, was skipped.")
            continue
        chunk = Chunk(file, language, code, line + 1, options=options)
        yield _without_magics(chunk, notes) if language == "Python" else chunk


def _options(header: str, code: str) -> str:
    """A chunk's options, from its header and from Quarto's `#|` lines, as the arguments of an R call."""
    options = [re.sub(r"^[ ,]*(?:[^=,]*(?:,|$))?", "", header).strip(" ,")]
    for name, value in re.findall(r"(?m)^#\| *(eval|error|child|file) *[:=] *(.+?),? *$", code):
        expression = value.removeprefix("!expr").strip(" '\"")
        options.append(f"{name} = {expression.upper() if expression in ('true', 'false') else expression}")
    return ", ".join(filter(None, options))


def _cells(file: str, text: str, notes: list[str]) -> Iterator[Chunk]:
    try:
        notebook = json.loads(text)
        metadata = notebook.get("metadata", {})
        named = metadata.get("kernelspec", {}).get("language") or metadata.get("language_info", {}).get("name")
        cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
        sources = ["".join(cell["source"]) for cell in cells]
        tags = [cell.get("metadata", {}).get("tags", []) for cell in cells]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError("this is not a notebook in Jupyter's format 4. Open it and save it again.") from None
    language = _ENGINES.get(str(named or "python").lower())
    if language is None:
        raise InputError(f"its language is {named}. revimp runs R and Python.")
    for number, (source, own_tags) in enumerate(zip(sources, tags, strict=True), 1):
        chunk = Chunk(
            file, language, source, cell=number, options="error = TRUE" if "raises-exception" in own_tags else ""
        )
        yield _without_magics(chunk, notes) if language == "Python" else chunk


def _without_magics(chunk: Chunk, notes: list[str]) -> Chunk:
    """IPython's commands become Python, or are left out. Every line keeps its number."""
    code = chunk.code
    first = code.lstrip().partition("\n")[0]
    if first.startswith(_MAGICS_AROUND_CODE):
        code = code.replace(first, "", 1)
    elif first.startswith("%%writefile"):
        body = code.lstrip().partition("\n")[2]
        mode = "a" if "-a" in first.split() else "w"
        code = f"with open({first.split()[-1]!r}, {mode!r}, encoding='utf-8') as _file: _file.write({body!r})"
    elif first.startswith("%%"):
        notes.append(f"{chunk.name} was skipped, since it begins with {first.split()[0]}.")
        code = ""

    def as_python(found: re.Match[str]) -> str:
        indent, magic, rest = found.groups()
        if magic == "%time":
            return indent + found[0].replace("%time", "", 1).lstrip()
        if magic == "%cd":
            folder = rest.strip(" '\"")
            return f"{indent}__import__('os').chdir({folder!r})"
        if magic == "%run" and rest.strip().endswith(".py"):
            return f"{indent}__revimp__.run_file({rest.split()[-1]!r})"
        if magic not in _MAGICS_WITHOUT_EFFECT:
            notes.append(f"`{found[0].strip()}` in {chunk.name} was skipped.")
        return f"{indent}pass"

    try:
        ast.parse(code)
    except (SyntaxError, ValueError):
        code = re.sub(r"(?m)^(\?\??[\w.]+|[\w.]+\?\??)[ \t]*$", "", _MAGIC.sub(as_python, code))
    return replace(chunk, code=code)
