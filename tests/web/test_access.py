"""Who gets in, and what a request must pass."""

import os
import re
import signal
import socket
import subprocess
import time

import httpx2
import psutil
import pytest
from starlette.routing import Route
from support.browser import serving
from support.user import PROGRAM, wait_until

from backstory.memory.entries import Draft, remember
from backstory.model import EVERYWHERE
from backstory.store.memory import entries
from backstory.web.access import Access, form_token
from backstory.web.app import ExtraPage
from backstory.web.guard import MAX_FORM_BYTES
from backstory.web.visit import Tab, get

SECRET = "The launch is on Tuesday"


@pytest.fixture
def entry(store):
    return remember(store, Draft(SECRET), EVERYWHERE).entry


def private_routes(client, method, entry):
    routes = [
        r for r in client.app.routes if isinstance(r, Route) and method in r.methods and r.path != "/sign-in"
    ]
    assert len(routes) > 8
    return [re.sub(r"\{.*?\}", entry.id, route.path) for route in routes]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_every_route_needs_signing_in(connect, entry, method):
    stranger = connect()
    stranger.cookies["backstory-7000"] = "guess"
    for path in private_routes(stranger, method, entry):
        form = {"csrf": form_token("guess")} if method == "POST" else None
        response = stranger.request(method, path, data=form, headers={"Origin": stranger.origin})
        assert (response.status_code, SECRET in response.text) == (401, False), path


def test_every_form_needs_its_token(client, entry, store):
    for path in private_routes(client, "POST", entry):
        for token in ("", "é", form_token("another browser")):
            assert client.send_form(path, csrf=token).status_code == 403, path
    assert entries.get(store, entry.id) == entry


def test_a_link_works_once(connect, door):
    link, first, second = f"/sign-in?token={door.new_token()}", connect(), connect()
    second.head(link)
    response = first.get(link, follow_redirects=False)
    assert response.headers["location"] == "/"
    assert re.search("HttpOnly.*SameSite=lax", response.headers["set-cookie"])
    assert first.get(link).status_code == 200
    assert second.get(link).status_code == second.get("/").status_code == 401


def test_a_link_expires(connect, door, monkeypatch):
    token = door.new_token()
    later = time.time() + 16 * 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert connect().get(f"/sign-in?token={token}").status_code == 401


def test_a_whole_link_can_be_pasted(connect, door):
    client = connect()
    form = {"token": f" {client.origin}/sign-in?token={door.new_token()}\n"}
    assert client.post("/sign-in", data=form, headers={"Origin": client.origin}).url.path == "/"


def test_signing_out_voids_the_cookie(client):
    cookie = client.cookies["backstory-7000"]
    client.send_form("/sign-out")
    assert client.get("/", headers={"Cookie": f"backstory-7000={cookie}"}).status_code == 401


@pytest.mark.parametrize(
    "host", ["other.example:7000", "127.0.0.1:7001", "127.0.0.1", "localhost:7000.example", ""]
)
def test_other_host_names_are_refused(client, host):
    assert client.get("/static/app.js", headers={"Host": host}).status_code == 421


@pytest.mark.parametrize("origin", [None, "null", "http://127.0.0.1:3000", "https://other.example"])
def test_a_form_from_another_origin_is_refused(client, entry, store, origin):
    form, headers = (
        {"csrf": form_token(client.cookies["backstory-7000"])},
        {"Origin": origin} if origin else {},
    )
    assert client.post(f"/entries/{entry.id}/forget", data=form, headers=headers).status_code == 403
    assert entries.get(store, entry.id) == entry
    assert client.get("/", headers=headers).status_code == (403 if origin else 200)


def test_a_form_has_a_size_limit(client):
    assert client.send_form("/try", prompt="x" * MAX_FORM_BYTES).status_code == 413
    assert client.post("/try", content=iter([b"a=b"]), headers={"Origin": client.origin}).status_code == 411


@pytest.mark.parametrize("back", ["//other.example", "/\\other.example", "https://other.example", "/\t/x"])
def test_a_form_never_leads_elsewhere(client, entry, back):
    assert (
        client.send_form(f"/entries/{entry.id}/pin", back=back).url == f"{client.origin}/entries/{entry.id}"
    )


@pytest.mark.parametrize("path", ["/", "/nowhere", "/static/app.js"])
def test_every_response_carries_the_policy(client, path):
    headers = client.get(path).headers
    assert headers["content-security-policy"].startswith("default-src 'none'")
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["cache-control"] == ("no-cache" if "static" in path else "no-store")


def test_a_host_can_bring_its_own_access_and_pages(connect, door, tmp_path):
    (tmp_path / "extra.html").write_text('{% extends "base.html" %}{% block content %}Extra{% endblock %}')
    page = ExtraPage(
        Tab("More", "/more", "device"), [get("/more", lambda v: v.render("extra.html"))], str(tmp_path)
    )
    client = connect(
        Access(door, None, "Ask the owner.", secure=True), "https://hub.example", extra_pages=[page]
    )
    assert "Ask the owner." in client.get("/more").text
    assert "Secure" in client.get(f"/sign-in?token={door.new_token()}").history[0].headers["set-cookie"]
    assert re.search(r'href="/more" aria-current.*Extra', client.get("/more").text, re.DOTALL)
    assert client.get("/more", headers={"Origin": "http://hub.example"}).status_code == 403


def test_the_command_listens_on_loopback_only(user):
    with serving(user.env) as link, httpx2.Client(follow_redirects=True, trust_env=False) as client:
        assert "Nothing here yet" in client.get(link).text
        (server,) = (child for child in psutil.Process().children() if "ui" in child.cmdline())
        listening = [each.laddr for each in server.net_connections() if each.status == "LISTEN"]
        assert listening == [("127.0.0.1", httpx2.URL(link).port)]


def test_in_a_terminal_it_opens_the_browser_and_enter_prints_another_link(user):
    opener, opened = user.bin / "opener", user.home / "opened"
    opener.write_text(f'#!/bin/sh\nprintf %s "$1" > "{opened}"')
    opener.chmod(0o755)
    keyboard, terminal = os.openpty()
    env = user.env | {"BROWSER": str(opener)}
    with subprocess.Popen([PROGRAM, "ui"], env=env, stdin=terminal, stdout=subprocess.PIPE, text=True) as ui:
        try:
            os.write(keyboard, b"\n")
            links = [ui.stdout.readline().strip() for _ in range(2)]
            links.append(wait_until(lambda: opened.exists() and opened.read_text()))
            assert [httpx2.get(link, trust_env=False).status_code for link in links] == [303] * 3
        finally:
            ui.send_signal(signal.SIGINT)
    os.close(keyboard)
    os.close(terminal)
    assert ui.returncode == 0


def test_a_taken_port_is_named(user):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Cannot listen on port {port}" in user.fails("ui", "--no-open", "--port", port)
