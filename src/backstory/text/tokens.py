"""Estimating tokens. Agents' tokenizers differ and most are private, so this errs on the high side."""

import re

_PIECE = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|\d{1,3}|\n|\S")


def count(text: str) -> int:
    """A token for each short run of letters or digits and each other sign, and no fewer than one in four bytes."""
    return max(len(_PIECE.findall(text)), -(-len(text.encode("utf-8", "replace")) // 4))
