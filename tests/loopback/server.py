"""A server that stands for figshare and every other source. With it, no source has a way to its real address."""

import hashlib
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from oncoalign.datasets._download import sources, transfer


@dataclass
class Fault:
    """What goes wrong with one answer."""

    status: int | None = None
    body: bytes | None = None
    #: The connection closes after this many bytes.
    cut: int | None = None


@dataclass
class Server:
    folder: Path
    address: str = ""
    #: How the end of a body is marked: "length", "chunks" or "close".
    framing: str = "length"
    resumes: bool = True
    lists: bool = True
    #: Used up one to an answer. Asking for a file's size counts as one.
    faults: list = field(default_factory=list)
    #: The name and the first byte of each request for a file.
    requests: list = field(default_factory=list)

    def entry(self, name):
        with (self.folder / name).open("rb") as file:
            md5, size = hashlib.file_digest(file, "md5").hexdigest(), file.tell()
        url = f"{self.address}/files/{name}"
        return {"name": Path(name).name, "size": size, "download_url": url, "computed_md5": md5, "supplied_md5": ""}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        state = self.server.state
        kind, _, name = self.path[1:].partition("/")
        if kind == "articles":
            names = [n for n, s in sources.SOURCES.items() if s.article == name and (state.folder / n).exists()]
            listing = json.dumps({"files": [state.entry(n) for n in names]}).encode()
            return self.answer(200 if state.lists else 403, listing, {})
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        state.requests.append((name, start))
        fault = state.faults.pop(0) if state.faults else Fault()
        if fault.status or fault.body is not None:
            is_page = (fault.body or b"").startswith(b"<")
            return self.answer(fault.status or 200, fault.body or b"", {"Content-Type": "text/html"} if is_page else {})
        body = (state.folder / name).read_bytes()
        tag = f'"{hashlib.md5(body).hexdigest()}"'
        if not (start and state.resumes and self.headers.get("If-Range", tag) == tag):
            return self.answer(200, body, {"ETag": tag}, fault.cut)
        if start >= len(body):
            return self.answer(416, b"", {"Content-Range": f"bytes */{len(body)}"})
        return self.answer(
            206, body[start:], {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"}, fault.cut
        )

    def answer(self, status, body, headers, cut=None):
        framing = self.server.state.framing
        marks = {"length": {"Content-Length": len(body)}, "chunks": {"Transfer-Encoding": "chunked"}, "close": {}}
        self.send_response(status)
        for name, value in {**headers, **marks[framing], "Connection": "close"}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if framing == "chunks":
            body = b"%x\r\n%b\r\n" % (len(body), body) * bool(body) + b"0\r\n\r\n"
        try:
            self.wfile.write(body[:cut])
        except ConnectionError:  # the client wanted only the headers
            self.close_connection = True

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(folder, cache):
    """Serve the files of `folder` under their names in the cache, and point every source at them."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd, pytest.MonkeyPatch.context() as patch:
        state = httpd.state = Server(folder, f"http://127.0.0.1:{httpd.server_port}")
        state.stop = lambda: (httpd.shutdown(), httpd.server_close())
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        patch.setenv("ONCOALIGN_DATA", str(cache))
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setattr(transfer, "FIRST_PAUSE_SECONDS", 0)
        patch.setattr(sources, "FIGSHARE_ARTICLES", f"{state.address}/articles/")
        for name, source in sources.SOURCES.items():
            known = {"url": f"{state.address}/files/{name}"}
            if (folder / name).exists():
                entry = state.entry(name)
                known |= {"md5": entry["computed_md5"], "size": entry["size"]}
                if source.lines:
                    known["lines"] = len((folder / name).read_bytes().splitlines())
            known = {fact: value for fact, value in known.items() if getattr(source, fact)}  # no more than we know
            patch.setitem(sources.SOURCES, name, source._replace(**known))
        try:
            yield state
        finally:
            httpd.shutdown()
