"""Bring in a study's input from a local file or a URL, and verify it.

The Snakefile imports this module, so it loads only the standard library until something is downloaded.
"""

import gzip
import hashlib
import logging
import re
import shutil
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from revimp.errors import InputError
from revimp.files import file_digest, replacing

MAX_BYTES = 2 * 1024**3
_CHUNK = 1024**2
_WORTH_RETRYING = {202, 204, 206, 408, 425, 429, 500, 502, 503, 504}
_LOGS_THAT_HOLD_URLS = ("urllib3.connectionpool", "urllib3.connection", "urllib3.poolmanager", "urllib3.util.retry")
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]{1,30}://\S+")
_NAMES_A_PAPER = re.compile(
    r"(?i)(id|doi|persistentid)=((info:)?doi[:/])?10\.\d{4,9}/[^=]+"
    r"|(id|pmid|pmcid|artid|(abstract|article|paper)_?id|abstract|article|arnumber|isbn|issn|pii|journal|volume|vol"
    r"|issue|page|pg|p|v|version|type|format|lang)=[\w.:/-]{1,20}"  # a longer id may be a link's secret
)


class _Failed(Exception):
    """A failed attempt to download. The message is the cause and the fix."""

    def __init__(self, cause: str, *, retry: bool) -> None:
        super().__init__(cause)
        self.retry = retry


def too_large() -> str:
    """What to say of an input beyond the size limit."""
    return f"it is larger than the limit of {MAX_BYTES / 1024**3:.3g} GiB. Keep only the rows and columns that you need"


def is_url(source: str) -> bool:
    """Whether `source` is a URL of any scheme, and not a local path."""
    return re.match(r"\s*[A-Za-z][A-Za-z0-9+.-]+://", source) is not None


def public_url(source: str) -> str:
    """`source` without user name, password, query string and fragment. A local path is returned as it is."""
    if not is_url(source):
        return source
    scheme, rest = source.strip().split("://", 1)
    authority = re.split("[/?#]", rest)[0]
    host = authority.rpartition("@")[2]
    # What is not host[:port] is the start of a password with an unescaped / ? or #, which ends at a later @.
    well_formed = re.fullmatch(r"(\[[^]]*]|[^:]*)(:\d+)?", host)
    rest = host + rest[len(authority) :] if well_formed else rest.rpartition("@")[2]
    return f"{scheme}://{re.split('[?#]', rest)[0]}"


def without_credentials(text: str) -> str:
    """Any text, with each URL in it made public."""
    return _URL.sub(lambda found: public_url(found[0]), text)


def public_citation(text: str) -> str:
    """A citation whose URLs keep only what names the paper: `?id=10.1371/...` stays, and any other query goes."""
    return _URL.sub(lambda found: _cited_url(found[0]), text)


def _cited_url(written: str) -> str:
    url = written.rstrip(".,;:)]>\"'")
    address, _, fragment = url.partition("#")
    parameters = re.split("[&;]", address.partition("?")[2])
    kept = [parameter for parameter in parameters if _NAMES_A_PAPER.fullmatch(unquote(parameter))]
    cited = public_url(url)
    if kept:
        cited += "?" + "&".join(kept)
    if re.fullmatch(r"[\w.-]{1,20}|page=\d+", fragment):
        cited += "#" + fragment
    return cited + written[len(url) :]


def fetch(
    source: str,
    destination: Path,
    *,
    base: Path,
    sha256: str | None,
    cache: Path,
    fresh: bool = False,
    timeout: float = 30,
    retries: int = 2,
) -> str:
    """Copy a file (relative to `base`) or download an http(s) URL to `destination`; return the content's SHA-256.

    A download is kept in `cache` and used again unless `fresh`. `timeout` is the longest silence of the server, in
    seconds. A failure raises `InputError`, and leaves `destination` and a good cached copy as they were.
    """
    pinned = sha256.lower() if sha256 else None
    if not is_url(source):
        path = base / Path(source).expanduser()
        if not path.is_file():
            raise InputError(f"{path}: there is no such file. Correct the path, which is relative to {base}.")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: {too_large()}.")
        return _copy(path, destination, pinned, str(path))

    url, shown = source.strip(), public_url(source)
    if not url.lower().startswith(("http://", "https://")):
        raise InputError(f"{shown}: only http and https can be downloaded. Download the file and give its path.")
    # The query string may choose the content, so it is part of the key; a password is not.
    cached = cache / hashlib.sha256(f"{shown}?{url.partition('?')[2]}".encode()).hexdigest()
    if pinned and not fresh and cached.is_file() and file_digest(cached) != pinned:
        cached.unlink(missing_ok=True)
    if fresh or not cached.is_file():
        with replacing(cached) as download:
            _download(url, download, pinned, timeout, retries)
            _verify(download, pinned, shown)
    return _copy(cached, destination, pinned, shown)


def _copy(path: Path, destination: Path, pinned: str | None, shown: str) -> str:
    try:
        with replacing(destination) as copy:
            shutil.copyfile(path, copy)
            return _verify(copy, pinned, shown)
    except OSError as error:
        raise InputError(f"{shown}: cannot copy it to {destination}: {error.strerror}.") from None


def _verify(path: Path, pinned: str | None, shown: str) -> str:
    found = file_digest(path)
    if pinned and found != pinned:
        raise InputError(
            f"{shown}: checksum mismatch: its SHA-256 is {found}, but {pinned} is pinned. "
            "Restore the file or, if the change is meant, set sha256 to the new value."
        )
    return found


@contextmanager
def _silenced(names: tuple[str, ...]) -> Iterator[None]:
    def drop(record: logging.LogRecord) -> bool:
        return False

    for name in names:
        logging.getLogger(name).addFilter(drop)
    try:
        yield
    finally:
        for name in names:
            logging.getLogger(name).removeFilter(drop)


def _download(url: str, path: Path, pinned: str | None, timeout: float, retries: int) -> None:
    from urllib3.exceptions import HTTPError

    for attempt in range(retries + 1):
        time.sleep(min(attempt, 10))
        try:
            with _silenced(_LOGS_THAT_HOLD_URLS):
                return _download_once(url, path, pinned, timeout)
        except _Failed as error:
            failure = error
        except (OSError, ValueError, EOFError, HTTPError, zlib.error) as error:
            failure = _explained(error, timeout)
        if not failure.retry:
            break
    # Raised out here, so that the original error, which quotes the whole URL, is not even its context.
    raise InputError(f"{public_url(url)}: the download failed: {failure}.")


def _download_once(url: str, path: Path, pinned: str | None, timeout: float) -> None:
    import requests

    with requests.get(url, headers={"Accept-Encoding": "gzip"}, stream=True, timeout=timeout) as response:
        status = response.status_code
        if status not in (200, 203):
            retry = status in _WORTH_RETRYING
            fix = "Check the credentials" if status in (401, 403) else "Check the address"
            raise _Failed(f"the server answered HTTP {status}. {'Try again later' if retry else fix}", retry=retry)
        response.raw.enforce_content_length = True  # the default only since urllib3 2
        is_gzip = "gzip" in response.headers.get("Content-Encoding", "").lower()
        _write(response.raw.stream(_CHUNK, decode_content=not is_gzip), path)
    if is_gzip:
        _undo_gzip_encoding(path, pinned, named_gz=public_url(url).endswith((".gz", ".tgz")))
    if not path.stat().st_size:
        raise _Failed("the server sent an empty file. Try again later", retry=True)


def _undo_gzip_encoding(path: Path, pinned: str | None, *, named_gz: bool) -> None:
    """Unpack the body, which also shows that it is whole. Some servers label a .gz file so, and that stays packed."""
    with TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder, gzip.open(path) as packed:
        unpacked = Path(folder, "content")
        packed_twice = packed.peek(2).startswith(b"\x1f\x8b")
        _write(iter(lambda: packed.read(_CHUNK), b""), unpacked)
        is_the_file = file_digest(path) == pinned if pinned else named_gz and not packed_twice
        if not is_the_file:
            unpacked.replace(path)


def _write(chunks: Iterable[bytes], path: Path) -> None:
    with path.open("wb") as file:
        for chunk in chunks:
            if file.tell() + len(chunk) > MAX_BYTES:
                raise _Failed(too_large(), retry=False)
            file.write(chunk)


def _explained(error: Exception, timeout: float) -> _Failed:
    """The cause and the fix in our own words, because those of requests quote the URL."""
    from requests import exceptions
    from urllib3.exceptions import HTTPError, ReadTimeoutError

    if isinstance(error, exceptions.Timeout | ReadTimeoutError):
        cause = f"timed out after {timeout:g} s without an answer. Try again later, or raise the timeout"
        return _Failed(cause, retry=True)
    if isinstance(error, exceptions.SSLError):
        cause = "no secure connection could be made. Check the address and the server's certificate"
        return _Failed(cause, retry=False)
    if isinstance(error, exceptions.ConnectionError):
        return _Failed("the server cannot be reached. Check the address and the network", retry=True)
    if isinstance(error, exceptions.TooManyRedirects):
        return _Failed("the server redirects without end. Check the address", retry=False)
    if isinstance(error, ValueError):
        cause = "the address, or one that it redirects to, is not valid. Check it, and percent-encode any password"
        return _Failed(cause, retry=False)
    if isinstance(error, HTTPError | EOFError | gzip.BadGzipFile | zlib.error):
        return _Failed("the body was cut off or damaged. Try again later", retry=True)
    return _Failed(getattr(error, "strerror", None) or type(error).__name__, retry=False)
