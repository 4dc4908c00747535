"""Compares the user's turns that the readers find with each history's own list of typed prompts, by time."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from backstory.agents.kit.events import Said, SessionInfo, Unknown
from benchmarks.history.labels import History
from benchmarks.reading import logs

_COMPARED_CHARS = 200


def _head(text: str) -> str:
    return " ".join(text.split())[:_COMPARED_CHARS]


def _compared(history: History) -> Iterator[tuple[str, str]]:
    """The kind of agreement or difference, and the text, for each prompt and each turn of the user's."""
    turns: dict[str, Said] = {}
    subagents = set()
    for event in logs.events(history):
        if isinstance(event, Said) and (event.role == "user" or event.form in ("plan", "note")):
            turns.setdefault(event.key, event)  # a fork's copy has its origin's key
        elif isinstance(event, SessionInfo) and event.kind == "subagent":
            subagents.add(event.session)
        elif isinstance(event, Unknown):
            yield "a record of unknown type", event.type
    read = defaultdict(list)
    for turn in turns.values():
        read[turn.at].append(turn)
    for prompt in history.prompts.values():
        if same := read[prompt.at]:
            turn = min(same, key=lambda each: _head(each.text) != _head(prompt.text))
            same.remove(turn)
            differs = _head(turn.text) != _head(prompt.text)
            yield f"both: {_kind(turn)}{', with other text' * differs}", turn.text
        else:
            yield "listed only", prompt.text
    for turn in (each for same in read.values() for each in same if each.role == "user"):
        yield f"read only: {'task of a sub-agent' if turn.session in subagents else _kind(turn)}", turn.text


def _kind(turn: Said) -> str:
    return turn.form or ("queued prompt" if "/queued/" in turn.key else "prompt")


def main() -> None:
    parser = logs.parser(__doc__)
    parser.add_argument("--show", metavar="KIND", help="print the texts whose kind holds these words")
    given, counts = parser.parse_args(), Counter[str]()
    for history in logs.histories(given.data):
        for kind, text in _compared(history):
            counts[kind] += 1
            if given.show and given.show in kind:
                print(f"{history.name}, {kind}: {_head(text)}")
    for kind, count in sorted(counts.items()):
        print(f"{count:6} {kind}")


if __name__ == "__main__":
    main()
