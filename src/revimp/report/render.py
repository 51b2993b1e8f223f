"""Filling templates. Whatever is put into one stays text, in HTML and in Markdown."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

# An underscore inside a word is no markup, and names are easier to read with it bare.
_MARKUP = re.compile(
    r"[\\`*\[\]<>|#$~&!{}@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=](?![\d.])|(?<=^\d)[.)](?= )"
)


def _as_markdown_text(value: Any) -> str:
    return _MARKUP.sub(lambda mark: f"\\{mark[0]}", " ".join(str(value).split()))


def render(template: str, **values: Any) -> str:
    """`template` is a file in templates/, named `*.html.jinja` or `*.md.jinja`."""
    html = template.endswith(".html.jinja")
    environment = Environment(
        loader=PackageLoader("revimp.report"),
        autoescape=html,
        finalize=None if html else _as_markdown_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template).render(**values)
