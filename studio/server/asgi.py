"""Wrappers for the `send` and `receive` of a request, which middleware passes on."""

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Send

from studio.server.visitors.limits import MB


class TooLarge(HTTPException):
    def __init__(self, max_bytes: int) -> None:
        message = f"At most {max_bytes / MB:g} MB can be sent at once. Send a smaller file or a shorter text."
        super().__init__(413, message)


def with_header(send: Send, name: str, value: str) -> Send:
    async def send_with_header(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).append(name, value)
        await send(message)

    return send_with_header


def with_size_limit(receive: Receive, max_bytes: int) -> Receive:
    """Counts what arrives, since a chunked request declares no length."""
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > max_bytes:
            raise TooLarge(max_bytes)
        return message

    return receive_within_limit
