"""Talking to a hub over HTTP."""

import ipaddress
import ssl
from typing import Self, TypeVar
from urllib.parse import SplitResult, urlsplit

import httpx2
import msgspec

from backstory.errors import InvalidInputError
from backstory.replication import protocol
from backstory.replication.membership import Membership
from backstory.replication.protocol import DeniedError, ExchangeReply, ExchangeRequest, HubError, RefusedError
from backstory.store.sync.changes import Change
from backstory.text.clean import one_line

_CONNECT_SECONDS = 5
# After a purge the hub rewrites its files before it answers.
_ANSWER_SECONDS = 180

_ERRORS = {400: RefusedError, 403: DeniedError, 413: RefusedError}

_Answer = TypeVar("_Answer")


class _Refusal(msgspec.Struct):
    error: str


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def split_address(url: str) -> SplitResult | None:
    """The parts of an HTTP or HTTPS address; None if it is malformed or names a user."""
    try:
        parts = urlsplit(url.strip())
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        httpx2.URL(url.strip())
    except (ValueError, httpx2.InvalidURL):
        return None
    return parts if is_address and not parts.username else None


def checked_url(url: str, *, insecure: bool) -> str:
    """The address in one spelling, if a token may be sent there."""
    parts = split_address(url)
    if not parts or parts.query or parts.fragment:
        raise InvalidInputError("Give the hub's address alone, such as https://hub.example.com:8420.")
    if parts.scheme == "http" and not insecure and not is_loopback(parts.hostname or ""):
        raise InvalidInputError(
            f"Plain HTTP would show your token and conversations to the network between here and {parts.hostname}. "
            "Use https://, or add --insecure if that network is private."
        )
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


class Client:
    def __init__(self, membership: Membership) -> None:
        self._url = membership.url
        plain = self._url.startswith("http:")
        try:
            own = (
                ssl.create_default_context(cadata=membership.certificate) if membership.certificate else None
            )
        except (ssl.SSLError, TypeError):
            raise InvalidInputError("The certificate to trust is not in PEM format.") from None
        try:
            self._http = httpx2.Client(
                headers={"Authorization": f"Bearer {membership.token}", "Content-Type": protocol.MEDIA_TYPE},
                timeout=httpx2.Timeout(_ANSWER_SECONDS, connect=_CONNECT_SECONDS),
                # The library asks the system, which on macOS and Windows keeps no file that OpenSSL could read.
                verify=False if plain else own or httpx2.create_ssl_context(),
                # A proxy would see all of plain HTTP, and cannot reach this machine's loopback.
                trust_env=not plain and not is_loopback(urlsplit(self._url).hostname or ""),
            )
        except OSError as error:
            raise HubError(f"Cannot read the certificates that SSL_CERT_FILE names: {error}") from None
        except (ValueError, httpx2.InvalidURL):  # its message may quote the proxy's password
            raise HubError(
                "HTTPS_PROXY, ALL_PROXY or NO_PROXY cannot be used. "
                "A proxy's address begins with http://, https://, socks5:// or socks5h://."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def exchange(self, request: ExchangeRequest[Change]) -> ExchangeReply[Change]:
        sent = protocol.with_changes(request, protocol.encode_changes(request.changes))
        reply = self.post("exchange", sent, ExchangeReply[msgspec.Raw])
        decoded: ExchangeReply[Change] = protocol.with_changes(reply, protocol.decode_changes(reply.changes))
        return decoded

    def post(self, route: str, message: object, shape: type[_Answer]) -> _Answer:
        body = protocol.encode(message)
        try:
            response = self._http.post(f"{self._url}{protocol.PREFIX}/{route}", content=body)
        except Exception as error:  # the library passes on the errors of its SOCKS client as they are
            cause = str(error) or type(error).__name__
            advice = ". If the certificate is your own, join with --tls-ca." * ("CERTIFICATE_VERIFY" in cause)
            raise HubError(f"Cannot reach the hub at {self._url}: {cause}{advice}") from None
        try:
            if response.status_code == httpx2.codes.OK:
                return protocol.decode(response.content, shape, protocol.MAX_REPLY_BYTES)
            refusal = msgspec.json.decode(response.content, type=_Refusal)
        except (InvalidInputError, msgspec.DecodeError, UnicodeDecodeError):
            if response.status_code == httpx2.codes.REQUEST_ENTITY_TOO_LARGE:
                raise RefusedError("A proxy before the hub finds it too large. Let it pass 32 MB.") from None
            raise HubError(
                f"{self._url} does not answer as a Backstory hub does (HTTP {response.status_code})."
            ) from None
        raise _ERRORS.get(response.status_code, HubError)(one_line(refusal.error, 600))
