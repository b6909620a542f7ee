"""Reads request bodies within limits of size, memory and time."""

import asyncio
import gzip
import io
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from starlette.requests import ClientDisconnect, Request

from cronledger.server.refusal import RefusalError

#: After decompression. Vector sends up to 10 MB, and drops a batch that is refused for its size.
LARGEST_BODY = 64 << 20
#: Of all the bodies that are on their way in or wait for the store.
MOST_HELD_BYTES = 128 << 20
LONGEST_SILENCE_SECONDS = 60


async def chunks(request: Request) -> AsyncIterator[bytes]:
    stream = request.stream()
    try:
        while True:
            async with asyncio.timeout(LONGEST_SILENCE_SECONDS):
                chunk = await anext(stream, None)
            if chunk is None:
                return
            yield chunk
    except (TimeoutError, ClientDisconnect):
        raise RefusalError(408, "the body stopped short.") from None


async def discard(request: Request) -> None:
    """A client that is still sending when it is refused sees a broken connection, and not the reason."""
    size = 0
    with suppress(RefusalError, RuntimeError):  # Starlette raises the latter if all has been read.
        async for chunk in chunks(request):
            if (size := size + len(chunk)) > LARGEST_BODY:
                return


class Bodies:
    def __init__(self) -> None:
        self.held_bytes = 0
        # One at a time, since a body's size is known only once it is inflated.
        self._inflating = asyncio.Lock()

    @asynccontextmanager
    async def read(self, request: Request) -> AsyncIterator[bytes]:
        """The decompressed body. It counts against the limit until the block ends."""
        encoding = request.headers.get("content-encoding", "identity").strip().lower()
        if encoding not in ("", "identity", "gzip", "x-gzip", "deflate"):
            raise RefusalError(415, "send the body plain, or with Content-Encoding gzip or deflate.")
        held, parts = 0, io.BytesIO()

        def hold(more: int) -> None:
            nonlocal held
            held, self.held_bytes = held + more, self.held_bytes + more
            if held > LARGEST_BODY:
                raise RefusalError(413, f"the body is larger than the limit of {LARGEST_BODY >> 20} MiB.")
            if self.held_bytes > MOST_HELD_BYTES:
                raise RefusalError(503, "too much is waiting for the store.")

        try:
            async for chunk in chunks(request):
                hold(len(chunk))
                parts.write(chunk)
            body = parts.getvalue()
            parts.close()
            # `curl --data-binary @app.log.gz` names no encoding, and its lines must not pass for noise.
            if body and (encoding in ("gzip", "x-gzip", "deflate") or body.startswith(b"\x1f\x8b")):
                async with self._inflating:
                    body = await asyncio.to_thread(_inflated, body, encoding)
                    hold(len(body) - held)
            yield body
        finally:
            self.held_bytes -= held


def _inflated(body: bytes, encoding: str) -> bytes:
    """No more than one byte past the limit is ever made."""
    try:
        if encoding != "deflate":
            return gzip.GzipFile(fileobj=io.BytesIO(body)).read(LARGEST_BODY + 1)
        inflater = zlib.decompressobj()
        data = inflater.decompress(body, LARGEST_BODY + 1)
        if not inflater.eof and len(data) <= LARGEST_BODY:
            raise EOFError("it ends too soon")
        if inflater.unused_data:
            raise zlib.error("more follows the end of the deflate stream")
    except (OSError, EOFError, zlib.error) as error:
        raise RefusalError(400, f"the body cannot be decompressed: {error}.") from None
    return data
