"""Prompts that mislead a plain match by words: URLs, identifiers, routes, short orders and other projects' ways."""

import pytest

from backstory.text.phrasing.slight import command_name

URL = "https://ci.example.org/acme/storefront/actions/runs/8812345/job/2291?check_suite_focus=true&pr=77#step:4:12"
OTHERS = [
    "The footer is teal on every page",
    "Invoice numbers have no gaps",
    "Thumbnails are made on upload",
    "The storefront job for actions runs nightly",
]


@pytest.fixture
def stocked(memory):
    for text in OTHERS:
        memory.save(text)
    return memory


@pytest.mark.parametrize(
    "form", ["{words} {url}", "{url} {words}", "{url} {url}0 {url}1 {words} {url}2 {url}3"]
)
def test_urls_do_not_drown_a_prompts_words(stocked, form):
    entry = stocked.save("The snapshot tests are flaky in the Lisbon timezone")
    assert stocked.handed(form.format(words="why are the snapshot tests flaky", url=URL)) == [entry]


def test_a_url_still_finds_the_entry_about_it(stocked):
    entry = stocked.save("The dashboards on grafana.paddlewick.dev need the office VPN")
    assert stocked.handed("https://grafana.paddlewick.dev/dashboards") == [entry]


@pytest.mark.parametrize(
    ("named", "common", "prompt"),
    [
        (
            "retry_count is capped by the gateway",
            "Count each retry in the daily report",
            "raise retry_count a bit",
        ),
        (
            "getUserName reads a stale replica",
            "Every user has a name to get mail by",
            "getUserName seems wrong",
        ),
        ("MAX_BATCH is set per tenant", "Slow pages are reported weekly", "is MAX_BATCH why this is slow"),
    ],
)
def test_an_identifier_outranks_common_words(stocked, named, common, prompt):
    entry = stocked.save(named)
    stocked.save(common)
    assert stocked.candidates(prompt)[0].entry.id == entry


@pytest.mark.parametrize(
    ("prompt", "command"),
    [
        ("/login returns 500", None),
        ("/checkout is slow today", None),
        ("/health gives a 503", None),
        ("/api/users is empty", None),
        ("/review", "review"),
        ("/review 412", "review"),
        ("/review this branch", "review"),
        ("/compact keep the plan", "compact"),
        ("/plugin:plan the export", "plugin:plan"),
    ],
)
def test_a_route_is_no_slash_command(prompt, command):
    assert command_name(prompt) == command


def test_a_prompt_about_a_route_is_matched_and_a_commands_arguments_are_not(stocked):
    entry = stocked.save("/login returns 500 when the session store is down")
    assert stocked.handed("/login returns 500") == [entry]
    assert stocked.handed("/compact keep why the session store is down") == []


def test_a_short_order_brings_a_rule_but_not_a_fact(stocked):
    rule = stocked.save("Commit messages are in the imperative", kind="preference")
    stocked.save("The ledger does one commit for each transfer")
    assert stocked.handed("commit it") == [rule]
    assert [stocked.handed(each) for each in ("yes", "do it", "fix that", "ok, thanks")] == [[]] * 4


def test_another_projects_preference_gives_way_to_the_prompt(stocked):
    entry = stocked.save("Sort imports with isort", kind="preference", scope=stocked.elsewhere)
    assert stocked.handed("sort the imports with isort") == [entry]
    assert stocked.handed("sort the imports by hand, do not use isort") == []
    assert stocked.handed("sort the imports with ruff instead of isort") == []


def test_another_projects_preference_gives_way_to_this_projects_own(stocked):
    prompt = "indent the Python files"
    other = stocked.save("Indent Python files with tabs", kind="preference", scope=stocked.elsewhere)
    assert stocked.handed(prompt) == [other]
    own = stocked.save("Indent Python files with four spaces", kind="preference")
    assert stocked.handed(prompt) == [own]
