"""Who is calling. Only the secret makes an owner: a tunnel or a proxy can make anybody look local."""

import hmac
import os
import secrets
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from studio.core.errors import StudioError
from studio.core.files import write_file
from studio.core.paths import data_home
from studio.core.textfile import read_text
from studio.server.visitors.visits import Visit, Visits

SECRET_VARIABLE = "TTS_STUDIO_SECRET"
KEY_HEADER = "X-Studio-Key"
VISITOR_COOKIE = "tts-studio-visitor"
OWNER_COOKIE = "tts-studio-owner"
_SHORTEST_SECRET = 16


def is_local(url: str) -> bool:
    """Whether an address leads nowhere from another machine. It says nothing of who is calling."""
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1", "0.0.0.0")


def stored_secret(folder: Path) -> str:
    """The secret kept in a folder, which is made on first use."""
    path = folder / "owner-secret"
    try:
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
        secret = read_text(path).strip() if path.stat().st_size else ""
        if not secret:
            secret = secrets.token_urlsafe(18)
            write_file(path, secret)  # which keeps the file's permissions
    except OSError as error:
        raise StudioError(f"{path} cannot be used ({error.strerror}). Check the folder and the free space.") from error
    return secret


def owner_secret() -> str:
    secret = os.environ.get(SECRET_VARIABLE) or stored_secret(data_home())
    if len(secret) < _SHORTEST_SECRET:
        raise StudioError(f"The owner's secret could be guessed. Give it at least {_SHORTEST_SECRET} characters.")
    return secret


@dataclass(frozen=True)
class Caller:
    visit: Visit
    address: str
    owner: bool

    @property
    def name(self) -> str:
        return self.visit.folder.name


class Authenticator:
    def __init__(self, secret: str, visits: Visits) -> None:
        self.secret = secret
        self._visits = visits
        # Browsers send a cookie to every port of a host, so it does not hold the secret itself.
        self.owner_cookie = self._signed(OWNER_COOKIE)
        # This goes in an address, where logs keep it, so all that it opens is the names of the owner's voices.
        self.listing_key = self._signed("the names of the voices")[:32]

    def is_secret(self, attempt: str) -> bool:
        return _same(attempt, self.secret)

    def is_listing_key(self, attempt: str) -> bool:
        return _same(attempt, self.listing_key)

    def is_owner(self, connection: HTTPConnection) -> bool:
        scheme, _, token = connection.headers.get("authorization", "").partition(" ")
        return (
            self.is_secret(connection.headers.get(KEY_HEADER, ""))
            or (scheme.lower() == "bearer" and self.is_secret(token.strip()))
            or _same(connection.cookies.get(OWNER_COOKIE, ""), self.owner_cookie)
            or self._visits.is_signed_in(connection.cookies.get(VISITOR_COOKIE))
        )

    def identify(self, connection: HTTPConnection, session: str | None = None) -> Caller:
        visit = self._visits.get(connection.cookies.get(VISITOR_COOKIE), session)
        return Caller(visit, _address(connection), owner=self.is_owner(connection))

    def identify_program(self, connection: HTTPConnection) -> Caller:
        """A program keeps no cookie, so its address and its token together make it one visitor."""
        token = connection.headers.get("authorization", "")
        return self.identify(connection, session=self._signed(f"{_address(connection)} {token}"))

    def _signed(self, text: str) -> str:
        return hmac.new(self.secret.encode(), text.encode(errors="replace"), "sha256").hexdigest()


def _address(connection: HTTPConnection) -> str:
    return connection.client.host if connection.client else ""


def _same(attempt: str, truth: str) -> bool:
    return hmac.compare_digest(attempt.encode(errors="replace"), truth.encode())
