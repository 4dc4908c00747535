"""Prints a random sample of real failures, each with the line that is kept of it, for someone to label.

A hash of their ids splits them into the half that the rules were written on and the half that is sampled. Refusals
and failures without output are left out.
"""

import random
import zlib

from backstory.agents.kit.events import REFUSED, Did, Failed
from backstory.archive.ingest.failures import failure_line
from benchmarks.reading import logs


def main() -> None:
    parser = logs.parser(__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--chars", type=int, default=2000, help="how much of each output to print")
    given = parser.parse_args()
    commands: dict[str, str] = {}
    outputs: dict[str, str] = {}
    for history in logs.histories(given.data):
        for event in logs.events(history):
            if isinstance(event, Did):
                commands[event.key] = event.text or event.tool
            elif isinstance(event, Failed) and event.key in commands:
                outputs.setdefault(event.key, event.output)
    ran = {key: output.strip() for key, output in outputs.items() if output != REFUSED}
    told = [key for key, output in ran.items() if output.rstrip("-0123456789") not in ("", "Exit code ")]
    # The rules were written while reading the other half.
    unseen = [key for key in told if zlib.crc32(key.encode()) % 2]
    print(
        f"{len(outputs)} failures: {len(outputs) - len(ran)} refused, {len(ran) - len(told)} without output"
    )
    for number, key in enumerate(random.Random(given.seed).sample(unseen, given.count), 1):
        line, half = failure_line(output := ran[key]), given.chars // 2
        print(f"{number}. {commands[key][:50]!r} => {line}")
        if len(output) > len(line) + 40:
            print(
                "  ", repr(output if len(output) <= given.chars else f"{output[:half]} […] {output[-half:]}")
            )


if __name__ == "__main__":
    main()
