"""A form that is posted twice is carried out once, and nothing else is taken for a repeat."""

import re

from backstory.memory.entries import Draft, remember
from backstory.model import EVERYWHERE
from backstory.store.memory import entries


def token_of(client, path):
    return re.search(r'name="csrf" value="(\w+)"', client.get(path).text)[1]


def test_signing_in_twice_from_one_page_works_and_from_another_does_not(connect, door):
    browser, other, token = connect(), connect(), door.new_token()
    form, headers = {"csrf": token_of(browser, "/sign-in"), "token": token}, {"Origin": browser.origin}
    for _ in range(2):
        browser.cookies.clear()  # a browser drops the answer to the first half of a double click
        assert browser.post("/sign-in", data=form, headers=headers).status_code == 200
    form["csrf"] = token_of(other, "/sign-in")
    assert other.post("/sign-in", data=form, headers=headers).status_code == 401


def test_the_same_form_counts_again_after_another(client, store):
    entry, csrf = (
        remember(store, Draft("Deploy on Fridays"), EVERYWHERE).entry,
        token_of(client, "/entries/new"),
    )
    for action in ("forget", "restore", "forget"):
        client.send_form(f"/entries/{entry.id}/{action}", csrf=csrf)
    assert entries.get(store, entry.id).forgotten
