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
    if sys.platform == "win32":
        prepare_windows()
    if sys.argv[1:] == ["sync", "--background"]:  # it follows every turn, and needs no Click
        from backstory.app.refresh import run_in_background

        run_in_background()
        return
    from backstory.cli.commands import backstory

    try:
        # On Windows, Click would expand `*.sql` and `$HOME` even in quoted text.
        backstory(prog_name="backstory", windows_expand_args=False)
    finally:
        gc.freeze()  # nor is there any use in collecting on the way out


def prepare_windows() -> None:
    """Keeps programs in the current folder from being run, and makes all installed libraries importable."""
    import os

    from backstory.system import NOT_FROM_HERE

    os.environ[NOT_FROM_HERE] = "1"  # for the programs that libraries and batch files start
    if sys.flags.no_site:  # as the launcher starts Python; the MCP library finds pywin32 through a .pth file
        import site

        for folder in [each for each in sys.path if each.endswith("site-packages")]:
            site.addsitedir(folder)


if __name__ == "__main__":
    main()
