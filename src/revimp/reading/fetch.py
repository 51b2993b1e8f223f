"""Bring in a study's input from a local file or a URL, and verify it.

The Snakefile imports this module, so it loads only the standard library until something is downloaded.
"""

import hashlib
import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from revimp.errors import InputError

MAX_BYTES = 2 * 1024**3
_CHUNK = 1024**2
_WORTH_RETRYING = {408, 425, 429, 500, 502, 503, 504}
_LOGS_THAT_HOLD_URLS = ("urllib3.connectionpool", "urllib3.connection", "urllib3.poolmanager", "urllib3.util.retry")


class _Final(Exception):
    """A failure that another attempt would not cure. Not a ValueError, which pooch would retry."""


class _Capped:
    """A file to write to, which refuses to grow past the size limit."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.flush = file.flush

    def write(self, chunk: bytes) -> int:
        if self.file.tell() + len(chunk) > MAX_BYTES:
            raise _Final(too_large())
        return self.file.write(chunk)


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
    # The search is quadratic in a word's length, and programs' logs may hold very long ones.
    url = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://\S+")
    return "\n".join(
        url.sub(lambda found: public_url(found[0]), line) if "://" in line else line for line in text.split("\n")
    )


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
    if pinned and not fresh and cached.is_file() and _digest(cached) != pinned:
        cached.unlink(missing_ok=True)
    if fresh or not cached.is_file():
        with _replacing(cached) as download:
            _download(url, download, timeout, retries)
            _verify(download, pinned, shown)
    return _copy(cached, destination, pinned, shown)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        partial = Path(folder, "content")
        yield partial
        partial.replace(path)


def _copy(path: Path, destination: Path, pinned: str | None, shown: str) -> str:
    try:
        with _replacing(destination) as copy:
            shutil.copyfile(path, copy)
            return _verify(copy, pinned, shown)
    except OSError as error:
        raise InputError(f"{shown}: cannot copy it to {destination}: {error.strerror}.") from None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _verify(path: Path, pinned: str | None, shown: str) -> str:
    found = _digest(path)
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


def _download(url: str, path: Path, timeout: float, retries: int) -> None:
    import pooch
    import requests

    shown = public_url(url)

    # pooch logs the URL that it is given, so only this function knows the whole one.
    def downloader(_url: str, output: str, _pooch: object) -> None:
        try:
            with Path(output).open("wb") as file:
                pooch.HTTPDownloader(timeout=timeout, chunk_size=_CHUNK)(url, _Capped(file), None)
        except requests.HTTPError as error:
            if error.response is not None and error.response.status_code in _WORTH_RETRYING:
                raise
            raise _Final(_cause(error, timeout)) from None
        except (ValueError, requests.TooManyRedirects, requests.exceptions.SSLError) as error:
            raise _Final(_cause(error, timeout)) from None

    store = pooch.Pooch(path.parent, "", {path.name: None}, {path.name: shown}, retry_if_failed=retries)
    try:
        with _silenced(_LOGS_THAT_HOLD_URLS):
            store.fetch(path.name, downloader=downloader)
        return
    except _Final as error:
        cause = str(error)
    except OSError as error:
        cause = _cause(error, timeout)
    # Raised out here, so that the original error, which quotes the whole URL, is not even its context.
    raise InputError(f"{shown}: the download failed: {cause}.")


def _cause(error: Exception, timeout: float) -> str:
    """The cause and the fix in our own words, because those of requests quote the URL."""
    from requests import exceptions
    from urllib3.exceptions import ReadTimeoutError

    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        status = error.response.status_code
        fixes = dict.fromkeys((401, 403), "Check the credentials") | dict.fromkeys(_WORTH_RETRYING, "Try again later")
        return f"the server answered HTTP {status}. {fixes.get(status, 'Check the address')}"
    if isinstance(error, exceptions.Timeout) or any(isinstance(part, ReadTimeoutError) for part in error.args):
        return f"timed out after {timeout:g} s without an answer. Try again later, or raise the timeout"
    if isinstance(error, exceptions.ChunkedEncodingError | exceptions.ContentDecodingError):
        return "the body was cut off or damaged. Try again later"
    if isinstance(error, exceptions.SSLError):
        return "no secure connection could be made. Check the address and the server's certificate"
    if isinstance(error, exceptions.ConnectionError):
        return "the server cannot be reached. Check the address and the network"
    if isinstance(error, exceptions.TooManyRedirects):
        return "the server redirects without end. Check the address"
    if isinstance(error, ValueError):
        return "the address, or one that it redirects to, is not valid. Check it, and percent-encode any password"
    return getattr(error, "strerror", None) or type(error).__name__
