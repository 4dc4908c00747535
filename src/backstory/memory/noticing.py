"""Looking through the user's new turns for things worth suggesting."""

from collections.abc import Iterator
from hashlib import blake2b

from backstory.model import EVERYWHERE, USER, Scope
from backstory.store.database import Store
from backstory.store.memory import suggestions
from backstory.store.memory.suggestions import Prompt, Suggestion, Unread

_SESSIONS_AT_ONCE = 200


def notice(store: Store) -> None:
    """Stores the suggestions in the user's new turns. With no new turns it is one query."""
    unread = suggestions.unread(store)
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
        for said in statements(prompt.text):
            gist = short_hash(essence(said.text))
            scope = EVERYWHERE if said.everywhere else Scope(session.project)
            # Purges and verdicts name a suggestion by its id and gist as release 0.1.0 made them.
            former = short_hash(essence(said.text, former_terms))
            suggestion = Suggestion(
                f"sug_{short_hash(prompt.id + former)}",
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
