"""From code to conversation, in real repositories."""

import subprocess
from datetime import timedelta

import pytest
from support.claude_log import START, ClaudeLog
from support.mcp_client import mcp_tools
from support.user import GIT

from backstory.app import why as views
from backstory.app.sync.reading import sync
from backstory.archive.why import changes
from backstory.errors import BackstoryError
from backstory.store import projects

REQUEST = "Invoice totals are a cent off for Swiss customers"
REASON = "Floats lose the half rappen, so the totals need Decimal with banker's rounding."
OUTCOME = "Totals are now summed as Decimal."
SUBJECT = "Sum invoice totals as decimals"


class Shop:
    def __init__(self, user, store, path):
        self.user, self.store, self.path, self.now = user, store, path, START

    def git(self, *arguments):
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), self.now.isoformat())
        command = [GIT, "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
        env = self.user.env | dates
        return subprocess.run(
            command, cwd=self.path, env=env, check=True, capture_output=True, text=True
        ).stdout

    def wait(self):
        self.now += timedelta(hours=3)

    def session(self, name, request=REQUEST):
        self.wait()
        return ClaudeLog(self.user, name, self.path, start=self.now).ask(request)

    def edit(self, log, name="totals.py", line="total = Decimal(0)"):
        with (self.path / name).open("a") as file:
            file.write(f"{line}\n")
        if log:
            log.reply(REASON).call("Edit", file_path=str(self.path / name)).result("Done").reply(OUTCOME)

    def commit(self, log, subject=SUBJECT, *options):
        self.now += timedelta(minutes=1)
        self.git("add", ".")
        output = self.git("commit", "-m", subject, *options)
        if log:
            log.ask("commit it").call("Bash", command=f'git commit -m "{subject}"').result(output)
        return self.git("rev-parse", "HEAD").strip()

    def why(self, target):
        sync(self.store, self.user.env)
        return views.as_json(self.store, changes.in_checkout(self.store, target, str(self.path), 3), 3)

    def links(self, target):
        return [(each["id"], each["certainty"]) for each in self.why(target)["sessions"]]


@pytest.fixture
def repo(user, store, shop):
    made = Shop(user, store, shop)
    made.edit(None, line="import decimal")
    made.commit(None, "Add the totals")
    return made


def parts(session):
    return [(turn["part"], turn["text"]) for turn in session["turns"]]


def test_a_line_leads_to_the_request_and_not_to_the_order_to_commit(repo):
    log = repo.session("maker", "Rename the kiosk banner in the storefront")
    repo.edit(log, "banner.py")
    repo.edit(log.ask(REQUEST))
    name = repo.commit(log)
    for target in ("totals.py:2", "totals.py#L2", "totals.py", name, name[:5], "HEAD"):
        assert repo.links(target) == [("maker", "certain")], target
    story = [("request", REQUEST), ("reasoning", REASON), ("outcome", OUTCOME)]
    assert parts(repo.why("totals.py:2")["sessions"][0]) == story
    assert repo.links("totals.py:1") == []


def test_a_yes_comes_with_what_it_agreed_to(repo):
    log = repo.session("maker").reply("Shall I switch to Decimal?").ask("yes")
    repo.edit(log)
    repo.commit(log)
    story = [("request", REQUEST), ("proposal", "Shall I switch to Decimal?"), ("reply", "yes")]
    assert parts(repo.why("HEAD")["sessions"][0])[:3] == story


def test_an_edit_through_the_shell_is_not_explained_by_the_edit_before(repo):
    repo.edit(log := repo.session("maker"))
    repo.commit(log)
    log.talk("Now give the totals a currency symbol", "Adding it.")
    for command in ("ls", "cat totals.py", "echo 'symbol = 1' >> totals.py", "make test"):
        log.call("Bash", command=command).result("")
    repo.edit(None, line="symbol = 1")
    repo.commit(log, "Add a symbol")
    assert parts(repo.why("totals.py:3")["sessions"][0])[0] == (
        "request",
        "Now give the totals a currency symbol",
    )


def test_a_rebased_and_renamed_line_is_linked_by_subject(repo):
    repo.git("switch", "-c", "cents")
    repo.edit(log := repo.session("maker"))
    old = repo.commit(log)
    repo.wait()
    repo.git("switch", "main")
    repo.edit(None, "other.py")
    repo.commit(None, "Something else")
    repo.git("rebase", "main", "cents")
    repo.git("mv", "totals.py", "sümme [1].py")
    repo.commit(None, "Rename")
    [found] = repo.why("sümme [1].py:2")["sessions"]
    assert (found["id"], found["certainty"], parts(found)[0][1]) == ("maker", "likely", REQUEST)
    assert old[:7] in found["reason"]


@pytest.mark.parametrize("message", ["Fix cents (#7)", f"Fix cents\n\n* {SUBJECT}", f"{SUBJECT} (#8)", None])
def test_a_squash_is_linked_by_pull_request_or_by_what_it_lists(repo, message):
    repo.git("switch", "-c", "cents")
    repo.edit(log := repo.session("maker"))
    repo.commit(log)
    log.call("Bash", command="gh pr create --fill").result("https://github.com/acme/shop/pull/7")
    repo.wait()
    repo.git("switch", "main")
    repo.git("merge", "--squash", "cents")
    repo.git("commit", *(["-m", message] if message else ["--no-edit"]))
    assert repo.links("totals.py:2") == [("maker", "likely")]
    assert repo.links("#7") == repo.links("https://github.com/acme/shop/pull/7") == [("maker", "certain")]


def test_a_session_that_was_only_linked_to_a_pull_request_did_not_open_it(repo):
    url = "https://github.com/acme/shop/pull/7"
    repo.session("maker").ask(REQUEST).call("Bash", command="gh pr create --fill").result(url)
    reviewer = repo.session("reviewer").ask("Review the rounding of invoice totals")
    reviewer.call("Bash", command="gh pr checkout 7").result("ok").write(reviewer.line("pr-link", prUrl=url))
    assert repo.links("#7") == [("maker", "certain"), ("reviewer", "possible")]


def test_an_earlier_commit_with_the_same_subject_is_no_link(repo):
    repo.edit(log := repo.session("maker"))
    repo.commit(log)
    repo.edit(None, line="by_hand = True")
    repo.commit(None)
    assert repo.links("totals.py:3") == []


def test_a_quiet_commit_is_linked_by_its_command(repo):
    repo.edit(log := repo.session("maker"))
    repo.commit(log, SUBJECT, "--quiet")
    assert repo.links("HEAD") == [("maker", "likely")]


def test_who_only_committed_comes_with_who_edited(repo):
    repo.edit(repo.session("editor"))
    repo.commit(repo.session("clerk", "Tidy the working tree"))
    assert repo.links("totals.py:2") == [("clerk", "certain"), ("editor", "possible")]


def test_uncommitted_lines_are_linked_by_edits_since_the_last_commit(repo):
    repo.edit(log := repo.session("earlier"))
    repo.commit(log)
    repo.session("reader").call("Read", file_path=str(repo.path / "totals.py")).result("…")
    (repo.path / "old").mkdir()
    repo.edit(repo.session("namesake"), "old/totals.py")
    repo.edit(repo.session("first"), line="one = 1")
    assert repo.links("totals.py:3") == [("first", "likely")]
    assert repo.links("old/totals.py:1") == [("namesake", "likely")]
    repo.edit(repo.session("second"), line="two = 2")
    assert repo.links("totals.py:3") == [("second", "possible"), ("first", "possible")]
    assert [each["title"][-7:] for each in repo.why("totals.py")["changes"]] == [
        "ted yet",
        "ecimals",
        " totals",
    ]


def test_without_git_the_archive_still_answers(repo):
    repo.edit(log := repo.session("maker"))
    name = repo.commit(log)
    (repo.path / ".git").rename(repo.user.home / "gone")
    assert repo.links(name) == [("maker", "certain")]
    project = projects.of_directory(repo.store, str(repo.path)).id
    for target, certainty in ((name, "certain"), ("totals.py:2", "possible")):
        [change] = changes.in_archive(repo.store, target, project)
        assert [(link.session.id, link.certainty) for link in change.links] == [("maker", certainty)]


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("totals.py:9", "has no line 9"),
        ("totals.py:0", "has no line 0"),
        ("nothing.py:1", "no file"),
        ("nothing.py", "no file, commit or pull request"),
        ("--output=x", "no file, commit or pull request"),
        (".", "folder"),
        ("", "Give a file"),
    ],
)
def test_a_wrong_target_is_named(repo, target, cause):
    with pytest.raises(BackstoryError, match=cause):
        repo.why(target)


def test_the_command_and_the_tool_say_the_same(repo, user):
    repo.edit(log := repo.session("maker"))
    name = repo.commit(log)
    printed = user.run("why", "totals.py", cwd=repo.path).stdout
    with mcp_tools(user, repo.path) as tools:
        handed = tools.call("get", id="why/totals.py")
        assert "session maker" in tools.call("search", query=name)
    for text in (printed, handed):
        assert f"request: {REQUEST}" in text
        assert "certain: it made this commit" in text
        assert views.NO_LINK in text
    [session] = user.json("why", name, cwd=repo.path)["sessions"]
    assert user.json("show", session["turns"][0]["id"])
