"""Reading a YAML file into a typed section, with errors that name the line and the key."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError, events
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.parser import RoundTripParser
from ruamel.yaml.reader import ReaderError

from revimp.errors import InputError, suggest
from revimp.sections import Section

MAX_BYTES = 2_000_000
MAX_DEPTH = 20
MAX_VALUES = 200_000
MAX_DIGITS = 100

_PLAIN_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "map", "seq")}
_WHOLE_NUMBER = re.compile(r"[-+]?(0[xob])?[\d_a-fA-F]+")

T = TypeVar("T")
S = TypeVar("S", bound=Section)


class _DatesAsText(RoundTripConstructor):
    """Only a column knows whether `2020-01-01` is a date."""


_DatesAsText.add_constructor("tag:yaml.org,2002:timestamp", RoundTripConstructor.construct_yaml_str)


class _CheckedParser(RoundTripParser):
    """Before anything is built, it checks tags and numbers, and counts nesting and values with aliases expanded."""

    def __init__(self, loader: Any) -> None:
        super().__init__(loader)
        self._total = 0
        self._opened: list[tuple[str, int]] = []
        self._sizes: dict[str, int] = {}

    def get_event(self) -> events.Event:
        event = super().get_event()
        place = f"line {event.start_mark.line + 1}"
        _check_node(event, place)
        self._total += 1
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._sizes:
                raise InputError(f"{place}: *{event.anchor} refers to no finished anchor. Put text with '*' in quotes.")
            self._total += self._sizes[event.anchor] - 1
        elif isinstance(event, events.CollectionStartEvent):
            self._opened.append((event.anchor, self._total))
        elif isinstance(event, events.CollectionEndEvent):
            anchor, start = self._opened.pop()
            self._sizes[anchor] = self._total - start
        elif isinstance(event, events.ScalarEvent):
            self._sizes[event.anchor] = 1
        if len(self._opened) > MAX_DEPTH or self._total > MAX_VALUES:
            raise InputError(f"{place}: past the limit of {MAX_DEPTH} levels or {MAX_VALUES:,} values. Simplify it.")
        return event


def load(path: Path, section: type[S]) -> S:
    return load_with(path, lambda content, source: validate(content, section, source))


def load_with(path: Path, build: Callable[[Any, str], T]) -> T:
    """`build` gets the file's content and its name."""
    try:
        return build(_parse(path), str(path))
    except InputError as error:  # it may quote a value, and a URL may hold a password
        raise InputError(re.sub(r"\w+://[^\s'\"]*", "(a URL)", str(error))) from None


def validate(content: Any, section: type[S], source: str) -> S:
    try:
        return section.model_validate(content)
    except ValidationError as invalid:
        errors = invalid.errors()
    if _drop_empty_keys(content, errors, section):
        return validate(content, section, source)
    # A mistyped key also shows as a missing one, and the mistyped one is the cause.
    errors = [error for error in errors if error["type"] == "extra_forbidden"] or errors
    lines: dict[str, str] = {}
    for error in sorted(errors, key=lambda error: -len(error["loc"])):
        place = _place(content, error)
        if not any(other.startswith(place.partition(", at")[0] + ", at") for other in lines):
            lines.setdefault(place, _cause(error, section))
    raise InputError("\n".join(f"{source}{place}: {cause}" for place, cause in list(lines.items())[:5]))


def _drop_empty_keys(content: Any, errors: list[ErrorDetails], section: type[Section]) -> bool:
    """A key with nothing after it, such as `title:`, counts as left out. Returns whether there was one."""
    dropped = False
    for error in errors:
        steps = list(_follow(content, error))
        if error["input"] is None and steps and steps[-1][1] == error["loc"][-1]:
            holder, key = steps[-1]
            if isinstance(holder, dict) and holder[key] is None and key in _keys_beside(error, section):
                del holder[key]
                dropped = True
    return dropped


def _parse(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes. Keep data in files of their own.")
        content = path.read_bytes()
        reader = YAML()
        reader.Constructor, reader.Parser = _DatesAsText, _CheckedParser
        return reader.load(content) or {}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except ReaderError as error:
        raise InputError(f"{path}, byte {error.position}: {error.reason}. Save the file as UTF-8 text.") from None
    except YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise InputError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: not valid YAML: {problem}. "
            "Indent with spaces, and put text that holds ':', '#', '*' or brackets in quotes."
        ) from None
    except InputError as error:
        raise InputError(f"{path}, {error}") from None
    except (ValueError, TypeError, LookupError, AssertionError) as error:  # such as from `!!int many`
        raise InputError(f"{path}: a value cannot be read ({str(error)[:100]}). Put text in quotes.") from None


def _check_node(event: events.Event, place: str) -> None:
    tag = getattr(event, "tag", None)
    if tag and tag not in _PLAIN_TAGS:
        shown = tag.replace("tag:yaml.org,2002:", "!!")[:60]
        raise InputError(f"{place}: the YAML tag {shown} is not supported. Remove it, or put the text in quotes.")
    unquoted = event.value if isinstance(event, events.ScalarEvent) and not event.style else ""
    if len(unquoted) > MAX_DIGITS and _WHOLE_NUMBER.fullmatch(unquoted):
        raise InputError(f"{place}: a number of more than {MAX_DIGITS} digits. If it is text, put it in quotes.")


def _follow(content: Any, error: ErrorDetails) -> Iterator[tuple[Any, Any]]:
    """Each holder and key on the way to an error's place, passing over the steps that only name a type."""
    for key in error["loc"]:
        if (isinstance(content, Mapping) and key in content) or (isinstance(content, list) and isinstance(key, int)):
            yield content, key
            content = content[key]  # type: ignore[index]


def _place(content: Any, error: ErrorDetails) -> str:
    keys, line = [], None
    for holder, key in _follow(content, error):
        with suppress(AttributeError, KeyError, TypeError):  # not from a file, or merged in from an anchor
            line = holder.lc.data[key][0] + 1
        keys.append(str(key + 1) if isinstance(holder, list) else str(key))
    return (f", line {line}" if line else "") + (f", at {'.'.join(keys)}" if keys else "")


def _cause(error: ErrorDetails, section: type[Section]) -> str:
    key = error["loc"][-1] if error["loc"] else ""
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key {key!r}. {suggest(key, _keys_beside(error, section))}"
        case "missing":
            return f"the key {key!r} is missing. Add it."
        case "union_tag_not_found":
            return "the key 'kind' is missing. Add it."
        case "union_tag_invalid":
            tag, known = error["ctx"]["tag"], re.findall(r"'(\w+)'", error["ctx"]["expected_tags"])
            nearest = "".join(f"Did you mean {each!r}? " for each in get_close_matches(tag.lower(), known, n=1))
            return f"unknown kind {tag[:60]!r}. {nearest}The kinds are {', '.join(sorted(known))}."
        case "value_error":
            message = str(error["ctx"]["error"])
            return message if message[-1] in ".?…" else f"{message}."
        case "string_type" if isinstance(error["input"], dict | list | bool):
            return f"expected text, but YAML reads it as {str(error['input'])[:60]}. Put it in quotes."
        case "model_type" | "model_attributes_type" | "dict_type":
            return f"expected lines of `key: value`, but found {str(error['input'])[:60]!r}."
        case _:
            return f"{error['msg']}, but found {str(error['input'])[:60]!r}."


class _WithoutDefaults(GenerateJsonSchema):
    """Only the keys are wanted, and pydantic 2.11 cannot write a default whose section is not built yet."""

    def encode_default(self, dft: Any) -> None:
        return None


def _keys_beside(error: ErrorDetails, section: type[Section]) -> list[str]:
    """The keys allowed where the error lies, read from the JSON Schema."""
    schema = section.model_json_schema(schema_generator=_WithoutDefaults)

    def choices(node: Any) -> list[dict[str, Any]]:
        if not isinstance(node, dict):
            return []
        if "$ref" in node:
            return [schema["$defs"][node["$ref"].rpartition("/")[2]]]
        return [each for option in node.get("anyOf", ()) for each in choices(option)] or [node]

    nodes = [schema]
    for key in error["loc"][:-1]:
        below = [
            {"$ref": node["discriminator"]["mapping"][key]}
            if "discriminator" in node
            else node.get("properties", {}).get(key) or node.get("additionalProperties") or node.get("items")
            for node in nodes
        ]
        nodes = [each for node in below for each in choices(node)] or nodes
    return [key for node in nodes for key in node.get("properties", ())]
