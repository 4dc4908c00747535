"""How long each page of the UI takes on a large history: python -m benchmarks.ui.speed CORPUS

CORPUS is a folder made by `benchmarks.kit.corpus`; one of 6 GB is generated if it is not there. Its logs are read
into a scratch store, which also gets entries, and a recall for every session and prompt. Pages come from the
real `backstory ui` over loopback. The times cover request, redirect and the whole response.
"""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

import httpx2
import psutil

from backstory import settings as configuration
from backstory.app.background import jobs
from backstory.app.hooks.preview import load_meaning
from backstory.app.refresh import refresh
from backstory.memory.entries import Draft, forget, remember
from backstory.model import ENTRY_KINDS, Item, Recall, Scope, Session
from backstory.recall.ledger import prompt_hash
from backstory.store import recalls
from backstory.store.archive import sessions, steps
from backstory.store.database import Store, new_id, open_store
from backstory.store.listings import browsing
from backstory.store.listings import statistics as counts
from backstory.store.listings.session_pages import Place
from backstory.store.memory import entries
from backstory.web import bookmarks
from backstory.web.conversation import Conversation
from backstory.web.templating import address
from benchmarks.kit import corpus
from benchmarks.kit.corpus_text import Writer

ENTRIES = 5000
BRIEFED = 15
SPOKE = 0.3
TARGET_MS = 200
RUNS = 9


def fill(store: Store) -> None:
    rng = random.Random(1)
    writer, projects = Writer(rng), [project for project, _ in browsing.project_names(store)]
    saved = []
    with store.writing():
        for _ in range(ENTRIES):
            writer.change_topic()
            draft = Draft(writer.prose(200), rng.choice(ENTRY_KINDS), cues=[writer.prose(30)[:100]])
            saved.append(remember(store, draft, Scope(rng.choice(projects)), keep_similar=True).entry.id)
        for entry in saved[-100:]:
            forget(store, entry)
        for session in sessions.listed(store, None, every_kind=True, limit=-1)[::-1]:
            for recall in _recalls(store, session, saved, rng):
                recalls.add(store, recall)


def _recalls(store: Store, session: Session, saved: list[str], rng: random.Random) -> Iterator[Recall]:
    base = Recall("", session.started_at, "brief", "hook", session.agent, session.id, session.project)
    yield base._replace(
        id=new_id("rcl"), items=tuple(map(Item, rng.sample(saved[:100], BRIEFED))), tokens=700
    )
    for turn in steps.of_session(store, session.number, ["user"]):
        asked = base._replace(
            id=new_id("rcl"), at=turn.at, kind="prompt", prompt_hash=prompt_hash(store, turn.text)
        )
        items = tuple(Item(entry, 0.7) for entry in rng.sample(saved[:-1000], rng.randint(1, 3)))
        spoke = rng.random() < SPOKE
        yield asked._replace(items=items, tokens=150) if spoke else asked._replace(quiet="nothing relevant")


def requests(store: Store) -> dict[str, tuple[str, dict[str, str] | None]]:
    """Each page's address, and its form if it is posted."""
    listed = sessions.listed(store, None, limit=-1)
    by_length = sorted(listed, key=lambda session: session.turns)
    long, usual = by_length[-1], by_length[len(by_length) // 2]
    last_page, turns = Conversation(store, long).page_count, steps.of_session(store, long.number)
    ledger = recalls.listed(store, None, quiet_too=False, limit=-1)
    index = next(n for n, recall in reversed(list(enumerate(ledger))) if recall.session == long.id)
    popular, times = counts.most_recalled(store, 1)[0]
    words = re.findall(r"[a-z]{4,}", " ".join(turn.text for turn in turns[:200]))
    common, rare = statistics.mode(words), max(words, key=len)
    ((project, size),) = Counter(session.project for session in listed).most_common(1)
    its, story = [session for session in listed if session.project == project], f"/projects/{project}"
    oldest = Place(its[0].last_at, its[-12:][0].last_at, its[-12:][0].number)
    branch = statistics.mode(session.branch for session in its if session.branch)
    gets = {
        "Overview": "/",
        "Overview, 90 days": "/?days=90",
        "Projects": "/projects",
        f"Project of {size:,} sessions": story,
        "The same, its last page": f"{story}?page=2&after={bookmarks.write(oldest)}",
        "The same, its busiest branch": f"{story}/branch?{urlencode({'name': branch})}",
        "The same, its known fixes": f"{story}/fixes",
        f"Project of the session of {long.turns:,} turns": f"/projects/{long.project}",
        "Correcting that session's recap": address(long).replace("/sessions/", "/recaps/"),
        "Search, a rare word": f"/search?q={rare}",
        "Search, a very common word": f"/search?q={common}",
        "Search, six words": f"/search?q={'+'.join(words[50:56])}",
        "Sessions": "/sessions",
        "Sessions, last page": f"/sessions?page={len(listed) // 40}",
        f"Session of {usual.turns} turns": address(usual),
        f"Session of {long.turns:,} turns, first page": address(long),
        "The same, a middle page": f"{address(long)}?page={last_page // 2}",
        "The same, by a link to a late turn": address(turns[-100]),
        "Entries": "/entries",
        "Entries, filtered by text": f"/entries?q={rare}",
        "Entries, never recalled": "/entries?only=never",
        "Forgotten entries": "/entries/forgotten",
        f"Entry that was recalled {times:,} times": address(popular),
        "Editing an entry": f"{address(popular)}/edit",
        "Recalls": "/recalls",
        "Recalls, with the quiet ones": "/recalls?all=1",
        "Recalls, the page where that session begins": f"/recalls?page={index // 20 + 1}",
        "Recall, that session's brief": address(ledger[index]),
        "Suggestions": "/suggestions",
        "Try a prompt, the brief": "/try",
    }
    form = {"prompt": popular.text, "place": popular.scope.project or "", "agent": "codex"}
    return {name: (path, None) for name, path in gets.items()} | {"Try a prompt": ("/try", form)}


def measure(env: dict[str, str], wanted: dict[str, tuple[str, dict[str, str] | None]]) -> bool:
    command = [str(Path(sys.executable).with_name("backstory")), "ui", "--no-open"]
    with subprocess.Popen(
        command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    ) as ui:
        try:
            link, server = ui.stdout.readline().strip(), psutil.Process(ui.pid)
            with httpx2.Client(
                base_url=link.partition("/sign-in")[0], follow_redirects=True, trust_env=False, timeout=60
            ) as client:
                client.headers["Origin"] = str(client.base_url).rstrip("/")
                csrf = re.search(r'name="csrf" value="(\w+)"', client.get(link).text)[1]
                # A person, too, takes a moment to get to a page.
                while not jobs.is_idle(env["BACKSTORY_HOME"]) or server.cpu_percent(0.5) > 1:
                    time.sleep(0.1)
                print("| Page | First, ms | Median, ms | Server's CPU, ms | kB |\n|---|--:|--:|--:|--:|")
                rows = [
                    _row(client, server, name, path, form and form | {"csrf": csrf})
                    for name, (path, form) in wanted.items()
                ]
            print(f"\nThe server held {server.memory_info().rss / 1e6:.0f} MB at the end.")
        finally:
            ui.terminate()
    return max(rows) < TARGET_MS


def _row(
    client: httpx2.Client, server: psutil.Process, name: str, path: str, form: dict[str, str] | None
) -> float:
    taken, before = [], sum(server.cpu_times()[:2])
    for _ in range(RUNS):
        start = time.perf_counter()
        response = client.request("POST" if form else "GET", path, data=form).raise_for_status()
        taken.append((time.perf_counter() - start) * 1000)
    cpu, median = (sum(server.cpu_times()[:2]) - before) * 1000 / RUNS, statistics.median(taken)
    print(
        f"| {name} | {taken[0]:.0f} | {median:.0f} | {cpu:.0f} | {len(response.content) / 1000:.0f} |",
        flush=True,
    )
    return median


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument(
        "--store", type=Path, help="Keep the store in this folder, and reuse it if it is there."
    )
    parser.add_argument(
        "--model", type=Path, help="The embedding model's folder; without it, words alone match."
    )
    arguments = parser.parse_args()
    folder = (
        arguments.corpus.resolve() if arguments.corpus.exists() else corpus.generate(arguments.corpus, 6000)
    )
    with tempfile.TemporaryDirectory() as scratch:
        home = str((arguments.store or Path(scratch)).resolve())
        env = {"HOME": str(folder), "PATH": scratch, "BACKSTORY_HOME": home}
        env |= {"BACKSTORY_MODEL": str(arguments.model.resolve())} if arguments.model else {}
        with open_store(home, durable=False) as store:
            refresh(store, env)
            if not entries.count(store):
                fill(store)
            meaning = load_meaning(configuration.load(env))
            while meaning and meaning.refresh(store):
                pass
            total, wanted = counts.periods(store, [0, 1 << 60])[0], requests(store)
            print(
                f"{corpus.manifest(folder)['bytes'] / 1e9:.1f} GB of logs, {total.sessions:,} sessions, "
                f"{entries.count(store):,} entries, {total.recalls + total.quiet:,} recalls; "
                f"matching on {'words and meaning' if meaning else 'words alone'}; {os.cpu_count()} cores.\n"
            )
        if not measure(env, wanted):
            sys.exit(f"A page's median is {TARGET_MS} ms or more.")


if __name__ == "__main__":
    main()
