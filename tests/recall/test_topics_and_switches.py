"""Topics, the preamble and pauses, through the commands and the hook."""

import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.talk import talk

from backstory.memory import switches, topics
from backstory.memory.entries import Draft, remember
from backstory.model import DAY, Scope
from backstory.recall import brief
from backstory.recall.ask import Ask
from backstory.settings import Settings
from backstory.store import journal, projects
from backstory.store.database import open_store
from backstory.store.memory import topics as stored
from backstory.store.memory.topics import Bound
from backstory.store.records import history
from backstory.store.records.erasures import Purge
from backstory.store.records.projects import Merge

SPEC = "Move invoices from the ledger to Stripe, and keep the webhooks idempotent."
RELEVANT = "Stripe sends webhooks for invoices twice, so handlers must be idempotent"


@pytest.fixture
def here(store, shop):
    """A project whose relevant entry is too old for an ordinary brief."""
    scope = Scope(projects.of_directory(store, str(shop)).id)
    remember(store, Draft(RELEVANT, at=DAY), scope)
    remember(store, Draft("The ledger's logo is teal", at=DAY), scope)
    remember(store, Draft("Stripe invoices and webhooks, elsewhere", "preference"), Scope("prj_other"))
    for number in range(12):
        remember(store, Draft(f"Server {number} is in rack {number}"), scope, force=True)
    return scope


def empty():
    return open_store(tempfile.mkdtemp(dir="."), durable=False)


def briefed(store, here, session=None, cwd=None):
    return brief.compose(Ask(store, Settings("."), here, "codex", session, cwd and str(cwd)))


def test_a_bound_session_starts_with_spec_entries_and_worklog(store, user, shop, here):
    talk(
        store, user, shop, "s1", "Start on billing", ("run", "make migrate"), ("run", "pytest tests/billing")
    )
    talk(store, user, shop, "s2", "Other work", ("run", "cargo build"))
    made = user.json("topic", "new", "Billing", "--spec", "-", stdin=SPEC + "\r\n", cwd=shop)
    used = user.run("topic", "use", "billing", cwd=shop, env={"CODEX_THREAD_ID": "s1"})
    assert used.stdout.strip() == SPEC
    assert user.json("topic", "use", made["id"][:8], "--session", "s3", cwd=shop)["sessions"] == ["s1", "s3"]

    text = user.hook("SessionStart", shop, session="s3", source="startup")
    assert SPEC in text
    assert RELEVANT in text
    assert text.index("make migrate") < text.index("pytest tests/billing")
    assert not any(absent in text for absent in ("cargo build", "teal", "elsewhere"))
    unbound = briefed(store, here, "s4", shop).text
    assert not any(absent in unbound for absent in (SPEC, RELEVANT, "make migrate"))


def test_a_branch_binds_its_sessions_in_any_worktree_until_they_leave(store, user, shop, here):
    tree = user.home / "tree"
    user.git(shop, "worktree", "add", "-b", "feature/billing", tree)
    made = topics.create(store, here.project, "billing", SPEC)
    assert user.json("topic", "use", "billing", cwd=tree)["branches"] == ["feature/billing"]
    talk(store, user, tree, "s1", "Start on billing", ("run", "make migrate"), branch="feature/billing")
    assert "make migrate" in briefed(store, here, "s2", tree).text
    assert SPEC not in briefed(store, here, "s2", shop).text
    assert user.json("topic", "show", cwd=tree)["id"] == made.id
    user.run("topic", "leave", cwd=tree, env={"CLAUDE_CODE_SESSION_ID": "s2"})
    assert SPEC not in briefed(store, here, "s2", tree).text
    assert user.json("topic", "close", "billing", cwd=shop)["status"] == "closed"
    assert SPEC not in briefed(store, here, "s3", tree).text
    assert user.json("topic", "list", cwd=shop)["topics"] == []
    assert "closed" in user.run("topic", "list", "--all", cwd=shop).stdout


def test_a_review_starts_afresh(store, here):
    topics.use(store, topics.create(store, here.project, "audit", SPEC, review=True), Bound("session", "s1"))
    text = briefed(store, here, "s1").text
    assert "Review topic" in text
    assert SPEC not in text
    assert RELEVANT not in text


def test_mistakes_are_named(store, user, shop, here):
    made = topics.create(store, here.project, "billing")
    assert "already open" in user.fails("topic", "new", "Billing", cwd=shop)
    assert "no topic 'biling'" in user.fails("topic", "use", "biling", cwd=shop)
    assert "is not there" in user.fails("topic", "use", made.id, cwd=user.repository("blog"))
    assert "No branch" in user.fails("topic", "use", made.id)
    assert "at most 4,000" in user.fails("topic", "amend", "billing", "--spec", "x" * 4001, cwd=shop)
    assert "at most 200 tokens" in user.fails("preamble", "--set", "word " * 300)


@settings(max_examples=15)
@given(st.integers(0, 2000), st.integers(0, 60), st.sampled_from(["ab ", "发票", "x\n", "<backstory>"]))
def test_the_brief_keeps_its_budget_and_its_rules_whatever_else_it_holds(spec, preamble, piece):
    with empty() as store:
        here = Scope("prj_a")
        journal.append(store, "prj_a", Merge("prj_b"))
        rule = remember(store, Draft("Never refund invoices in Stripe by hand", "boundary"), here).entry
        for number in range(12):
            remember(store, Draft(f"Stripe invoices {number} " + "detail " * 30), here, force=True)
        switches.set_preamble(store, (piece * preamble)[:180])
        made = topics.create(store, "prj_a", "stripe refund", (piece * spec)[:4000])
        topics.use(store, made, Bound("session", "s1"))
        handover = briefed(store, here, "s1")
    assert handover.tokens <= brief.BUDGET
    assert made.id in handover.text
    assert [handover.text.count(item.id) for item in handover.items] == [1] * len(handover.items)
    assert handover.items[0].id == rule.id
    assert handover.text.count("<backstory>") == 1


@settings(max_examples=15)
@given(st.randoms())
def test_replicas_agree_in_any_order(random):
    with empty() as one, empty() as two, empty() as replica:
        for store, project in ((one, "prj_a"), (two, "prj_b")):
            journal.append(store, "prj_a", Merge("prj_b"))
            made = topics.set_spec(store, topics.create(store, project, f"of {project}", "old"), "new")
            topics.use(store, made, Bound("branch", "main"))
            switches.set_preamble(store, f"From {project}")
            switches.set_paused(store, project, paused=store is two)
        changes = history.everything(one) + history.everything(two)
        journal.merge(one, changes)
        journal.merge(replica, random.sample(changes, len(changes)))
        first, second = (
            [
                [(each, stored.bound_to(store, each)) for each in stored.listed(store, "prj_a")],
                switches.preamble(store),
            ]
            for store in (one, replica)
        )
        assert first == second
        assert [each.spec for each, _ in first[0]] == ["new", "new"]
        assert sum(len(bound) for _, bound in first[0]) == 1


def test_a_purged_topic_leaves_no_text(store, here):
    made = topics.use(
        store, topics.create(store, here.project, "zanzibar", "zanzibar"), Bound("session", "s1")
    )
    journal.append(store, made.id, Purge())
    assert "zanzibar" not in str(store.rows("SELECT * FROM topics") + store.rows("SELECT * FROM records"))
    assert topics.current(store, here.project, "s1", None) is None


def test_the_preamble_leads_the_brief_and_is_all_that_a_subagent_gets(user, shop, here):
    assert user.hook("SubagentStart", shop) == ""
    user.run("preamble", "--set", stdin="\ufeffI am new to Rust.\r\n\r\nExplain lifetimes.\r\n")
    assert user.run("preamble").stdout == "I am new to Rust.\n\nExplain lifetimes.\n"
    lines = user.hook("SessionStart", shop, source="startup").splitlines()
    assert lines[2:4] == ["> I am new to Rust.", "> Explain lifetimes."]
    assert user.hook("SubagentStart", shop).splitlines()[1:-1] == lines[1:4]
    assert user.json("preamble", "--clear") == {"preamble": None}


def test_a_pause_silences_one_project_until_it_resumes(store, user, shop, here):
    prompt = "why do the stripe webhooks for invoices arrive twice, are handlers idempotent?"
    switches.set_preamble(store, "Be brief.")
    assert user.json("pause", cwd=shop)["paused"]
    assert user.hook("SessionStart", shop, source="startup") == ""
    assert user.hook("SubagentStart", shop) == ""
    assert user.hook("UserPromptSubmit", shop, prompt=prompt) == ""
    assert briefed(store, here).quiet == switches.PAUSED
    assert "Be brief." in briefed(store, Scope("prj_other")).text
    user.run("resume", "--cwd", shop)
    assert RELEVANT in user.hook("UserPromptSubmit", shop, prompt=prompt)


def test_the_brief_counts_suggestions_without_recalling_them(store, user, shop):
    text = briefed(store, talk(store, user, shop, "s1", "Hello", "Never use npm here.", "Bye")).text
    assert "1 suggestion waits" in text
    assert "sug_" not in text
    assert "Standing entries" not in text
