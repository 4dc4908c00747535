"""`feedback`: telling recall that it was wrong."""

import click

from backstory.cli import options, output, places
from backstory.memory.feedback import mark


@click.command(epilog="Example: backstory feedback rcl_4be1 ent_91c0")
@click.argument("recall")
@click.argument("item", metavar="ID")
@click.option("--undo", is_flag=True, help="Take the mark back.")
@options.as_json
def feedback(recall: str, item: str, undo: bool, as_json: bool) -> None:
    """Mark an entry as not relevant to a prompt.

    It stops coming up for prompts like the one that brought it in RECALL, and still comes up for others.
    `backstory recalls` lists both ids.
    """
    with places.writing() as store:
        marked, entry = mark(store, recall, item, undo=undo)
    if as_json:
        output.print_json({"recall": marked.id, "id": entry.id, "relevant": undo})
    elif undo:
        output.note(f"{entry.id} can come up again for prompts like that one.")
    else:
        output.note(f"{entry.id} will not come up for prompts like that one. Add --undo to take this back.")
