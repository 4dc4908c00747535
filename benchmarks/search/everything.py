"""Run every benchmark of sync and search: python -m benchmarks.search.everything [--quality FOLDER]

Other options, such as --agentsview and --cache, are passed on to the sync and search benchmarks.
"""

import argparse
import subprocess
import sys


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quality", metavar="FOLDER", help="the question sets of benchmarks.search.quality")
    parser.add_argument("--home", help="a real HOME in place of the generated corpora; it is only read")
    given, shared = parser.parse_known_args()
    corpora = [["--home", given.home]] if given.home else [["--megabytes", each] for each in ("600", "6000")]
    runs = [[name, *corpus, *shared] for corpus in corpora for name in ("sync", "speed")]
    runs += [] if given.home else [["sync", "--one-log", *shared]]
    runs += [["quality", given.quality]] if given.quality else []
    for name, *options in runs:
        print(f"## {name} {' '.join(options[:2])}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.search.{name}", *options], check=True)


if __name__ == "__main__":
    main()
