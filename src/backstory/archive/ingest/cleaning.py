"""What a reader's events become before they are stored: cleaned, redacted and cut to size."""

from hashlib import blake2b

from backstory.text.clean import printable
from backstory.text.fence import without_blocks
from backstory.text.secrets.redact import redact

MAX_TURN_CHARS = 1_000_000
MAX_ACTION_CHARS = 400

# Redaction sees this much more than is kept, so that a cut cannot hide what marks a secret.
_MARGIN = 1000


def step_id(prefix: str, agent: str, key: str) -> str:
    return f"{prefix}_{blake2b(f'{agent}/{key}'.encode('utf-8', 'replace'), digest_size=8).hexdigest()}"


def safe(text: str) -> str:
    return redact(printable(text))


def turn_text(text: str) -> str:
    text = safe(without_blocks(text[: MAX_TURN_CHARS + _MARGIN])).strip()
    return (
        text
        if len(text) <= MAX_TURN_CHARS
        else f"{text[:MAX_TURN_CHARS]}\n[cut at {MAX_TURN_CHARS:,} characters]"
    )


def action_text(whole: str) -> str:
    if not whole:
        return whole
    text = safe(without_blocks(whole[: MAX_ACTION_CHARS + _MARGIN])).strip()
    if len(text) <= MAX_ACTION_CHARS:
        return text
    from backstory.agents.kit.actions import named_ids  # hooks import this module, and read no log

    # An id in the part that is cut still shows that a recall was used.
    return " ".join([text[:MAX_ACTION_CHARS] + "…", *named_ids(whole[MAX_ACTION_CHARS - 20 :])])
