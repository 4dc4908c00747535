"""The entry point. A hook is dispatched before any other import, because every prompt waits for it."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["recall"] and any(each.partition("=")[0] == "--hook" for each in arguments):
        from backstory.hook import run

        run(arguments[1:])
    else:
        _run_command()


def _run_command() -> None:
    import gc

    gc.set_threshold(50_000)  # imports make many objects and no garbage
    from backstory.cli.commands import backstory

    try:
        backstory(prog_name="backstory")
    finally:
        gc.freeze()  # nor is there any use in collecting on the way out


if __name__ == "__main__":
    main()
