"""`backstory completion`."""

import click
from click.shell_completion import get_completion_class


@click.command(epilog='Example: eval "$(backstory completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes Backstory's commands and options. Load it in your shell's start-up file."""
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(context.find_root().command, {}, "backstory", "_BACKSTORY_COMPLETE").source())
