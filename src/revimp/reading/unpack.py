"""A file's content, unpacked, and its format, which the first bytes tell."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO, Any

from revimp.errors import suggest
from revimp.reading import fetch
from revimp.reading.options import ReadOptions

MAX_LAYERS = 3
_KEPT_WHILE_MEASURING = 256 * 1024**2
_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\x00",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "tar": rb"(?s).{257}ustar[\x00 ][0 ]",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1\x15",
    "Feather": rb"ARROW1\x00\x00|FEA1[^ -~]",
    "R": rb"RD[XBA][23]\r?\n|X\n\x00\x00\x00[\x02\x03]|B\n[\x02\x03]\x00\x00\x00|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "SPSS": rb"\$FL[23]@\(#\)",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60\xb3\x14\x11\xcf",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    "ARFF": rb"(?i)(\xef\xbb\xbf)?(\s|%[^\r\n]*+)*+@relation\s",
}
_OPENERS: dict[str, Any] = {"gzip": gzip.open, "bz2": bz2.open, "xz": lzma.open}
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}
_R_SUFFIXES = {".rda", ".rdata", ".rds"}
_NO_TABLE = re.compile(
    r"(?i)(^|/)(\.|__MACOSX|read_?me|licen[cs]e|index$)|\.(names|md|pdf|docx?|html?|png|jpe?g|r|rmd|py|ipynb|do)$"
)
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def format_of(data: bytes) -> str:
    """The format of what `content` gives, where a zip file can only be a workbook."""
    name = _signature(data)
    return "workbook" if name == "zip" else name


def _signature(data: bytes) -> str:
    return next((name for name, start in _SIGNATURES.items() if re.match(start, data)), "text")


def content(options: ReadOptions) -> bytes:
    path = Path(options.path)
    try:
        if path.stat().st_size > fetch.MAX_BYTES:
            raise options.error(None, f"{fetch.too_large()}.")
        data = path.read_bytes()
    except OSError as error:
        raise options.error(None, f"cannot read the file: {error.strerror}. Check the path.") from None
    for _ in range(MAX_LAYERS + 1):
        packing = _signature(data)
        if packing == "tar":
            raise options.error(None, "this is a tar archive. Unpack it, and give the table's own file.")
        if packing not in (*_OPENERS, "zip"):
            return data
        try:
            if packing == "zip":
                archive = zipfile.ZipFile(io.BytesIO(data))
                if _WORKBOOK_PARTS.intersection(archive.namelist()):
                    return data
                entry = archive.getinfo(_table_in(archive, options))
                require_within_limit(entry.file_size, options)
                packed = archive.open(entry)
            else:
                packed = _OPENERS[packing](io.BytesIO(data))
            with packed:
                data = _read_within_limit(packed, options)
        except _DAMAGE:
            what = "workbook or zip" if packing == "zip" else packing
            raise options.error(
                None, f"the {what} file is cut off, damaged or locked by a password. Download or save it again."
            ) from None
    raise options.error(None, f"it is packed more than {MAX_LAYERS} times over. Unpack it first.")


def _table_in(archive: zipfile.ZipFile, options: ReadOptions) -> str:
    files = [each.filename for each in archive.infolist() if not each.is_dir()]
    tables = [name for name in files if not _NO_TABLE.search(name)]
    if len(tables) == 1 and options.member not in files and PurePosixPath(tables[0]).suffix.lower() in _R_SUFFIXES:
        return tables[0]  # `member` names an object inside it
    if options.member in files:
        return str(options.member)
    short = [name for name in tables if options.member in (PurePosixPath(name).name, PurePosixPath(name).stem)]
    return short[0] if len(short) == 1 else chosen_member(tables, options)


def chosen_member(names: list[str], options: ReadOptions) -> str:
    """Of the tables in a file, the one that the caller names, or else the only one."""
    if not names:
        raise options.error(None, "the file holds no table. Export or download it again.")
    if options.member is None and len(names) > 1:
        listed = ", ".join(map(repr, names[:12])) + (", …" if len(names) > 12 else "")
        raise options.error(None, f"the file holds several tables: {listed}. Set member to one of them.")
    if options.member is not None and options.member not in names:
        raise options.error(None, f"the file holds no table {options.member!r}. {suggest(options.member, names)}")
    return options.member or names[0]


def _read_within_limit(packed: IO[bytes], options: ReadOptions) -> bytes:
    """Large content is first only measured, so that refusing it takes little memory."""
    start = packed.read(_KEPT_WHILE_MEASURING)
    size = len(start)
    require_within_limit(size, options)
    if size < _KEPT_WHILE_MEASURING:
        return start
    del start
    while chunk := packed.read(1024**2):
        size += len(chunk)
        require_within_limit(size, options)
    packed.seek(0)
    return packed.read(size)


def require_within_limit(size: int, options: ReadOptions) -> None:
    if size > fetch.MAX_BYTES:
        raise options.error(None, f"unpacked, {fetch.too_large()}.")
