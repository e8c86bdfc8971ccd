"""The gateway carries a request from Granian to Django, and its response back.

An event loop waits for the client, and a thread runs Django only once the whole body is there. So a slow
client holds no thread, and half an answer never reaches a view. Granian's own WSGI mode gives neither, and
Django's ASGI handler would open a thread and a database connection for every request.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from wsgiref.types import WSGIEnvironment

from django.conf import settings
from django.db import connection

from evalplatform.server.environ import build_environ
from evalplatform.web.uploads import limit_for_sender, limit_without_login, refusal, written_refusal
from workspace.core.thread_priority import serving_a_subject

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

BUFFER = 2**18  # bytes of an upload or a download that are held in memory
LINGER_SECONDS = 1
STALLED = "The rest of the request did not arrive."


class TooLarge(Exception):
    """A request's body is over the sender's limit. The message tells the sender so."""


class ClientGone(Exception):
    """The client has closed the connection, or has stopped reading."""


class Response:
    """This is a response on its way to the client."""

    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive, self._send = receive, send
        self._loop = asyncio.get_running_loop()
        self._unsent_head: Message | None = None

    def start(self, status: str, headers: list[tuple[str, str]]) -> None:
        """Keep the status and headers for the first `send`. This is WSGI's `start_response`."""
        encoded = [(name.encode(), value.strip().encode("latin-1")) for name, value in headers]
        self._unsent_head = {"type": "http.response.start", "status": int(status[:3]), "headers": encoded}

    async def send(self, content: bytes, has_more: bool = False) -> None:
        """Send a part of the body, by default the last."""
        if self._unsent_head:
            await self._send(self._unsent_head)
            self._unsent_head = None
        await self._send({"type": "http.response.body", "body": content, "more_body": has_more})

    async def refuse(self, status: int, content: bytes, content_type: str) -> None:
        """Answer a request whose body is unread, and discard what more of it comes for a moment.

        Closing at once would break the pipe of a proxy that is still sending, which then answers 502.
        The answer states no length, or else Granian would close as soon as that much was sent.
        """
        self.start(str(status), [("Content-Type", content_type)])
        await self.send(content, has_more=True)
        with suppress(TimeoutError):
            async with asyncio.timeout(LINGER_SECONDS):
                while (await self._receive()).get("more_body"):
                    pass
        await self.send(b"")

    def stream(self, pieces: Iterable[bytes]) -> bytes:
        """From a thread, send a long body as fast as the client reads it, and return the unsent rest."""
        buffer, disconnect = bytearray(), None
        for piece in pieces:
            if len(buffer) >= BUFFER:
                disconnect = disconnect or asyncio.run_coroutine_threadsafe(self._disconnect(), self._loop)
                sending = asyncio.run_coroutine_threadsafe(self.send(bytes(buffer), True), self._loop)
                if not wait([sending], settings.IDLE_SECONDS).done or disconnect.done():
                    raise ClientGone
                sending.result()
                buffer.clear()
            buffer += piece
        return bytes(buffer)

    async def _disconnect(self) -> None:
        """Wait until the client leaves, which `send` does not report."""
        while (await self._receive())["type"] != "http.disconnect":
            pass


def _path_of(environ: WSGIEnvironment) -> str:
    """Return a request's path without the site's sub-path, which a proxy may have stripped already."""
    path, prefix = environ["PATH_INFO"], settings.FORCE_SCRIPT_NAME or ""
    return path.removeprefix(prefix) if path.startswith(f"{prefix}/") else path


class Gateway:
    """This ASGI application runs a WSGI one, with separate threads for subjects and for researchers.

    Subjects thus never queue behind researchers' slow pages. Each thread keeps one database connection.
    """

    def __init__(self, application: Callable[..., Any]) -> None:
        self._application = application
        # SQLite has one writer, and more threads would only poll for its lock. PostgreSQL makes them wait.
        self._subjects = ThreadPoolExecutor(1 if connection.vendor == "sqlite" else 4)
        self._static_files = ThreadPoolExecutor(1)
        self._researchers = ThreadPoolExecutor(8)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        environ = build_environ(scope)
        response = Response(receive, send)
        with SpooledTemporaryFile(BUFFER) as body, suppress(ClientGone):
            try:
                await self._receive_body(environ, receive, body)
            except (TooLarge, TimeoutError) as error:
                status, message = (413, str(error)) if isinstance(error, TooLarge) else (408, STALLED)
                await response.refuse(status, *written_refusal(_path_of(environ), status, message))
            else:
                await response.send(await self._run_in_thread(environ, response))

    async def _receive_body(self, environ: WSGIEnvironment, receive: Receive, body: IO[bytes]) -> None:
        """Store the whole body. Raise as soon as it is too large, the client leaves, or it goes silent."""
        declared = int(environ.get("CONTENT_LENGTH", 0))
        has_more = bool(declared) or "HTTP_TRANSFER_ENCODING" in environ
        limit = 0  # looked up only for a large body, as it takes a query
        while True:
            if (size := max(declared, body.tell())) > limit_without_login():
                limit = limit or await asyncio.get_running_loop().run_in_executor(
                    self._researchers, limit_for_sender, _path_of(environ), environ
                )
                if size > limit:
                    raise TooLarge(refusal(limit))
            if not has_more:
                break
            async with asyncio.timeout(settings.IDLE_SECONDS):
                message = await receive()
            if message["type"] == "http.disconnect":
                raise ClientGone
            body.write(message["body"])
            has_more = message["more_body"]
        environ |= {"wsgi.input": body, "CONTENT_LENGTH": str(body.tell())}
        body.seek(0)

    async def _run_in_thread(self, environ: WSGIEnvironment, response: Response) -> bytes:
        """Run Django on a thread that suits the path, and return the part of the body that is unsent."""
        run = asyncio.get_running_loop().run_in_executor
        path = _path_of(environ)
        if path.startswith("/s/"):
            with serving_a_subject():
                return await run(self._subjects, self._run, environ, response, b"".join)
        if path.startswith("/static/"):
            return await run(self._static_files, self._run, environ, response, b"".join)
        return await run(self._researchers, self._run, environ, response, response.stream)

    def _run(
        self, environ: WSGIEnvironment, response: Response, consume: Callable[[Iterable[bytes]], bytes]
    ) -> bytes:
        with closing(self._application(environ, response.start)) as pieces:
            return consume(pieces)
