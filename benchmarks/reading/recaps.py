"""Prints the recaps of a random sample of real sessions, each beside its turns, for someone to label."""

import random
import statistics
import tarfile
import tempfile
import time

from backstory.app.sync.reading import sync
from backstory.app.views import recaps as views
from backstory.archive.recaps import card, instructions, recap
from backstory.model import Session
from backstory.store.archive import sessions
from backstory.store.database import Store, open_store
from backstory.text.clean import one_line
from benchmarks.reading import logs

# The rules were written while reading the other three.
_UNSEEN = ("entire-cli", "agentv")


def main() -> None:
    parser = logs.parser(__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--skip", type=int, default=0, help="leave out the first of the sample")
    parser.add_argument("--chars", type=int, default=2000, help="how much of each turn to print")
    given = parser.parse_args()
    described, seconds = [], []
    for history in logs.histories(given.data):
        with tempfile.TemporaryDirectory() as home, tarfile.open(history.folder / "logs.tar.xz") as archive:
            archive.extractall(home, filter="data")
            with open_store(f"{home}/.backstory", durable=False) as store:
                sync(store, {"HOME": home})
                listed = sessions.listed(store, None, limit=10_000)
                for session in listed:
                    start = time.process_time()
                    found = recap.of(store, session)
                    seconds.append(time.process_time() - start)
                    if history.folder.name in _UNSEEN:
                        described.append(_beside_its_turns(store, found, given.chars))
                _print_card(store, history.folder.name, listed[0])
    print(f"A recap: median {statistics.median(seconds) * 1000:.1f} ms, most {max(seconds) * 1000:.1f} ms")
    for number, text in enumerate(random.Random(given.seed).sample(described, given.count), 1):
        if number > given.skip:
            print(f"\n{number}. {text}")


def _print_card(store: Store, name: str, session: Session) -> None:
    start = time.process_time()
    line = card.of(store, session.project or "").line()
    print(f"{name} ({(time.process_time() - start) * 1000:.1f} ms): {line}")


def _beside_its_turns(store: Store, found: recap.Recap, chars: int) -> str:
    lines = [f"{found.session.title} [{found.branch}]"]
    lines += [f"  {name.upper()}: {each.line()}" for name, each in views.quotations(found).items()]
    lines += [
        f"  {name.upper()}: {one_line(str(value), chars)}"
        for name, value in views.work(found).items()
        if value
    ]
    for turn in instructions.turns(store, found.session.number):
        lines.append(f"    {turn.form or turn.role}: {one_line(turn.text, chars)}")
    return "\n".join(lines)


if __name__ == "__main__":
    main()
