"""A file's content, unpacked, and its format, which the first bytes tell."""

import gzip
import io
import zlib
from pathlib import Path

from revimp.reading import fetch
from revimp.reading.options import ReadOptions

_SIGNATURES = {"Parquet": (b"PAR1\x15",), "workbook": (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")}


def format_of(data: bytes) -> str:
    return next((name for name, start in _SIGNATURES.items() if data.startswith(start)), "text")


def content(options: ReadOptions) -> bytes:
    path = Path(options.path)
    try:
        if path.stat().st_size > fetch.MAX_BYTES:
            raise options.error(None, f"{fetch.too_large()}.")
        data = path.read_bytes()
    except OSError as error:
        raise options.error(None, f"cannot read the file: {error.strerror}. Check the path.") from None
    if not data.startswith(b"\x1f\x8b"):
        return data
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while chunk := file.read(1024**2):
                require_within_limit(unpacked.tell() + len(chunk), options)
                unpacked.write(chunk)
    except (OSError, EOFError, zlib.error):
        raise options.error(None, "the gzip file is cut off or damaged. Download or compress it again.") from None
    return unpacked.getvalue()


def require_within_limit(size: int, options: ReadOptions) -> None:
    if size > fetch.MAX_BYTES:
        raise options.error(None, f"unpacked, {fetch.too_large()}.")
