"""LaTeX source: its tabulars, and the console output in its verbatim blocks. No other file is opened."""

import re
from collections.abc import Iterator

from pylatexenc import latex2text, latexwalker, macrospec

from revimp.errors import InputError
from revimp.papers.blocks import PaperBlock, PrintedTable, Prose
from revimp.papers.formats.console import console_blocks
from revimp.papers.formats.spans import SpanningCell, laid_out, span

MAX_BRACES = 40
_LONGEST_CELL = 2_000
_VERBATIM = r"[vV]erbatim\*?|Soutput|CodeOutput|lstlisting|alltt|minted"
_TABULAR = r"tabular[*xy]?|longtable|tabu|tblr|NiceTabular"
_ENVIRONMENT = re.compile(
    rf"(?P<comment>(?<!\\)%[^\n]*)|\\(?P<edge>begin|end)\{{(?P<name>{_VERBATIM}|{_TABULAR}|(?:sideways)?table\*?)\}}"
)
_RULE = re.compile(
    r"\\(?:[hc]line|cmidrule|(?:top|mid|bottom|special)rule|addlinespace|rowcolor|noalign|label|end(?:first)?head"
    r"|end(?:last)?foot)\b(?:\([lr]*\)|\[[^\]]*\]|\{(?:[^{}]|\{[^{}]*\})*\})*"
)
_TOKEN = re.compile(r"\\\\\*?(?:\s*\[[\d.-]+ ?[a-z]{2}\])?|\\tabularnewline|\\begin\b|\\end\b|\\.|[{}&]", re.DOTALL)
_SPANNING = re.compile(r"\s*\\multi(column|row)(?:\[\w\])?\s*\{(-?\d+)\}")

_LEAVE_NOTHING = "phantom hphantom hspace vspace footnote tnote cite citep label color cellcolor"
_LAYOUT = "bf it tt rm em bfseries itshape scshape sffamily centering small quad enspace hfill newline noindent relax"
_SYMBOLS = {
    "protect": "",
    "leavevmode": "",
    "textminus": "−",
    "textless": "<",
    "textgreater": ">",
    "textbar": "|",
    "textunderscore": "_",
    "textasteriskcentered": "*",
    "textperiodcentered": "·",
    "star": "*",
    "percent": "%%",
}
# Each macro's arguments, and the text that it leaves.
_MACROS = {
    **dict.fromkeys(_LEAVE_NOTHING.split(), ("*[{", "")),
    **dict.fromkeys(_LAYOUT.split(), ("", " ")),
    **{name: ("", text) for name, text in _SYMBOLS.items()},
    **dict.fromkeys(("texttt", "textsf", "mbox", "code", "bm", "boldsymbol", "sym"), ("{", "%(1)s")),
    **dict.fromkeys(("num", "makecell", "thead", "shortstack", "tablenum"), ("[{", "%(2)s")),
    **dict.fromkeys(("textcolor", "rotatebox", "raisebox", "parbox"), ("[{{", "%(3)s")),
    "multicolumn": ("{{{", "%(3)s"),
    "multirow": ("[{{[{", "%(5)s"),
    "textsuperscript": ("{", "^%(1)s"),
    "hyperlink": ("{{", "^%(2)s"),
    "footnotemark": ("[", ""),
    "rule": ("[{{", ""),
}


class _Converter(latex2text.LatexNodes2Text):
    def __init__(self) -> None:
        self.syntax = latexwalker.get_default_latex_context_db()
        arguments = [macrospec.MacroSpec(name, arguments) for name, (arguments, _) in _MACROS.items()]
        self.syntax.add_context_category("tables", macros=arguments, prepend=True)
        texts = latex2text.get_default_latex_context_db()
        leaves = [latex2text.MacroTextSpec(name, text, discard=True) for name, (_, text) in _MACROS.items()]
        texts.add_context_category("tables", macros=leaves, prepend=True)
        super().__init__(latex_context=texts)

    def macro_node_to_text(self, node: latexwalker.LatexMacroNode) -> str:
        """An author's own macro may stand for a sign or a number, so it is not passed over in silence."""
        is_unknown = self.latex_context.get_macro_spec(node.macroname) is None
        takes_text = node.parsing_state.s[node.pos + node.len :].startswith("{")
        if is_unknown and not takes_text and not node.macroname.endswith(("size", "right", "left", "strut")):
            return f"\\{node.macroname} "
        return super().macro_node_to_text(node)

    def text(self, source: str) -> str:
        if not re.search(r"[\\${}~]|--", source):
            return source
        source = re.sub(r"\\(begin\{tabular\}(\[\w\])?\{(@\{\}|\w)*\}|end\{tabular\})", "", source[:_LONGEST_CELL])
        return self.latex_to_text(source, latex_context=self.syntax)


def latex_blocks(source: str) -> Iterator[PaperBlock]:
    converter = _Converter()
    position = count = 0
    line, counted_to = 1, 0
    caption = ""
    while found := _ENVIRONMENT.search(source, position):
        position = found.end()
        if found["comment"]:
            continue
        if found["edge"] == "end":
            caption = ""
            continue
        line, counted_to = line + source.count("\n", counted_to, position), position
        name = found["name"]
        body = source[position : _end_of(name, source, position, line)]
        if re.fullmatch(_VERBATIM, name):
            yield from console_blocks(body, first_line=line)
            position += len(body)
            continue
        text = re.sub(r"(?<!\\)%[^\n]*", "", body)
        if title := re.search(r"\\caption(\[[^\]]*\])?\s*(?=\{)", text):
            count += 1
            argument, rest = _argument(text[title.end() :])
            caption, text = f"Table {count}. {converter.text(argument)}", text[: title.start()] + rest
        if re.fullmatch(_TABULAR, name):
            yield PrintedTable(_rows(name, text, converter), f"line {line}", " ".join(caption.split()))
            position += len(body) + len("\\end")
            caption = "" if title else caption
        elif not _ENVIRONMENT.search(text):
            yield Prose(caption, f"line {line}")


def _end_of(name: str, source: str, start: int, line: int) -> int:
    depth = 1
    for edge in re.compile(rf"\\(begin|end)\{{{re.escape(name)}\}}").finditer(source, start):
        depth += 1 if edge[1] == "begin" else -1
        if not depth:
            return edge.start()
    raise InputError(f"the {name} that begins on line {line} never ends. Give the whole file.")


def _outer_tokens(source: str) -> Iterator[re.Match[str]]:
    """The separators outside all braces and environments, and the braces that close the outermost groups."""
    depth = 0
    for token in _TOKEN.finditer(source):
        depth += (token[0] in ("{", "\\begin")) - (token[0] in ("}", "\\end"))
        if depth > MAX_BRACES:
            raise InputError(f"a table's braces are nested past the limit of {MAX_BRACES}. Close those left open.")
        if depth <= 0:
            yield token


def _argument(source: str) -> tuple[str, str]:
    """The content of the first braces, and what follows them."""
    end = next((token.start() for token in _outer_tokens(source) if token[0] == "}"), len(source))
    return source[source.find("{") + 1 : end], source[end + 1 :]


def _rows(name: str, body: str, converter: _Converter) -> list[list[str]]:
    if name in ("tabular*", "tabularx", "tabulary"):
        _, body = _argument(body)  # its width
    columns, body = _argument(body)
    body = _RULE.sub("", body)
    joints = _joints(columns)
    rows: list[list[str]] = [[""]]
    start = column = 0
    for token in _outer_tokens(body + "\\\\"):
        if token[0] == "&" or token[0].startswith(("\\\\", "\\tabularnewline")):
            cell, start = body[start : token.start()], token.end()
            rows[-1][-1] += cell
            spanning = _SPANNING.match(cell)
            column += span(spanning[2]) if spanning and spanning[1] == "column" else 1
            if token[0] != "&":
                rows.append([""])
                column = 0
            elif column in joints:
                rows[-1][-1] = rows[-1][-1].rstrip() + joints[column]
                start += len(body[start : start + 80]) - len(body[start : start + 80].lstrip(" "))
            else:
                rows[-1].append("")
    table = laid_out([_cell(cell, converter, halved=bool(joints)) for cell in row] for row in rows)
    return [row for row in table if any(cell.strip() for cell in row)]


def _joints(columns: str) -> dict[int, str]:
    """What `r@{.}l` or `r@{$\\pm$}l` prints between two columns, by the number of columns before it."""
    joints = {}
    for joint in re.finditer(r"@\{([^{}]*(?:\.|\\pm)[^{}]*)\}", columns):
        before = re.sub(r"\{[^{}]*\}|\[[^\]]*\]", "", columns[: joint.start()])
        if not re.search(r"\d", joint[1]):
            joints[sum(map(str.isalpha, before))] = joint[1]
    return joints


def _cell(source: str, converter: _Converter, *, halved: bool) -> SpanningCell:
    """Under a `\\multirow` the source has empty cells, so only columns are spanned."""
    spanning = _SPANNING.match(source)
    columns = span(spanning[2]) if spanning and spanning[1] == "column" else 1
    return SpanningCell(converter.text(source), max(1, columns // 2) if halved else columns)
