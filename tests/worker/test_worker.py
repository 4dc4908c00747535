import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
from support.memory import ENTRY, PROMPT, save, save_beyond_the_brief
from support.model import model, multilingual_model  # noqa: F401
from support.user import IS_WINDOWS, wait_until

from backstory.app.background import worker_control
from backstory.app.background.jobs import is_requested, is_stale
from backstory.system import worker_socket
from backstory.system.locks import is_held


@pytest.fixture
def home(user, model):  # noqa: F811
    user.env |= {"BACKSTORY_WORKER": "on", "BACKSTORY_MODEL": model}
    yield str(user.data)
    worker_control.stop(str(user.data))


def processes(user):
    found = psutil.process_iter(["cwd", "status"])
    return [each for each in found if each.info["cwd"] == str(user.data) and each.info["status"] != "zombie"]


def ask_worker(home, cwd, session, prompt=PROMPT, *, received=True, **env):
    """As the hook does, but patiently: on a busy machine it would rightly give up and answer by itself."""
    event = {"hook_event_name": "UserPromptSubmit", "session_id": session, "cwd": str(cwd), "prompt": prompt}
    with closing(worker_socket.connect(home, 60)) as link:
        worker_socket.send(
            link, (worker_socket.version(), "hook", ("claude-code", json.dumps(event).encode(), env))
        )
        reply = worker_socket.receive(link)
        if received:
            worker_socket.send(link, True)
    return reply


def recorded(user):
    return user.json("recalls", "--global")["recalls"]


def test_it_scores_by_meaning_with_each_hooks_own_settings(user, home):
    save(user, user.home, ENTRY, cues=["customer charged twice", "duplicate payment events"])
    user.run("worker", "start")
    assert IS_WINDOWS or (user.data / "worker.sock").stat().st_mode & 0o777 == 0o600
    assert ask_worker(home, user.home, "muted", BACKSTORY_RECALL="off") == ""
    prompt = "A customer says that we billed them twice for one invoice"
    assert ENTRY in ask_worker(home, user.home, "heard", prompt)
    assert ask_worker(home, user.home, "heard", prompt) == ""
    user.run("worker", "stop")
    (recall,) = recorded(user)
    with_meaning, on_words = (
        user.json("recall", "--prompt", prompt, "--explain", env={"BACKSTORY_WORKER": each})["candidates"][0][
            "score"
        ]
        for each in ("on", "off")
    )
    assert recall["items"][0]["score"] == with_meaning != on_words


def test_a_reply_that_nobody_received_is_not_recorded(user, home):
    save(user, user.home, ENTRY)
    user.run("worker", "start")
    assert ENTRY in ask_worker(home, user.home, "s", received=False)
    assert ENTRY in ask_worker(home, user.home, "s")
    user.run("worker", "stop")
    assert len(recorded(user)) == 1


def test_it_answers_and_does_not_repeat_while_a_sync_holds_the_store(user, home):
    save(user, user.home, ENTRY)
    user.run("worker", "start")
    with closing(sqlite3.connect(user.data / "backstory.db", isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert ENTRY in ask_worker(home, user.home, "s")
        assert ask_worker(home, user.home, "s") == ""
    wait_until(lambda: recorded(user))


def test_many_hooks_at_once_leave_one_worker_and_nothing_else(user, home):
    save_beyond_the_brief(user, user.home)
    with ThreadPoolExecutor(100) as pool:
        list(pool.map(lambda number: user.hook("SessionStart", user.home, session=f"s{number}"), range(100)))
    # A hook that ran out of time may have left a request; the next one takes it over once it is stale.
    jobs = ("sync", "worker")
    wait_until(lambda: all(is_stale(home, job) or not is_requested(home, job) for job in jobs))
    user.hook("SessionStart", user.home)
    user.settle()
    state = wait_until(lambda: worker_control.state(home))
    # On Windows the Python of a virtual environment is two processes, and a hidden console is a third.
    worker = psutil.Process(state.pid)
    own = {worker, worker.parent(), *worker.parent().children()} if IS_WINDOWS else {worker}
    wait_until(lambda: worker in (found := processes(user)) and own.issuperset(found))


def test_a_killed_worker_is_replaced_and_an_outdated_one_leaves(user, home):
    save(user, user.home, ENTRY)
    user.run("worker", "start")
    killed = worker_control.state(home).pid
    psutil.Process(killed).kill()
    wait_until(lambda: not is_held(home, "worker"))
    assert ENTRY in user.hook("UserPromptSubmit", user.home, prompt=PROMPT)
    assert wait_until(lambda: worker_control.state(home)).pid != killed
    with closing(worker_socket.connect(home, 60)) as link:
        worker_socket.send(link, ("another version", "hook", None))
        assert worker_socket.receive(link) is None
    wait_until(lambda: not processes(user))


def test_it_exits_when_idle(user, home):
    user.run("worker", "start", env={"BACKSTORY_WORKER_IDLE": "2"})
    wait_until(lambda: not processes(user))
    assert not (user.data / "worker.sock").exists()


@pytest.mark.parametrize("env", [{"BACKSTORY_WORKER": "off"}, {"BACKSTORY_DEPTH": "fast"}])
def test_settings_keep_it_from_starting(user, home, env):
    assert user.hook("SessionStart", user.home, env=env)
    user.settle()
    assert not list(user.data.glob("worker.*"))


def test_without_the_model_it_works_on_words_and_says_so(user, home, tmp_path):
    folder = shutil.copytree(user.env["BACKSTORY_MODEL"], tmp_path / "model")
    (folder / "tokenizer.json").unlink()
    user.env["BACKSTORY_MODEL"] = str(folder)
    save(user, user.home, ENTRY)
    assert "words alone" in user.run("worker", "start").stderr
    assert ENTRY in ask_worker(home, user.home, "s")
    assert "no model" in user.run("status").stdout


def test_a_running_worker_takes_up_another_model_and_embeds_the_entries_again(
    user,
    home,
    multilingual_model,  # noqa: F811
):
    user.data.mkdir(exist_ok=True)
    (user.data / "model").symlink_to(user.env.pop("BACKSTORY_MODEL"))
    (user.data / "model-multilingual").symlink_to(multilingual_model)
    entry, prompt = "Back up the database before you run a migration", "运行数据库迁移之前需要先备份吗"
    save(user, user.home, entry)
    user.run("worker", "start")
    before = worker_control.state(home).pid
    assert entry not in ask_worker(home, user.home, "s", prompt)
    (user.data / "config.toml").write_text('embedding = "multilingual"')
    user.run("worker", "start")
    assert worker_control.state(home).pid == before
    assert entry in ask_worker(home, user.home, "s", prompt)
