import gzip
import hashlib
import logging
import subprocess
import sys
import threading
import time
import traceback
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from revimp.errors import InputError
from revimp.reading import fetch as fetching
from revimp.reading.fetch import fetch, is_url, public_citation, public_url

BODY = b"a,b\n1,2\n"
DIGEST = hashlib.sha256(BODY).hexdigest()
PACKED = gzip.compress(BODY)
ENCODED = {"Content-Encoding": "gzip"}


class Handler(BaseHTTPRequestHandler):
    """Gives the server's answers in turn, and the last one from then on."""

    def do_GET(self):
        server = self.server
        server.seen.append((self.path, self.headers["Authorization"]))
        answer = server.answers.pop(0) if len(server.answers) > 1 else server.answers[0]
        if isinstance(answer, int):
            return self.send_error(answer)
        if isinstance(answer, tuple):
            status, headers, body = answer
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            return self.wfile.write(body)
        if answer != "silent":
            body = answer if isinstance(answer, bytes) else BODY
            self.send_response(200)
            self.send_header("Content-Length", str(len(body) + 100 * isinstance(answer, str)))
            self.end_headers()
            self.wfile.write(body)
        if answer in ("silent", "stall"):
            server.done.wait(5)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.seen, server.done = [BODY], [], threading.Event()
        server.url = f"http://ann:hunter2@127.0.0.1:{server.server_port}/t.csv?token=opensesame"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.done.set()
        server.shutdown()


@pytest.fixture
def get(tmp_path):
    def get(source, sha256=None, **options):
        return fetch(source, tmp_path / "out" / "t", base=tmp_path, sha256=sha256, cache=tmp_path / "cache", **options)

    return get


def contents(folder):
    return [path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()]


def test_local_file(get, tmp_path):
    (tmp_path / "t.csv").write_bytes(BODY)
    assert get("t.csv", DIGEST.upper()) == DIGEST
    (tmp_path / "t.csv").write_bytes(b"changed")
    with pytest.raises(InputError, match=f"t.csv: checksum mismatch.*{DIGEST} is pinned"):
        get("t.csv", DIGEST)
    assert contents(tmp_path / "out") == [BODY]
    with pytest.raises(InputError, match=r"absent\.csv: there is no such file"):
        get("absent.csv")


def test_download_sends_credentials_and_keeps_them_out_of_logs_and_names(server, get, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    server.answers = [503, "cut", BODY]
    assert get(server.url, DIGEST) == DIGEST
    assert server.seen == [("/t.csv?token=opensesame", "Basic YW5uOmh1bnRlcjI=")] * 3
    assert contents(tmp_path) == [BODY, BODY]
    written = caplog.text + str(list(tmp_path.rglob("*")))
    assert "hunter2" not in written and "opensesame" not in written


@pytest.mark.parametrize(
    ("answer", "message", "attempts"),
    [
        (b"other", "checksum mismatch", 1),
        (404, "HTTP 404", 1),
        (500, "HTTP 500", 2),
        ("cut", "cut off", 2),
        ("silent", "timed out", 2),
        ("stall", "timed out", 2),
        (b"x" * 2000, "larger than the limit", 1),
    ],
    ids=lambda value: str(value)[:12],
)
def test_failure_is_named_and_leaves_nothing(server, get, tmp_path, monkeypatch, answer, message, attempts):
    monkeypatch.setattr(fetching, "MAX_BYTES", 1000)
    server.answers = [answer]
    with pytest.raises(InputError, match=message) as caught:
        get(server.url, DIGEST, timeout=0.3 if message == "timed out" else 5, retries=1)
    assert len(server.seen) == attempts
    assert contents(tmp_path) == []
    assert caught.value.__context__ is None
    shown = "".join(traceback.format_exception(caught.value))
    assert "/t.csv" in shown and "hunter2" not in shown and "opensesame" not in shown


@pytest.mark.parametrize(
    "answer",
    ["cut", b"", (202, {}, b""), (202, {}, b"wait"), (206, {}, BODY[:4]), (200, ENCODED, PACKED[:15])],
    ids=["cut", "empty", "202", "202 with a body", "206", "cut gzip without a length"],
)
def test_an_unpinned_download_that_is_not_whole_is_tried_again_and_never_cached(server, get, tmp_path, answer):
    server.answers = [answer]
    with pytest.raises(InputError, match="the download failed"):
        get(server.url, retries=0)
    assert contents(tmp_path) == []
    server.answers = [answer, BODY]
    assert get(server.url) == DIGEST


@pytest.mark.parametrize(
    ("name", "sent", "kept"),
    [("t.csv", PACKED, BODY), ("t.csv.gz", PACKED, PACKED), ("t.csv.gz", gzip.compress(PACKED), PACKED)],
    ids=["packed for the way", "a gz file", "a gz file packed again"],
)
def test_gzip_encoding_gives_the_true_file_pinned_or_not(server, get, name, sent, kept):
    server.answers = [(200, ENCODED, sent)]
    url, digest = server.url.replace("t.csv", name), hashlib.sha256(kept).hexdigest()
    assert get(url) == get(url, digest, fresh=True) == digest


@pytest.mark.parametrize(
    ("url", "cited"),
    [
        ("https://example.org/article?id=10.1371/journal.pone.0208737", None),
        ("https://example.org/forum?id=rJl-b3RcF7#table-2", None),
        ("https://example.org/a?token=s3cret&id=10.1371%2Fx.1", "https://example.org/a?id=10.1371%2Fx.1"),
        ("https://u:p@example.org/a.pdf?X-Amz-Signature=ab12#access_token=s", "https://example.org/a.pdf"),
        ("https://example.org/open?id=1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs", "https://example.org/open"),
        ("https://example.org/a?s3cret", "https://example.org/a"),
    ],
)
def test_a_citation_keeps_only_what_names_the_paper(url, cited):
    assert public_citation(f"Lee 2019 ({url}). Why?") == f"Lee 2019 ({cited or url}). Why?"


def test_cache_is_reused_unless_fresh(server, get):
    server.answers = [BODY, b"new"]
    assert get(server.url) == get(server.url) == DIGEST
    assert len(server.seen) == 1
    assert get(server.url, fresh=True) == get(server.url) == hashlib.sha256(b"new").hexdigest()


def test_query_string_chooses_the_content(server, get):
    server.answers = [BODY, b"new"]
    assert get(server.url) != get(server.url + "&version=2")


def test_damaged_cache_is_replaced(server, get, tmp_path):
    get(server.url, DIGEST)
    next((tmp_path / "cache").iterdir()).write_bytes(b"rot")
    assert get(server.url, DIGEST) == DIGEST
    assert contents(tmp_path) == [BODY, BODY]


@pytest.mark.parametrize("answer", [404, "cut", b"other"])
def test_fresh_never_passes_on_the_cached_copy(server, get, answer):
    server.answers = [BODY, answer]
    get(server.url, DIGEST)
    with pytest.raises(InputError):
        get(server.url, DIGEST, fresh=True)
    assert get(server.url, DIGEST) == DIGEST


def test_other_schemes_are_refused(server, get):
    with pytest.raises(InputError, match=r"^ftp://127[^?@]*: only http"):
        get(server.url.replace("http", "ftp"))


@pytest.mark.parametrize(
    ("source", "public"),
    [
        ("https://u:p@example.org:8/a.csv?k=s#f", "https://example.org:8/a.csv"),
        ("https://u:p@ss@example.org/a.csv", "https://example.org/a.csv"),
        ("https://u:p/s?s@example.org/a.csv", "https://example.org/a.csv"),
        ("https://example.org/data@1.0/a.csv?to=a@b", "https://example.org/data@1.0/a.csv"),
        ("data/a@b?.csv", "data/a@b?.csv"),
        ("C://data/a?.csv", "C://data/a?.csv"),
    ],
)
def test_public_url(source, public):
    assert public_url(source) == public
    assert is_url(source) == source.startswith("https")


def test_import_is_light():
    code = "import sys, revimp.reading.fetch; sys.exit(bool({'requests', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_deflated_body_is_unpacked(server, get):
    server.answers = [(200, {"Content-Encoding": "deflate"}, zlib.compress(BODY))]
    assert get(server.url) == DIGEST
