"""A script's error, with what to do about it."""

import re
from collections.abc import Callable

from revimp.reading.fetch import without_credentials

_LONGEST_MESSAGE = 1500
_LONGEST_OUTPUT = 500
_INSTALL = {
    "R": 'Install it with install.packages("{}"), or name an `interpreter` that has it.',
    "Python": "Install the package that holds {}, or name an `interpreter` that has it.",
}
_NO_PACKAGE = re.compile(r"""(?:there is no package called|No module named) ['‘"]([\w.]+)""")
_NO_FILE = re.compile(r"No such file|FileNotFoundError|does not exist|cannot open (?:the connection|file)")
_QUIT = re.compile(r"SystemExit: \d+$|It quit with status")
_INPUT = re.compile(r"waits for input|EOF when reading a line|cannot be used non-interactively")


def explained(place: str, message: str, language: str, printed: Callable[[], str]) -> str:
    """`place` names the script's line, and quotes it."""
    if _QUIT.match(message):  # only what it printed says why
        message = f"{message}\nIts output ends:\n{printed()[-_LONGEST_OUTPUT:] or '(nothing)'}"
    return without_credentials(f"{place}\n{message.strip()[:_LONGEST_MESSAGE]}\n{_advice(message, language)}".strip())


def _advice(message: str, language: str) -> str:
    package = _NO_PACKAGE.search(message)
    if package:
        return _INSTALL[language].format(package[1])
    if _INPUT.search(message):
        return "The script waits for input, and nobody is there to give it. Give the answer with `set`."
    if "arguments are required" in message:
        return "Give them under `arguments` in a study of `kind: script`."
    if _NO_FILE.search(message):
        return (
            "Put the file or folder beside the script, or name a `root` that holds both. Hidden files are not copied."
        )
    return ""
