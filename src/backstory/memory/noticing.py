"""Looking through the user's new turns for things worth suggesting."""

import re
import unicodedata
from collections.abc import Iterator
from hashlib import blake2b

from backstory.model import EVERYWHERE, USER, Scope
from backstory.store.database import Store
from backstory.store.memory import suggestions
from backstory.store.memory.suggestions import Prompt, Suggestion, Unread
from backstory.text.terms import CJK

_SESSIONS_AT_ONCE = 200
# A digit or letter on its own, as in "2 spaces" or "-f". It is no subject term, yet it can be all that a rule says.
_IN_A_WORD = rf"[^\W_{CJK}]|['’]"
_SINGLE = rf"(?<!{_IN_A_WORD})(?![ai] )[a-z\d](?!{_IN_A_WORD})"


def notice(store: Store, latest: int = -1) -> None:
    """Stores the suggestions in the user's new turns, of all sessions or of so many of the `latest`."""
    unread = suggestions.unread(store, latest)
    for start in range(0, len(unread), _SESSIONS_AT_ONCE):
        batch = unread[start : start + _SESSIONS_AT_ONCE]
        suggestions.note(store, batch, [found for session in batch for found in _noticed(store, session)])


def _noticed(store: Store, session: Unread) -> Iterator[tuple[Prompt, Suggestion, int]]:
    from backstory.text.languages.former_terms import former_terms
    from backstory.text.phrasing.rules import (
        essence,
        statements,  # its patterns take a while to compile
    )
    from backstory.text.phrasing.typed import MAX_TYPED_CHARS

    # A prompt may be mostly a pasted block, with a typed sentence or two beside it.
    for prompt in suggestions.new_prompts(store, session, MAX_TYPED_CHARS * 10):
        gist_of: dict[str, str] = {}  # by former gist, the first that this prompt gave
        for said in statements(prompt.text):
            singles = re.findall(_SINGLE, unicodedata.normalize("NFKC", said.text).casefold())
            gist = short_hash(" ".join([essence(said.text), *singles]))
            scope = EVERYWHERE if said.everywhere else Scope(session.project)
            # Purges and verdicts name a suggestion by its id and gist as release 0.1.0 made them.
            former = short_hash(essence(said.text, former_terms))
            name = former if gist_of.setdefault(former, gist) == gist else gist
            suggestion = Suggestion(
                f"sug_{short_hash(prompt.id + name)}",
                former if former != gist and suggestions.is_decided(store, former, scope) else gist,
                scope,
                said.strength,
                "boundary" if said.forbids and said.strength == "rule" else "preference",
                said.text,
                USER,
                prompt.at,
                quotation=said.quotation,
            )
            yield prompt, suggestion, said.weight


def short_hash(text: str) -> str:
    return blake2b(text.encode(), digest_size=6).hexdigest()
