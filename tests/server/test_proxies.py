"""The hub behind a real TLS proxy, and devices behind a SOCKS proxy."""

import random
import re
import ssl

import httpx2
import pytest
from support.front_doors import nginx, socks
from support.hub import ids, state_of, write_log
from support.user import User

from backstory import settings
from backstory.errors import BackstoryError
from backstory.text import embedding


def test_devices_and_the_owner_reach_the_hub_through_nginx(start_hub, tmp_path):
    hub, certificate = start_hub(), tmp_path / "nginx" / "cert.pem"
    with nginx(certificate.parent, hub.url) as port:
        url = f"https://127.0.0.1:{port}"
        laptop, desktop = (
            hub.device(tmp_path / "laptop", "--tls-ca", certificate, url=url),
            User(tmp_path / "d"),
        )
        token = hub.token("desktop")
        assert "--tls-ca" in desktop.fails("hub", "join", url, stdin=token)
        desktop.env["SSL_CERT_FILE"] = str(certificate)  # in place of the system's authorities
        desktop.run("hub", "join", url, stdin=token)
        entry = laptop.remember("Sent over TLS", "--everywhere")
        laptop.run("sync")
        desktop.run("sync")
        assert ids(desktop, "entries", "--global") == [entry]

        trusted = ssl.create_default_context(cafile=certificate)
        with httpx2.Client(base_url=url, verify=trusted, trust_env=False) as browser:
            signed_in = browser.get(hub.user.run("hub", "link", url).stdout.strip())
            assert "Secure" in signed_in.headers["set-cookie"]
            csrf = re.search(r'name="csrf" value="(\w+)"', browser.get("/devices").text)[1]
            made = browser.post("/devices", data={"name": "tablet", "csrf": csrf}, headers={"Origin": url})
            assert f"backstory hub join {url}" in made.text
            listed = browser.post(
                "/mcp",
                json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
                headers={"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"},
            )
            assert "remember" in [tool["name"] for tool in listed.json()["result"]["tools"]]


def test_a_proxy_that_passes_only_small_bodies(start_hub, tmp_path):
    hub, certificate, rng = start_hub(), tmp_path / "nginx" / "cert.pem", random.Random(1)
    with nginx(certificate.parent, hub.url, limit="8k") as port:
        laptop = hub.device(tmp_path / "laptop", "--tls-ca", certificate, url=f"https://127.0.0.1:{port}")
        turns = [
            " ".join(str(rng.randrange(999)) for _ in range(words)) for words in [400] * 30 + [20_000, 5]
        ]
        write_log(laptop, laptop.home, "s", turns)
        assert "A proxy before the hub finds it too large" in laptop.run("sync").stderr
    desktop = hub.device(tmp_path / "desktop")
    desktop.run("sync")
    assert [step[3] for step in state_of(desktop)["steps"]] == turns[:30] + turns[31:]


def test_a_socks_proxy_in_the_environment_is_used_or_explained(start_hub, tmp_path, user):
    hub, certificate = start_hub(), tmp_path / "nginx" / "cert.pem"
    with (
        nginx(certificate.parent, hub.url) as port,
        socks(port) as (proxy, names),
        socks(None) as (broken, _),
    ):
        join = "hub", "join", "https://hub.test", "--tls-ca", certificate
        user.run(*join, stdin=hub.token("laptop"), env={"ALL_PROXY": proxy})
        assert names == ["hub.test"]
        assert "Cannot reach the hub" in user.fails("sync", env={"HTTPS_PROXY": broken})
        unknown = user.fails("sync", env={"ALL_PROXY": proxy.replace("socks5://", "socks4://me:hunter2@")})
        assert "socks5://" in unknown
        assert "hunter2" not in unknown


@pytest.mark.parametrize("scheme", ["socks5", "socks4"])
def test_the_models_download_explains_a_socks_proxy_that_fails(user, monkeypatch, scheme):
    import huggingface_hub.constants

    monkeypatch.setattr(
        huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", "https://hub.test/{filename}"
    )
    with socks(None) as (proxy, _):
        monkeypatch.setenv("ALL_PROXY", proxy.replace("socks5", scheme))
        huggingface_hub.close_session()
        try:
            with pytest.raises(BackstoryError, match="Cannot download the model"):
                embedding.fetch(settings.load(user.env))
        finally:
            huggingface_hub.close_session()
