"""The entry point. A hook is dispatched before any other import, because every prompt waits for it."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["recall"] and any(each.partition("=")[0] == "--hook" for each in arguments):
        from backstory.hook import run

        run(arguments[1:])
    else:
        from backstory.cli import backstory

        backstory(prog_name="backstory")


if __name__ == "__main__":
    main()
