"""Who gets in, over what, and with how much."""

import shutil
import subprocess

import httpx2
import pytest
from support.hub import device_of, ids
from support.user import ORIGINAL_PATH, User

from backstory.archive.search.finding import SearchRequest
from backstory.errors import InvalidInputError
from backstory.replication import protocol
from backstory.replication.client import checked_url
from backstory.replication.protocol import ExchangeRequest, Question, Witness
from backstory.replication.relay import Delivery
from backstory.server.tokens import MAX_FAILURES
from backstory.store.sync.changes import RecordChange, SessionChange
from backstory.system.compression import compress

ROUTES = [f"/api/v1/{name}" for name in ("join", "exchange", "relay", "search", "tool")] + ["/mcp"]
DEVICE = "dev_000000000001"


def record(device, number=1, clock=1):
    return RecordChange(f"rec_{number}", device, clock, 0, "later-kind", "target", {})


def test_tokens(hubs, tmp_path):
    first, second = hubs
    laptop, viewer = first.device(tmp_path / "laptop"), second.device(tmp_path / "viewer", read_only=True)
    mine, theirs = device_of(laptop), device_of(viewer)
    entry = laptop.remember("Shared", "--everywhere")
    laptop.run("sync")

    for token in (None, "bst_" + "0" * 64):
        assert {second.post(route, token).status_code for route in ROUTES} == {401}
    assert httpx2.get(f"{second.url}/health", trust_env=False).json() == {"status": "ok", "protocol": 1}

    viewer.remember("Only here", "--everywhere")
    viewer.run("sync")
    assert entry in ids(viewer, "entries", "--global")
    assert "1 change staying here" in viewer.run("status").stdout
    for route, message in [
        ("exchange", ExchangeRequest(theirs, changes=[record(theirs)])),
        ("relay", Delivery(theirs, [])),
        ("tool", Question(theirs, "forget", {"id": entry, "quotation": ""})),
    ]:
        refused = second.send(route, viewer.token, message)
        assert (refused.status_code, refused.json()) == (
            403,
            {"error": "The token of 'viewer' is read-only."},
        )

    made_up, unused = Witness(99, "mark", 99, "seal"), first.token("unused")
    for token, route, message in [
        (laptop.token, "exchange", ExchangeRequest(theirs, changes=[record(theirs)])),
        (laptop.token, "exchange", ExchangeRequest(mine, changes=[record(theirs)])),
        (
            laptop.token,
            "exchange",
            ExchangeRequest(mine, changes=[SessionChange("codex/s", theirs, 1, "unknown")]),
        ),
        (laptop.token, "exchange", ExchangeRequest(mine, lost=made_up, changes=[record(theirs)])),
        (unused, "exchange", ExchangeRequest(mine, relay=True, changes=[record(mine)])),
        (unused, "relay", Delivery(mine, [])),
        (unused, "tool", Question(mine, "forget", {"id": entry, "quotation": ""})),
    ]:
        assert second.send(route, token, message).status_code == 403
    assert laptop.json("sync")["hub"]["received"] == 0
    assert "another machine" in User(tmp_path / "other").fails("hub", "join", first.url, stdin=laptop.token)

    first.user.run("hub", "revoke", "Laptop")
    assert "revoked" in laptop.fails("sync")
    assert {second.post(route, laptop.token).status_code for route in ROUTES} == {401}
    listed = second.user.json("hub", "devices")["devices"]
    assert [(each["name"], each["revoked"]) for each in listed if each["id"]] == [
        ("laptop", True),
        ("viewer", False),
    ]
    again = first.user.run("hub", "token", "laptop").stdout
    laptop.run("hub", "join", second.url, stdin=f"\ufeff{again.strip()}\r\n")
    assert laptop.json("sync")["hub"]["sent"] == 0
    assert again.strip().encode() not in first.user.stored_bytes()


def test_limits(start_hub):
    hub = start_hub()
    token = hub.token("laptop")

    def refusal(body, path="/api/v1/exchange"):
        response = hub.post(path, token, content=body)
        return f"{response.status_code} {response.json()['error']}"

    too_much = b" " * (protocol.MAX_BODY_BYTES + 1)
    assert refusal(too_much) == refusal(compress(too_much)) == "413 A message holds at most 32 MB."
    assert hub.post("/mcp", token, content=too_much[: 5 << 20]).status_code == 413
    many = [record(DEVICE, number) for number in range(protocol.MAX_CHANGES + 1)]
    assert "length <= 5000" in refusal(protocol.encode(ExchangeRequest(DEVICE, changes=many)))
    assert "clock" in refusal(
        protocol.encode(ExchangeRequest(DEVICE, changes=[record(DEVICE, clock=1 << 62)]))
    )
    for body in (b"", b"{}", compress(b"[" * 100_000), compress(b'{"device": "\xff"}')):
        assert refusal(body).startswith("400 That is not a message")
    for arguments in ({}, {"id": 1, "grep": "", "offset": 0}):
        question = Question(DEVICE, "get", arguments)
        assert refusal(protocol.encode(question), "/api/v1/tool").startswith("400 ")
    for odd in ({"limit": (1 << 63) - 1}, {"offset": -1}, {"since": 1 << 63}):
        question = Question(DEVICE, "search", SearchRequest("kiln", **odd)._asdict())
        assert refusal(protocol.encode(question), "/api/v1/search").startswith("400 ")
    assert refusal(b"", "/api/v2/exchange").startswith("404 This hub speaks protocol 1")

    assert {hub.post("/mcp", "wrong").status_code for _ in range(MAX_FAILURES)} == {401}
    assert hub.post("/mcp", "wrong").status_code == 429
    assert httpx2.get(f"{hub.url}/sign-in?token=wrong", trust_env=False).status_code == 429
    assert hub.send("exchange", token, ExchangeRequest(DEVICE, changes=many[:-1])).status_code == 200


def test_tls(start_hub, tmp_path, user):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=hub"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    openssl = shutil.which("openssl", path=ORIGINAL_PATH)
    subprocess.run([openssl, *options.split(), *names], check=True, capture_output=True)
    assert "belong together" in user.fails("hub", "serve", "--port", 0, "--tls-cert", certificate)
    hub = start_hub(arguments=["--tls-cert", certificate, "--tls-key", key])
    assert hub.url.startswith("https://127.0.0.1:")

    token = hub.token("laptop")
    assert "--tls-ca" in user.fails("hub", "join", hub.url, stdin=token)
    assert "PEM" in user.fails("hub", "join", hub.url, "--tls-ca", key, stdin=token)
    user.run("hub", "join", hub.url, "--tls-ca", certificate, stdin=token)
    user.remember("Sent over TLS", "--everywhere")
    assert user.json("sync")["hub"]["sent"] == 1


@pytest.mark.parametrize("host", ["hub.example", "192.0.2.1:8420", "127.0.0.1.example", "[2001:db8::1]"])
def test_plain_http_is_only_for_loopback(host):
    with pytest.raises(InvalidInputError, match="--insecure"):
        checked_url(f"http://{host}", insecure=False)
    assert checked_url(f"http://{host}/", insecure=True) == f"http://{host}"
    assert checked_url(f" HTTPS://{host.upper()}/ ", insecure=False) == f"https://{host}"


@pytest.mark.parametrize("url", ["http://localhost:1", "http://127.0.0.2", "http://[::1]:8420"])
def test_loopback_needs_no_tls(url):
    assert checked_url(url, insecure=False) == url


@pytest.mark.parametrize("url", ["", "hub:8420", "ftp://hub", "https://", "https://a:b@hub", "https://hub:x"])
def test_what_is_no_address_is_refused(url):
    with pytest.raises(InvalidInputError, match="address"):
        checked_url(url, insecure=True)
