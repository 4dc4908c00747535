"""SQL for merged projects. They form a family, whose root is their id from then on."""

import json

from backstory.model import Scope

# The ids of the project bound to :project and of those merged into it.
FAMILY = "(SELECT id FROM projects WHERE root = :project)"


def root_of(column: str) -> str:
    """The current id of the project that a column names."""
    return f"coalesce((SELECT root FROM projects WHERE projects.id = {column}), {column})"


def scope_in(alias: str) -> str:
    """The current scope of a table's row, as one column for `decode_scope`."""
    return f"json_array({root_of(f'{alias}.project')}, {alias}.domain)"


def decode_scope(column: str) -> Scope:
    return Scope(*json.loads(column))
