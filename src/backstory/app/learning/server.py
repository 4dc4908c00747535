"""Asking a model on an OpenAI-compatible server."""

import time
from typing import NamedTuple

import httpx2
import msgspec

from backstory.errors import InvalidInputError
from backstory.memory.learn.reply import MAX_REPLY_CHARS, ModelError
from backstory.model import Env
from backstory.replication.client import is_loopback, split_address
from backstory.text.clean import one_line
from backstory.text.secrets.redact import redact

KEY = "BACKSTORY_LEARN_KEY"

_CONNECT_SECONDS = 10
_SMALLER = "Give the model a larger context, or lower --digest-tokens."


class Endpoint(NamedTuple):
    url: str
    host: str
    key: str
    is_local: bool
    warning: str


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]


def endpoint(url: str, env: Env) -> Endpoint:
    """Where completions are asked for, given a server's address with or without its path."""
    parts = split_address(url)
    if not parts:
        raise InvalidInputError(
            f"--url takes an address such as http://localhost:11434/v1. A key goes in {KEY}."
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    # OpenAI's own variable is set on many machines, and no other server may be shown that key.
    is_openai = (parts.scheme, parts.hostname) == ("https", "api.openai.com")
    key = (env.get(KEY) or (env.get("OPENAI_API_KEY", "") if is_openai else "")).strip()
    if not (key.isascii() and key.isprintable()):
        raise InvalidInputError(f"The key in {KEY} has characters that no key has.")
    is_local = is_loopback(parts.hostname or "")
    warning = "" if is_local or parts.scheme == "https" else "This is plain HTTP: the network can read it."
    return Endpoint(
        parts._replace(path=f"{path}/chat/completions").geturl(), parts.netloc, key, is_local, warning
    )


def ask(to: Endpoint, model: str, timeout: float, digest: str) -> str:
    response, body = _post(to, {"model": model, "messages": [{"role": "user", "content": digest}]}, timeout)
    text = body[:2000].decode(errors="replace")
    said = one_line(redact(text.replace(to.key, "[redacted]") if to.key else text), 300)
    if response.status_code == httpx2.codes.TOO_MANY_REQUESTS:
        wait = response.headers.get("retry-after", "")
        raise ModelError(
            f"{to.host} is at its rate limit{f' for {wait} s' if wait.isdecimal() else ''}: {said}"
        )
    if response.status_code in (httpx2.codes.UNAUTHORIZED, httpx2.codes.FORBIDDEN):
        raise ModelError(f"{to.host} wants {'another' if to.key else 'a'} key in {KEY}: {said}")
    if not response.is_success:
        raise ModelError(f"{to.host} answered {response.status_code} {response.reason_phrase}: {said}")
    try:
        choice = msgspec.json.decode(body, type=_Completion).choices[0]
    except (ValueError, msgspec.MsgspecError, IndexError):
        raise ModelError(f"{to.host} did not answer with a chat completion: {said}") from None
    if choice.finish_reason == "length":
        raise ModelError(f"The reply was cut off at the model's limit. {_SMALLER}")
    return choice.message.content or ""


def _post(to: Endpoint, request: object, timeout: float) -> tuple[httpx2.Response, bytes]:
    """Follows no redirect, and uses no proxy for this machine, so that only the named server gets the digest."""
    headers = {"Authorization": f"Bearer {to.key}"} if to.key else {}
    limits, deadline = httpx2.Timeout(timeout, connect=_CONNECT_SECONDS), time.monotonic() + timeout
    body = bytearray()
    try:
        with (
            httpx2.Client(timeout=limits, trust_env=not to.is_local) as client,
            client.stream("POST", to.url, json=request, headers=headers) as response,
        ):
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_CHARS * 4:
                    raise ModelError(f"The reply is longer than {MAX_REPLY_CHARS:,} characters.")
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("")
    except httpx2.ReadTimeout:
        raise ModelError(f"{to.host} gave no reply within {timeout:g} seconds. Raise --timeout.") from None
    except httpx2.HTTPError as error:
        raise ModelError(f"Cannot reach {to.host}: {error}") from None
    return response, bytes(body)
