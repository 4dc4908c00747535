"""What a reader's events become before they are stored: cleaned, redacted and cut to size."""

import re
from hashlib import blake2b

from backstory.agents.kit.actions import named_ids
from backstory.text.clean import one_line, printable
from backstory.text.fence import without_blocks
from backstory.text.secrets.redact import redact

MAX_TURN_CHARS = 1_000_000
MAX_ACTION_CHARS = 400
MAX_FAILURE_CHARS = 160

# Redaction sees this much more than is kept, so that a cut cannot hide what marks a secret.
_MARGIN = 1000
_EXIT_STATUS = re.compile(r"\s*(?:<tool_use_error>|Exit code:? -?\d+\s)")
_ERROR_LINE = re.compile(
    r"^.{0,80}?(?:error|fatal|fail|panic|denied|not found|no such).*", re.IGNORECASE | re.MULTILINE
)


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
    # An id in the part that is cut still shows that a recall was used.
    return " ".join([text[:MAX_ACTION_CHARS] + "…", *named_ids(whole[MAX_ACTION_CHARS - 20 :])])


def failure_line(output: str) -> str:
    """The first line that speaks of an error, else the first."""
    head = safe(without_blocks(output[: _MARGIN * 2]))
    head = head[match.end() :] if (match := _EXIT_STATUS.match(head)) else head
    line = match[0] if (match := _ERROR_LINE.search(head, 0, _MARGIN)) else head.strip().partition("\n")[0]
    if line.endswith(":"):  # a heading, such as "Script error:"
        line += " " + head.partition(line)[2].strip().partition("\n")[0]
    return one_line(line.removesuffix("</tool_use_error>"), MAX_FAILURE_CHARS)
