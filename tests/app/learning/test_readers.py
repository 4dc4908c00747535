"""`backstory learn` as a user runs it, with a scripted command and a scripted server."""

import json
import shlex
import sys
import threading
from http.server import ThreadingHTTPServer

import psutil
import pytest
from support.learning import SCRIPTED_MODEL, SQUASH, entry, reply_to
from support.mock_model import Handler
from support.talk import log
from support.user import PROGRAM, wait_until

from backstory.app.learning import readers, server


def python(program):
    return shlex.join([sys.executable, "-S", "-c", program])


@pytest.fixture(autouse=True)
def history(user, shop):
    log(user, shop, "s1", SQUASH)


def test_two_steps_need_no_model_and_a_bad_reply_loses_nothing(user, shop):
    assert "learn next" in user.fails("learn", "submit", stdin='{"entries": []}')
    assert "--global for 1 session" in user.run("learn", "next").stderr
    digest = user.run("learn", "next", cwd=shop).stdout
    assert "cut off" in user.fails("learn", "submit", stdin='{"entries": [{"te')
    reply = reply_to(digest, entry(SQUASH), entry("Rebase instead", cites=[SQUASH]))
    counts = user.json("learn", "submit", stdin="\ufeff" + reply)
    assert (counts["sessions"], counts["proposed"], counts["refused"]) == (1, 1, 1)
    again = user.json("learn", "submit", stdin=reply)
    assert (again["proposed"], again["run"]) == (0, counts["run"])
    assert user.run("learn", "next", cwd=shop).stdout == ""
    assert "1 waiting proposal" in user.run("learn", "undo").stdout


def test_nothing_is_sent_without_consent_and_nothing_twice(user, shop):
    learn = ("learn", "--command", python(SCRIPTED_MODEL))
    refusal = user.fails(*learn, cwd=shop)
    assert all(part in refusal for part in ("sends the command python", "tokens", "1 session", "--yes"))
    assert not (shop / "asked").exists()
    counts = user.json(*learn, "--yes", "--accept", cwd=shop)
    assert (counts["sessions"], counts["proposed"], counts["refused"], counts["accepted"]) == (1, 1, 0, 1)
    assert [each["author"] for each in user.json("entries", cwd=shop)["entries"]] == ["learnt"]
    assert user.json(*learn, "--yes", cwd=shop)["sessions"] == 0
    assert (shop / "asked").read_text() == "x"


def test_a_run_keeps_to_its_budget_and_goes_on_where_it_stopped(user, shop):
    log(user, shop, "s2", *(f"{number}. " + "Rename the ledger column. " * 20 for number in range(30)))
    learn = ("learn", "--yes", "--digest-tokens", 2000, "--command")
    first = user.json(*learn, python(SCRIPTED_MODEL), "--max-tokens", 2500, cwd=shop)
    assert 0 < first["tokens"] <= 2500
    assert first["left"]
    failing = python(
        SCRIPTED_MODEL + "sys.exit('rate limit reached' if len(open('asked').read()) > 2 else 0)"
    )
    assert "rate limit reached\nNothing is lost" in user.fails(*learn, failing, cwd=shop)
    assert user.json(*learn, python(SCRIPTED_MODEL), cwd=shop)["left"] == 0
    assert len(user.json("suggestions", cwd=shop)["suggestions"]) == 1


def test_a_command_that_hangs_is_ended_with_its_children(user, shop):
    hanging = python("import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(60)")
    assert "within 1 seconds" in user.fails(
        "learn", "-y", "--timeout", 1, "--command", f"{hanging}; true", cwd=shop
    )
    pid = int((shop / "pid").read_text())
    wait_until(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE, 10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "learn from my history"),
        (["--url", "localhost:8080", "--model", "m"], "such as http://"),
        (["--url", "http://localhost:1"], "needs --model"),
        (["--with", "codex"], "not on the PATH"),
        (["--with", "gemini"], "stored session"),
        (["--command", f"{PROGRAM} learn -y --command true"], "cannot start another"),
        (["--command", python("while True: print('y' * 9999)")], "printed more than"),
        (["--global", "next"], "after `next`"),
    ],
)
def test_mistakes_are_named(user, shop, arguments, message):
    assert message in user.fails("learn", "-y", *arguments, cwd=shop)


@pytest.fixture
def mock():
    """A server whose `answer` turns a digest into a status and a body."""

    class Completions(Handler):
        def do_POST(self):
            request = json.loads(self.body())
            running.seen.append((self.path, self.headers.get("Authorization"), request["model"]))
            status, body = running.answer(request["messages"][0]["content"])
            self.send_response(status)
            self.send_header("Retry-After", "20")
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Completions) as running:
        running.seen, running.url = [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def completion(content, reason="stop"):
    return json.dumps({"choices": [{"message": {"content": content}, "finish_reason": reason}]})


def test_a_server_gets_the_digest_and_only_its_own_key(user, shop, mock):
    learn, keys = ("learn", "-y", "--url", mock.url, "--model", "small"), {"OPENAI_API_KEY": "not-for-you"}
    mock.answer = lambda digest: (401, "no key")
    assert server.KEY in user.fails(*learn, cwd=shop, env=keys)
    mock.answer = lambda digest: (200, completion(reply_to(digest, entry(SQUASH))))
    assert user.json(*learn, cwd=shop, env=keys | {server.KEY: "dummy"})["proposed"] == 1
    assert mock.seen == [("/v1/chat/completions", key, "small") for key in (None, "Bearer dummy")]


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (429, "slow down", "rate limit for 20 s: slow down"),
        (401, "the key dummy is wrong", r"another key .* the key \[redacted\] is"),
        (307, "", "answered 307"),
        (200, "<html>", "did not answer with a chat completion"),
        (200, '{"choices": []}', "did not answer with a chat completion"),
        (200, completion('{"entries": [', "length"), "cut off"),
        (None, "", "within 0.2 seconds"),
    ],
)
def test_a_servers_failure_is_named(mock, status, body, message):
    released = threading.Event()
    mock.answer = lambda digest: (status or (released.wait(10) and 200), body)
    to = server.endpoint(f"{mock.url}/v1/chat/completions/", {server.KEY: "dummy"})
    with pytest.raises(server.ModelError, match=message):
        server.ask(to, "small", 10 if status else 0.2, "a digest")
    released.set()
    assert len(mock.seen) == 1


def test_setup_and_an_empty_brief_point_to_learning_and_a_brief_marks_what_was_learnt(user, shop):
    assert "learn from my history" in user.run("setup", "--yes", env={"BACKSTORY_WORKER": "off"}).stderr
    assert "learn from my history" in user.run("recall", cwd=shop).stdout
    user.run("learn", "-y", "--accept", "--command", python(SCRIPTED_MODEL), cwd=shop)
    brief = user.run("recall", cwd=shop).stdout
    assert f"(preference, learnt, not reviewed) {SQUASH}" in brief
    assert "learn from my history" not in brief
    assert "learnt" in user.run("entries", cwd=shop).stdout


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("KEY=abc python3 bin/model.py --key abc", "python3 model.py"),
        ("export KEY='abc d'; cd /srv && env A=abc llm abc | jq .reply", "llm | jq"),
    ],
)
def test_a_command_is_named_by_its_programs_and_never_by_a_key(command, name):
    assert readers.chosen(readers.Choice(command=command), {}, 1).name == f"the command {name}"


def test_what_is_saved_at_once_is_listed(user, shop):
    said = user.run("learn", "-y", "--accept", "--command", python(SCRIPTED_MODEL), cwd=shop).stdout
    (saved,) = user.json("entries", cwd=shop)["entries"]
    assert f"Saved {saved['id']}  {SQUASH}" in said
