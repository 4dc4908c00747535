"""Run random sequences of saves, erasures, forks, re-reads, restores and syncs on three devices and a hub.

PYTHONPATH=tests python -m trials.sequences [--seed 0] [--count 100] [--trace]

Each seed gives one sequence. The devices must agree, no erased word may be in any byte of their folders or the
hub's, and no other word may be missing. It is fastest with TMPDIR in memory, as in /dev/shm.
"""

import argparse
import os
import random
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest.mock import patch

from support.hub import LocalHub
from trials.world import ACTIONS, World

from backstory.errors import InvalidInputError
from backstory.server import change_log
from backstory.store.sync import outbox
from backstory.text import times

DAY = 86_400_000
NOW = 1_780_000_000_000


def make_template(folder):
    """Makes an empty hub and its devices, which each sequence copies. Returns the devices' tokens."""
    hub = LocalHub(folder)
    for number, name in enumerate(("a", "b", "c", "new")):
        hub.replica(name).store.run("UPDATE meta SET value = ? WHERE key = 'device'", (f"dev_{number:012}",))
    hub.close()
    return {replica.home.name: replica.token for replica in hub.replicas}


def run(template, tokens, seed, trace=False):
    chance, now = random.Random(seed), [NOW]
    skews = chance.choices([0, 0, 1, -400 * DAY, 30 * DAY], k=3)
    page = chance.choice([3, 1000, 1000])
    with ExitStack() as stack:
        folder = shutil.copytree(template, template.with_name("world"))
        stack.callback(shutil.rmtree, folder)
        stack.enter_context(patch.object(os, "urandom", random.Random(-seed - 1).randbytes))  # for the ids
        stack.enter_context(patch.object(times, "now", lambda: now[0]))
        stack.enter_context(patch.object(outbox, "PARCEL_CHANGES", page))
        stack.enter_context(patch.object(change_log, "PAGE_CHANGES", page))
        world = World(LocalHub(folder), tokens, chance)
        stack.callback(world.hub.close)
        actions = chance.choices(list(ACTIONS), list(ACTIONS.values()), k=chance.randint(15, 50))
        for number, action in enumerate(actions):
            who = chance.randrange(3)
            now[0] = NOW + number + skews[who]
            with suppress(InvalidInputError):  # as for correcting an entry to its own text
                action(world, world.hub.replicas[who])
            if trace:
                print("abc"[who], action.__name__, *sorted(world.held(world.hub.replicas[who])))
        world.check()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=0, help="the first sequence's")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument(
        "--trace", action="store_true", help="print each action, and the words that its device then has"
    )
    given, failed = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as folder:
        tokens, start = make_template(template := Path(folder, "template")), time.process_time()
        for seed in range(given.seed, given.seed + given.count):
            try:
                run(template, tokens, seed, given.trace)
            except Exception as error:
                failed += 1
                print(f"seed {seed}: {error!r:.500}", flush=True)
    each = (time.process_time() - start) / given.count
    print(f"{given.count} sequences, {failed} failed, {each:.2f} s of CPU each")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
