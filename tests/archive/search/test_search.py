import shutil
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.claude_log import START, ClaudeLog
from support.expected import synced
from support.searching import ids

from backstory.app.search import result_json, search
from backstory.archive.search.finding import SearchRequest, best_turns
from backstory.errors import InvalidInputError
from backstory.system.locks import holding


def marked(result):
    excerpts = result["sessions"][0]["excerpts"]
    return [each["text"][start:end] for each in excerpts for start, end in each["highlights"]]


@pytest.mark.parametrize(
    ("said", "query", "highlighted"),
    [
        ("Call wait_agent first", "wait_agent", "wait_agent"),
        ("Call waitAgent first", "wait_agent", "waitAgent"),
        ("Call wait_agent first", "waitAgent", "wait_agent"),
        ("It raised DeadlockDetected", "deadlock", "DeadlockDetected"),
        ("We moved to PostgreSQL", "postgresql", "PostgreSQL"),
        ("We moved to PostgreSQL", "postgres", "PostgreSQL"),
        ("Fixed in #240.", "#240", "#240"),
        ("Pin it to 1.0.21 for now", "1.0.21", "1.0.21"),
        ("See src/app/sync.py:12", "app/sync.py", "app/sync.py"),
        ("Please don't push", "don't", "don't"),
        ("Please don’t push", "don't", "don’t"),
        ("Rewrite it in C++", "c++", "C++"),
        ("The migrations failed", "MIGRATING", "migrations"),
        ("🙂 Le résumé — prêt", "resume", "résumé"),
        ("Le résumé", "re\u0301sume\u0301", "résumé"),
        ("上次我们讨论过死锁", "上次", "上次"),
        ("上次我们讨论过死锁", "锁", "锁"),
        ("数据库迁移用Alembic管理", "alembic", "Alembic"),
        ("数据库迁移用Alembic管理", '"用Alembic管"', "用Alembic管"),
        ("データベースのロック", "ロック", "ロック"),
        ("교착상태를 고쳤다", "교착상태", "교착상태"),
        ("配置Redis缓存", "ｒｅｄｉｓ", "Redis"),
        ("Use NEAR or NOT", 'NEAR( * ^ "', "NEAR"),
    ],
)
def test_finds_and_highlights(user, find, said, query, highlighted):
    ClaudeLog(user, "right").talk(said)
    ClaudeLog(user, "wrong").talk("An agent must wait 240 ms for version 1.21.0 of C, 我们的次数")
    result = find(query)
    assert (ids(result), marked(result), result["partial"]) == (["right"], [highlighted], False)


def test_keywords_must_all_be_in_a_session_but_in_any_turns(user, find):
    ClaudeLog(user, "both").talk("The queue is stuck", "Restart redis")
    ClaudeLog(user, "one").talk("redis redis redis")
    assert ids(find("redis queue")) == ["both"]


def test_without_all_keywords_partial_matches_are_ranked_and_say_so(user, find):
    ClaudeLog(user, "two").talk("The redis queue is stuck")
    ClaudeLog(user, "one").talk("The queue is long")
    result = find("redis queue zzz")
    assert (ids(result), result["partial"], result["sessions"][0]["missing"]) == (
        ["two", "one"],
        True,
        ["zzz"],
    )


@pytest.mark.parametrize(
    "question", ["Last time, how did we fix the deadlock?", "上次那个死锁是怎么解决的？"]
)
def test_a_question_works_as_typed(user, find, question):
    ClaudeLog(user, "right").talk("A deadlock again, 死锁", "Take the locks in order, 已经解决")
    for number in range(3):
        ClaudeLog(user, f"other-{number}").talk("How did we fix the build last time? 怎么")
    assert ids(find(question))[0] == "right"


def test_a_long_session_with_every_word_does_not_hide_a_questions_answer(user, find):
    ClaudeLog(user, "answer").talk("The webhook retry storm", "Add jitter to each webhook retry")
    filler = ["Nothing of note was said in this turn"] * 20
    ClaudeLog(user, "long").talk("webhook", *filler, "retry", *filler, "storm", *filler, "calm")
    assert ids(find("How did we calm the webhook retry storm?")) == ["answer", "long"]


def test_a_quoted_phrase_is_exact(user, find):
    ClaudeLog(user, "exact").talk("We hit a Lock\ntimeout today")
    ClaudeLog(user, "other-form").talk("Locking timeouts")
    ClaudeLog(user, "apart").talk("The lock has a timeout")
    assert ids(find('"lock timeout"')) == ids(find("“lock timeout” zzz")) == ["exact"]
    assert ids(find('"timeout lock"')) == []


@pytest.mark.parametrize("typo", ["deadlokc", "dedlock", "deaddlock", "deadluck", "Seadlock", "eadlock"])
def test_a_misspelling_is_repaired_and_named(user, find, typo):
    ClaudeLog(user, "right").talk("A deadlock")
    result = find(typo)
    assert (ids(result), result["repairs"]) == (["right"], {typo: "deadlock"})


def test_a_keyword_with_two_slips_is_repaired_but_another_word_is_not(user, find):
    ClaudeLog(user, "right").talk("Authentication ends in a deadlock")
    assert marked(find("autentcation dedlok")) == ["Authentication", "deadlock"]
    assert find("autentcation")["repairs"] == {"autentcation": "authentication"}
    assert find("deadline")["repairs"] == {}


def test_a_word_is_not_repaired_into_a_function_word_that_shares_a_stem(user, find):
    ClaudeLog(user, "s").talk("Look at the deadlock")
    assert find("eating")["repairs"] == {}


def test_a_query_may_look_like_an_option(user):
    ClaudeLog(user, "s").talk("Never push with --no-verify or -Wshadow")
    for query in ("--no-verify", "-Wshadow", "--no-verify push"):
        assert ids(user.json("search", query, "--limit", "1")) == ["s"]
    assert "--global" in user.fails("search", "push", "--globl")


def test_a_word_that_exists_in_another_project_is_not_repaired(user, find):
    here, there = user.repository("here"), user.repository("there")
    ClaudeLog(user, "a", here).talk("The batch is slow")
    ClaudeLog(user, "b", there).talk("The patch is in")
    result = find("patch", cwd=str(here))
    assert (ids(result), result["repairs"], result["elsewhere"]) == ([], {}, True)


def test_the_users_words_weigh_more_and_so_do_words_said_together(user, find):
    ClaudeLog(user, "user").talk("cache problem", "some reply")
    ClaudeLog(user, "agent").talk("some reply", "cache problem")
    assert ids(find("cache")) == ["user", "agent"]
    ClaudeLog(user, "near").talk("alpha x", "x x", "x x", "x x", "x x", "x x", "beta x", "gamma x")
    ClaudeLog(user, "so-far").talk("alpha x", "gamma x", "x x", "x x", "x x", "x x", "beta x", "x x")
    assert ids(find("beta gamma")) == ["near", "so-far"]


def test_density_follows_its_formula(user, find):
    ClaudeLog(user, "a").talk("cache", "cache", "other", "other")
    ClaudeLog(user, "b").talk("cache cache", "other")
    found = find("cache", rank="density")["sessions"]
    keys = ("id", "score", "user_hits", "assistant_hits", "total_turns")
    assert [tuple(map(each.get, keys)) for each in found] == [("b", 1.5, 1, 0, 2), ("a", 1.0, 1, 1, 4)]


def test_titles_commands_and_failures_are_searched_but_not_output(user, find):
    log = ClaudeLog(user, "s").talk("Go").call("Bash", command="alembic upgrade").result("quokka")
    log.title("Walrus review").call("Bash", command="make")
    assert ids(find("alembic")) == ids(find("walrus")) == ["s"]
    log.result("Exit code 2\nerror: linker exploded", failed=True).title("Narwhal review")
    assert ids(find("linker")) == ids(find('"narwhal review"')) == ["s"]
    assert ids(find("quokka")) == ids(find("walrus")) == []


def test_times_bound_the_turns_and_not_only_the_sessions(user, find):
    log = ClaudeLog(user, "s").talk("early words")
    log.at += timedelta(days=10)
    log.talk("late words")
    middle = (START + timedelta(days=5)).timestamp() * 1000
    assert ids(find("early", until=middle)) == ids(find("late", since=middle)) == ["s"]
    assert ids(find("early", since=middle)) == ids(find("late", until=middle)) == []
    assert ids(find("words", agent="codex")) == []


def test_file_finds_the_sessions_that_touched_it(user, find):
    repo = user.repository("acme")
    ClaudeLog(user, "edit", repo).talk("rename").call("Edit", file_path=f"{repo}/src/db.py")
    ClaudeLog(user, "shell", repo / "src").talk("look").call("Bash", command="sed -n 1,9p db.py")
    ClaudeLog(user, "similar", repo).talk("x").call("Edit", file_path=f"{repo}/src/my_db.py")
    ClaudeLog(user, "elsewhere", repo).talk("x").call("Edit", file_path=f"{repo}/tests/db.py")
    ClaudeLog(user, "spoken", repo).talk("What is in src/db.py?")
    for path in ("src/db.py", "./src/db.py", f"{repo}/src/db.py", "src\\db.py"):
        assert sorted(ids(find("", file=path))) == ["edit", "shell"], path
    assert ids(find("", file="tests/")) == ["elsewhere"]
    assert ids(find("rename", file="db.py")) == ["edit"]
    assert ids(find("zzz yyy", file="db.py")) == []


def test_pages_do_not_overlap(user, find):
    for number in range(7):
        ClaudeLog(user, f"s{number}").talk("cache " * (number + 1))
    pages = [find("cache", limit=3, offset=offset) for offset in (0, 3, 6)]
    assert [each for page in pages for each in ids(page)] == ids(find("cache"))
    assert [page["more"] for page in pages] == [True, True, False]


def test_the_best_turn_is_found_among_more_sessions_than_are_scored_in_full(user, find):
    between = ["other words were said"] * 7
    ClaudeLog(user, "together").talk("cache invalidation", *between * 2)
    for number in range(80):
        ClaudeLog(user, f"apart-{number}").talk("cache", *between, "invalidation", *between)
    assert ids(find("cache invalidation"))[0] == "together"


def test_a_session_does_not_find_its_own_question_or_search(user, find):
    log = ClaudeLog(user, "now").talk("An old remark on caching", "Noted", "How did we fix the deadlock?")
    log.call("Bash", command="backstory search --global quokka")
    assert ids(find("deadlock", asker="now")) == ids(find("quokka")) == []
    assert ids(find("caching", asker="now")) == ids(find("deadlock")) == ["now"]


def test_a_sub_agent_resumes_in_its_parent(user, find):
    ClaudeLog(user, "parent", "/my code", isSidechain=True, agentId="a1").talk("Count the routes")
    assert find("routes")["sessions"][0]["resume"] == "cd '/my code' && claude --resume parent"


def test_entries_are_found_by_text_and_cue_in_their_scope(user, find):
    here, there = user.repository("here"), user.repository("there")
    entry = user.remember("Deploys happen on Tuesdays", "--cue", "release schedule", cwd=here)
    for query in ("deploy tuesday", "schedule", "tuesdyas", "When do deploys go out?"):
        assert [each["id"] for each in find(query, cwd=str(here))["entries"]] == [entry], query
    assert find("deploy", cwd=str(there))["entries"] == []
    user.run("forget", entry)
    assert find("deploy")["entries"] == []


def test_the_command_needs_no_set_up_and_is_never_stale(user):
    repo = user.repository("acme")
    log = ClaudeLog(user, "s1", repo).talk("The \x1b[2Jdeadlock is back")
    shown = user.run("search", "deadlock", cwd=repo).stdout
    assert all(each in shown for each in ("s1", "acme", "The deadlock is back", "claude --resume s1"))
    log.reply("Take the locks in order")
    assert ids(user.json("search", "locks", "order", cwd=repo)) == ["s1"]
    empty = user.run("search", "deadlock", "--since", "1d")
    assert empty.stdout == ""
    assert all(each in empty.stderr for each in ("deadlock", "project home", "--global", "drop --since"))
    assert "words to search for" in user.fails("search", " ")


def test_a_store_that_cannot_be_written_is_searched_and_said_to_be_behind(user):
    log = ClaudeLog(user, "s").talk("A deadlock")
    with synced(user) as store:
        log.reply("A livelock")
        store.run("PRAGMA query_only = ON")
        store.writable = False
        result = search(store, user.env, SearchRequest('deadlokc "deadlock"', cwd=str(user.home)))
    assert ids(result_json(result)) == ["s"]
    assert "1 log" in result.index_partial


def test_a_sync_under_way_makes_the_index_partial(user, find):
    log = ClaudeLog(user, "s").talk("A deadlock")
    assert find("deadlock")["index_partial"] is None
    log.reply("More")
    with holding(str(user.data), "sync", wait=0):
        assert "still reading" in user.json("search", "deadlock")["index_partial"]


def test_best_turns_skip_the_asking_session_and_say_how_much_they_cover(user):
    ClaudeLog(user, "old").talk("The queue deadlock", "Take the locks in order", "A queue")
    ClaudeLog(user, "young").talk("The queue deadlock, again")
    with synced(user) as store:
        first, second = best_turns(store, "queue deadlock", None, skip=2)
    assert (first.session.id, first.excerpt.text, first.coverage) == ("old", "The queue deadlock", 1)
    assert second.coverage < 0.5


_PIECES = [
    '"',
    "'",
    "*",
    "(",
    ")",
    "-",
    "#",
    "+",
    ":",
    "^",
    "\\",
    " ",
    " ",
    "\0",
    "\ud800",
    "\u0301",
    "_",
    ".",
]
_PIECES += [
    "AND",
    "OR",
    "NOT",
    "NEAR",
    "text:",
    "v1",
    "routes",
    "数据库",
    "用",
    "é",
    "İ",
    "ß",
    "🙂",
    "?",
    "²",
    "ー",
]
_ANY_TEXT = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=10).map("".join)


def test_any_query_is_safe(user):
    user.add_sample("claude-code")
    ClaudeLog(user, "odd").talk(" ".join(_PIECES), "".join(_PIECES))
    with synced(user) as store:
        shutil.rmtree(user.home / ".claude")

        @given(_ANY_TEXT.filter(str.strip), st.sampled_from(["relevance", "density"]))
        def check(query, rank):
            for session in result_json(search(store, None, SearchRequest(query, rank=rank)))["sessions"]:
                for excerpt in session["excerpts"]:
                    edges = [edge for span in excerpt["highlights"] for edge in span]
                    assert edges == sorted(set(edges))
                    assert all(0 <= edge <= len(excerpt["text"]) for edge in edges)

        check()
        with pytest.raises(InvalidInputError, match="at most 10,000"):
            search(store, None, SearchRequest("word " * 3000))


def test_any_stretch_of_a_turn_finds_it_when_quoted(user):
    text = "Pin wait_agent to 1.0.21 (see #240): don't use C++, 上次的死锁 is fixed — in café/naïve.py"
    ClaudeLog(user, "s").talk(text)
    with synced(user) as store:

        @given(st.integers(0, len(text.split()) - 1), st.integers(1, 5))
        def check(start, length):
            phrase = " ".join(text.split()[start : start + length])
            if phrase != "—":
                assert marked(result_json(search(store, None, SearchRequest(f'"{phrase}"')))) == [phrase]

        check()
