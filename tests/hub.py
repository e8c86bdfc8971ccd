"""A stand-in for the Hugging Face hub, on loopback, with one gated model."""

import hashlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

NAME, TAG, COMMIT = "lab/gated", "v1", "c0ffee" + "0" * 34


@contextmanager
def gated_hub(folder, token):
    """Gives its address. The model has the one revision TAG, and no main branch."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            revision, _, name = self.path.removeprefix(f"/{NAME}/resolve/").partition("/")
            if self.headers.get("Authorization") != f"Bearer {token}":
                self.reply(401, {"X-Error-Code": "GatedRepo"})
            elif not self.path.startswith("/api/") and revision not in (TAG, COMMIT):
                self.reply(404, {"X-Error-Code": "RevisionNotFound"})
            elif (folder / name).is_file():
                content = (folder / name).read_bytes()
                self.reply(200, {"ETag": f'"{hashlib.sha256(content).hexdigest()}"'}, content)
            else:
                self.reply(404, {"X-Error-Code": "EntryNotFound"})

        do_HEAD = do_GET

        def reply(self, status, headers, content=b""):
            self.send_response(status)
            for header in (headers | {"X-Repo-Commit": COMMIT, "Content-Length": len(content)}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
