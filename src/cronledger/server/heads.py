"""Limits a request's URL and headers, which uvicorn's fast parser would collect without end."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

LARGEST_HEAD = 64 << 10


class LimitedHeads(HttpToolsProtocol):
    #: What has come since a head ended or a piece of a body did.
    _pending_bytes = 0

    def data_received(self, data: bytes) -> None:
        self._pending_bytes += len(data)
        super().data_received(data)
        if self._pending_bytes > LARGEST_HEAD and not self.transport.is_closing():
            self.send_400_response(
                f"the URL and headers are larger than the limit of {LARGEST_HEAD >> 10} KiB."
            )

    def on_headers_complete(self) -> None:
        self._pending_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._pending_bytes = 0
        super().on_body(body)
