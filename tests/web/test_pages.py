"""What the pages show, asked in process."""

import html
import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backstory import log
from backstory.agents.kit.events import COMPACTED, Did, Failed, Injected, Rewound, Said
from backstory.app.health import overview
from backstory.archive.ingest.cleaning import step_id
from backstory.memory.entries import Draft, forget, remember
from backstory.model import DAY, EVERYWHERE, Item, Recall, Scope
from backstory.recall.account import accounts
from backstory.recall.ledger import prompt_hash
from backstory.store import recalls
from backstory.store.database import new_id
from backstory.store.memory import entries
from backstory.text import times
from backstory.text.fence import fence
from backstory.web.conversation import Conversation
from backstory.web.templating import address

AT = times.now() - 60_000
LISTS = ("/", "/search", "/sessions", "/entries", "/entries/forgotten", "/recalls", "/suggestions")


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text.partition("<main")[2])).split())


def save(store, text, scope=EVERYWHERE, **fields):
    return remember(store, Draft(text, **fields), scope, keep_similar=True).entry


def record(store, session, at, *handed, kind="prompt", **fields):
    items = tuple(Item(each.id, 0.8) for each in handed)
    recall = Recall(new_id("rcl"), at, kind, "hook", "codex", session, None, items, **fields)
    recalls.add(store, recall)
    return recall


def arrival(recall):
    return Injected, fence(recall.id, "", []), recall.at


def form(text, **fields):
    return {"text": text, "kind": "fact", "scope": "everywhere"} | fields


def test_a_new_user_is_told_what_to_do_and_looking_creates_nothing(client, user):
    for path in LISTS:
        assert 'class="empty' in client.get(path).raise_for_status().text, path
    assert "backstory setup" in words(client.get("/"))
    assert client.get("/try").status_code == 200
    assert not user.data.exists()


def test_any_query_gets_a_page(client, store, archive):
    session = archive((Said, "1", "user", "hello there"))
    entry = save(store, "hello")
    names = "q page project agent kind scope only all days since until file rank source".split()  # noqa: SIM905
    values = st.text(max_size=12) | st.sampled_from(
        ["0", "-1", "999999", "9" * 30, "²", "7d", "domain:", '"', "\0"]
    )

    @settings(max_examples=25)
    @given(st.dictionaries(st.sampled_from(names), values, max_size=4))
    def ask(query):
        for path in (*LISTS, address(session), address(entry), "/entries/new"):
            assert client.get(path, params=query).status_code in (200, 400, 404)

    ask()


def test_a_broken_store_is_explained(client, user):
    user.data.mkdir()
    (user.data / "backstory.db").write_bytes(b"not a database" * 100)
    response = client.get("/sessions")
    assert (response.status_code, "is corrupt" in response.text) == (503, True)


def test_lists_are_paged_and_keep_their_filters(client, store):
    saved = {save(store, f"Note {n}", kind="lesson").id for n in range(90)}
    save(store, "Of another kind")
    seen, link = [], "/entries?kind=lesson"
    while link:
        page = client.get(link).text
        seen.append(re.findall(r'class="title" href="/entries/(\w+)"', page))
        link = html.unescape("".join(re.findall(r'rel="next" href="([^"]+)"', page)))
    assert list(map(len, seen)) == [40, 40, 10]
    assert set().union(*seen) == saved


def test_a_page_of_sessions_is_found_by_its_number_alone(client, archive):
    saved = [archive((Said, str(n), "user", f"Tidy drawer {n}", AT + n)) for n in range(42)][::-1]

    def listed(link):
        return re.findall(r'class="title" href="(/sessions/[^"]+)"', client.get(link).text)

    assert listed("/sessions?page=2") == list(map(address, saved[40:]))
    assert listed(f"/projects/{saved[0].project}?page=4") == list(map(address, saved[36:]))
    assert "no more sessions" in client.get("/sessions?page=3").text


def test_a_title_keeps_what_was_typed_and_drops_the_marks_of_a_plan(client, archive):
    typed = "# Pass **kwargs on to the pyrometer, up to 2**8"
    archive((Said, "1", "user", typed, AT))
    archive((Said, "2", "user", "Implement the following plan:\n\n# Mend the **zeppelin** ballast pump", AT))
    shown = words(client.get("/sessions"))
    assert typed in shown
    assert "Mend the zeppelin ballast pump" in shown


def test_entries_are_filtered(client, store, archive):
    project = archive((Said, "1", "user", "hello")).project
    record(store, None, AT, save(store, "Alpha", pinned=True))
    save(store, "Beta", Scope(project), cues=["Über 100%"])
    save(store, "Gamma", Scope(domain="python"))
    expected = {
        "scope=everywhere": "Alpha",
        f"scope={project}": "Beta",
        "scope=domain:python": "Gamma",
        "only=pinned": "Alpha",
        "only=never": "Gamma Beta",
        "q=BETA+%25": "Beta",
        "q=über": "Beta",
    }
    for query, names in expected.items():
        assert re.findall("Alpha|Beta|Gamma", words(client.get(f"/entries?{query}"))) == names.split(), query


def test_each_step_of_a_long_session_is_on_one_page_to_which_its_link_leads(client, store, archive):
    events = [
        (Said, f"t{n}", "assistant" if n % 3 else "user", "word " * (n * 37 % 300 + 1)) for n in range(150)
    ]
    events[70:70] = [(Did, f"a{n}", "Bash", "ls") for n in range(900)]
    session = archive(*events, session="odd/id?#")
    expected = [step_id("trn" if kind is Said else "act", "codex", key) for kind, key, *_ in events]
    pages = [
        client.get(address(session), params={"page": n + 1}).text
        for n in range(Conversation(store, session).page_count)
    ]
    assert len(pages) > 5
    assert re.findall(r' id="((?:trn|act)_\w+)"', "".join(pages)) == expected
    for step in expected[::97]:
        assert f' id="{step}"' in client.get(f"/turns/{step}").text


def test_a_long_turn_is_cut_and_can_be_read_whole(client, archive):
    page = client.get(address(archive((Said, "1", "user", "word " * 30_000 + "finale")))).text
    assert "finale" not in page
    assert "finale" in client.get(re.search(r'href="([^"]+)">Show all', page)[1]).text


def test_a_rewound_turn_is_not_in_the_conversation_but_its_link_works(client, archive):
    session = archive((Said, "1", "user", "kept"), (Said, "2", "user", "regretted"), (Rewound, "2", "2"))
    assert "regretted" not in client.get(address(session)).text
    assert re.search("was rewound.*regretted", words(client.get(f"/turns/{step_id('trn', 'codex', '2')}")))


@pytest.mark.parametrize("logged", ["before the prompt", "after the prompt", "never"])
def test_a_recall_is_shown_in_its_turn(client, store, archive, logged):
    brief = record(store, "s", AT - 900, save(store, "Briefed"), kind="brief")
    recall = record(store, "s", AT + 19_900, save(store, "Recalled"))
    events = [(Said, "1", "user", "first", AT), (Said, "2", "assistant", "answer", AT + 1000)]
    events += [(Said, "m", "marker", COMPACTED, AT + 2000), (Said, "3", "user", "second", AT + 20_000)]
    if logged != "never":
        events.insert(3 if logged == "before the prompt" else 4, arrival(recall))
        events.insert(0, arrival(brief))
    page = client.get(
        address(archive(*events, (Said, "4", "assistant", "end", AT + 21_000), session="s"))
    ).text
    assert ["Recalled<" in turn for turn in re.findall("<article.*?</article>", page, re.DOTALL)] == [
        0,
        0,
        1,
        0,
    ]
    assert page.index("Briefed") < page.index("<article") < page.index(COMPACTED) < page.index("second")


def test_sub_agents_and_forks_are_linked(client, archive):
    parent = archive((Said, "1", "user", "parent", AT))
    child = archive((Said, "2", "user", "child", AT + 1), kind="subagent", parent=parent.id)
    fork = archive(forked_from=parent.id)
    assert address(child) in client.get(address(parent)).text
    assert all(address(parent) in client.get(address(each)).text for each in (child, fork))
    assert [address(child) in client.get(path).text for path in ("/sessions", "/sessions?all=1")] == [
        False,
        True,
    ]


def test_an_item_is_used_only_when_it_is_named_after_its_recall(store, archive):
    early, named, shortened, other = (save(store, text) for text in "abcd")
    recall = record(
        store, "s", AT, early, named, shortened, other, prompt_hash=prompt_hash(store, "the prompt")
    )
    again = record(store, "s", AT + 9, named)
    archive(
        (Said, "1", "assistant", early.id, AT - 9),
        (Said, "2", "user", "the prompt", AT - 5),
        (Said, "3", "user", "a nearer one", AT),
        arrival(recall),
        (Said, "4", "assistant", f"See {named.id}, not {other.id[:11]}z.", AT + 1),
        (Did, "5", "Bash", f"backstory show {shortened.id[:10]}", (), AT + 2),
        session="s",
    )
    first, second = accounts(store, [recall, again])
    assert first.prompt.text == "the prompt"
    assert [each.used for each in first.items + second.items] == [False, True, True, False, False]


def test_quiet_recalls_are_listed_on_request(client, store):
    record(store, None, AT, quiet="a short prompt")
    assert ["a short prompt" in client.get(path).text for path in ("/recalls", "/recalls?all=1")] == [
        False,
        True,
    ]


def test_devices_are_shown_once_there_are_several(connect, door, store, archive):
    client = connect(device_name={"dev_other": "the laptop"}.get, local_agents=False)
    client.get(f"/sign-in?token={door.new_token()}")
    archive((Said, "1", "user", "Rotate the kiln logs"))
    assert "this device" not in client.get("/sessions").text
    theirs = archive((Said, "2", "user", "Calibrate the pyrometer"))
    record(store, theirs.id, AT, save(store, "Alpha"))
    store.run("UPDATE sessions SET device = 'dev_other' WHERE id = ?", (theirs.id,))
    store.run("UPDATE recalls SET device = 'dev_other'")
    assert re.search("pyrometer.*the laptop.*kiln.*this device", words(client.get("/sessions")))
    assert "the laptop" in client.get("/recalls").text


def test_a_tried_prompt_that_refers_back_shows_the_past_turn(client, archive):
    session = archive((Said, "1", "assistant", "We fixed the zeppelin ballast by draining tank four.", AT))
    page = client.send_form(
        "/try", place=session.project, prompt="How did we fix the zeppelin ballast last time?"
    )
    assert re.search("Past turn We fixed .* tank four. The prompt refers back to it", words(page))


def test_the_overview_counts(client, store, archive):
    often, once, _ = (save(store, text) for text in ("Often", "Once", "Unseen"))
    archive((Said, "1", "user", "recent", AT))
    archive((Said, "2", "user", "old", AT - 20 * DAY))
    record(store, None, AT, often, once, tokens=1000)
    record(store, None, AT - DAY, often, kind="brief", tokens=200)
    record(store, None, AT - 20 * DAY, often, tokens=30)
    for _ in range(3):
        record(store, None, AT, quiet="nothing relevant")
    page = words(client.get("/"))
    assert "Sessions 1 in the last 14 days Prompts that got a recall 25% of 4 prompts; quiet on 3" in page
    assert "Tokens handed over 1,200 in 2 recalls" in page
    assert "Most recalled Often 3 times Once 1 time Never recalled See all Unseen" in page
    assert "1,230 in 3 recalls" in words(client.get("/?days=30"))


def test_an_agents_health_follows_what_was_seen(user, store, archive):
    def verdict():
        return [each.verdict for each in overview.overview(store, user.env, 1).agents]

    (user.home / ".codex").mkdir()
    archive((Said, "1", "user", "hello", AT))
    assert verdict() == ["No hook yet"]
    user.hook("UserPromptSubmit", user.home, agent="codex", prompt="hello")
    assert verdict() == ["Working"]
    os.utime(user.data / "codex.seen", (AT / 1000 - 3 * 86_400,) * 2)
    assert verdict() == ["Hooks stopped"]
    log.write(store.home, "error", "codex", "The store is locked.")
    assert verdict() == ["Hook failed"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"scope": "domain", "domain": "two words"}, "is not a domain"),
        ({"scope": "prj_unknown"}, "project is not known"),
        ({"kind": "rumour"}, "kind is one of"),
        ({"cues": "x" * 201}, "at most 30 cues"),
    ],
)
def test_a_refused_form_names_the_cause_and_keeps_the_text(client, store, fields, cause):
    entry = save(store, "Old")
    for path in ("/entries/new", f"{address(entry)}/edit"):
        response = client.send_form(path, **form("What I <typed>", **fields))
        assert (response.status_code, cause in response.text) == (400, True)
        assert "What I &lt;typed&gt;</textarea>" in response.text
    assert entries.listed(store, None, inactive=True, limit=9) == [entry]


def test_saving_unchanged_text_makes_no_version(client, store):
    entry = save(store, "First line\nThe body", cues=["one", "two"])
    client.send_form(f"{address(entry)}/edit", **form("First line\r\nThe body\r\n", cues="two\r\n\r\nthree"))
    assert entries.versions(store, entry.id) == [entry._replace(cues=("two", "three"))]


def test_the_form_sets_and_drops_triggers(client, store):
    entry = save(store, "Old")
    client.send_form(f"{address(entry)}/edit", **form("Old", on_command="git push*\r\n\r\nrm <x>", hold="1"))
    assert "Command git push* Command rm <x> Hold" in words(client.get(address(entry)))
    assert "git push*\nrm &lt;x&gt;</textarea>" in client.get(f"{address(entry)}/edit").text
    client.send_form(f"{address(entry)}/edit", **form("New", on_command="git push*", on_path="db/"))
    assert entries.versions(store, entry.id)[-1].triggers == (("git push*",), ("db/",), False)


def test_a_correction_can_drop_all_cues(client, store):
    entry = save(store, "Old", cues=["one"])
    client.send_form(f"{address(entry)}/edit", **form("New"))
    assert [(each.text, each.cues) for each in entries.versions(store, entry.id)] == [
        ("Old", ("one",)),
        ("New", ()),
    ]


def test_a_near_duplicate_or_forgotten_text_offers_a_way_on(client, store):
    old = save(store, "Deploy the billing service to staging only on Tuesday mornings")
    again = form(f"{old.text} please")
    assert "nearly the same" in client.send_form("/entries/new", **again).text
    client.send_form("/entries/new", **again, supersedes=old.id)
    new = forget(store, entries.get(store, old.id).superseded_by)
    assert "Bring it back" in client.send_form("/entries/new", **again).text
    client.send_form("/entries/new", **again, force="")
    assert entries.get(store, new.id).status == "active"


def test_an_answer_is_labelled_and_shown_with_its_question(client, archive):
    session = archive(
        (Said, "q", "assistant", "Where to?", None, "question"),
        (Said, "a", "user", "Clickhouse", None, "answer"),
    )
    for path in (address(session), "/search?q=Clickhouse", f"/turns/{step_id('trn', 'codex', 'a')}?whole=1"):
        page = client.get(path).text
        assert '<span class="tag">answer</span>' in page
        assert "Where to?" in page


def test_a_search_shows_the_reply_to_a_match_and_marks_a_later_turn(client, archive):
    archive(
        (Said, "a", "user", "Which broker? Any broker will do", AT),
        (Said, "b", "assistant", "Redis.", AT + 1),
        (Said, "c", "user", "Messages get lost", AT + 2),
        (Said, "d", "assistant", "Then we change the <b>broker</b>.", AT + 3),
    )
    page = client.get("/search?q=broker").text
    assert page.index("Redis.") < page.index('<span class="tag">Later</span>') < page.index("Then we change")
    assert "&lt;b&gt;<mark>broker</mark>" in page


def test_a_search_for_a_full_hash_marks_the_short_one(client, archive):
    archive((Said, "a", "user", "Commit it", AT), (Did, "b", "git", "3fa9c1e Round totals", (), AT, "commit"))
    assert "<mark>3fa9c1e</mark>" in client.get("/search", params={"q": "3fa9c1e".ljust(40, "0")}).text


def test_a_search_for_an_error_shows_its_fix_first_and_as_text(client, archive):
    error = "SchemaDrift: revision <b>is</b> behind"
    archive(
        (Did, "a", "Bash", "make test", (), AT),
        (Failed, "a", error),
        (Did, "b", "Bash", "make migrate TO='<i>*new*</i>'", (), AT + 1),
        (Did, "c", "Bash", "make test", (), AT + 2),
        (Said, "d", "assistant", "Done.", AT + 3),
    )
    page = client.get("/search", params={"q": error}).text
    assert page.index("Fixed before") < page.index("&lt;i&gt;*new*") < page.index("<h2>Sessions")
    assert "<b>is</b>" not in page
    assert "make migrate" in client.get(f"/turns/{step_id('act', 'codex', 'b')}").text
