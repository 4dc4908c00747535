"""Finding the user's own words in a prompt: past a role, and beside what was pasted."""

import re

from backstory.text import lazy
from backstory.text.phrasing import substance
from backstory.text.terms import typed_length

_READ_CHARS, _LINE_CHARS, _LEAD_IN_CHARS = 3000, 200, 300
_SHORT_PARAGRAPH = 600
_IMAGES = r"(?i)(?:\[image[^][\n]{0,20}\]\s*)+"
_ROLE = (
    r"(?i)[#*\s]*(?:(?:role|system)\W+)?(?:(?:you are|you['’]re|act as) (?:now )?(?:an?|the|my|our) |你是一)"
)
# "You know Go well" goes on with the role; "You must fix it" is the task.
_MORE_ROLE = r"(?i)you(?:['’]re| (?!need|must|should|will|shall|can|are to|have to|are (?:tasked|asked)))"
# A log's level or date, or a variable and its value.
_LEVEL = (
    r"(?i)\w*(?:error|exception|fail|warning|warn|info|fatal|panic)(?:\[\w+\])?:\s"
    r"|\d{4}[-/]\d\d[-/]\d\d|\W*(?-i:[A-Z]+_[A-Z_]+):"
)
_ERROR_LINE = r"(?im)^[^\w\n]{0,8}(?:\[[^][\n]{1,40}\] *)?(\w*(?:error|exception|fatal|panic|fail)\w*\b.{12})"
_NAMES = lazy.pattern(r"`[^`]*`|\w+://\S*")
_MACHINE_WORD = lazy.pattern(r"^(?:--?\w|\$\w)|[={}|\\]|\w:\d")
# A shell's prompt with icons, a coding agent's screen, or JSON.
_SCREEN = lazy.pattern(r'[\ue000-\uf8ff❯⎿⏺]|\{"|```')
_ENCLOSED = r"(?s)```.*?(?:```|\Z)|<([A-Za-z][\w-]{0,40})[^<>\n]{0,200}>.*?</\1>"


def words(prompt: str) -> str:
    """A prompt from where the user's own words begin or, if it is all pasted, from its line of error."""
    text = _past_role(prompt.strip())
    if text[:1] == "[" and (images := re.match(_IMAGES, text)):
        text = text[images.end() :] or text
    if is_output(text):
        text = _beside_paste(text) or _error_line(text) or text
    elif "\n#" in text[:_LEAD_IN_CHARS]:
        text = _past_lead_in(text)
    return substance.cut(text)


def is_output(text: str) -> bool:
    """Whether a text begins as a command line or a program's output, and not as a sentence."""
    line = text.lstrip()[:_LINE_CHARS].partition("\n")[0]
    if "://" in line or "`" in line[3:]:
        line = line if line.startswith("```") else _NAMES.sub("it", line)
    if substance.is_pasted(line) or _SCREEN.search(line[:40]) or (":" in line and re.match(_LEVEL, line)):
        return True
    tokens = line.split()
    signs = sum(bool(_MACHINE_WORD.search(token)) for token in tokens)
    return signs >= 2 and signs * 5 >= len(tokens) * 2


def has_output(text: str) -> bool:
    """Whether a text begins with a program's output, or has a screen, a block of code or a checklist in it."""
    return is_output(text) or bool(_SCREEN.search(text)) or "- [ ]" in text or "- [x]" in text


def is_all_typed(text: str) -> bool:
    """Whether a short text has no pasted line or document in it."""
    lines = filter(str.strip, text.splitlines())
    return not has_output(text) and not any(line.startswith("#") or is_output(line) for line in lines)


def _past_role(text: str) -> str:
    """The text after an opening such as "You are a senior developer.", if a task follows."""
    if not (role := re.match(_ROLE, text[:80])):
        return text
    for start, end in substance.spans(text[:_READ_CHARS]):
        sentence = text[start:end]
        is_label = sentence.startswith("#") or sentence.rstrip("*").endswith(":")
        if (
            start < role.end()
            or re.match(_MORE_ROLE, sentence)
            or (is_label and substance.weight(sentence) < 1)
        ):
            continue
        return text[start:] if substance.names_a_task(text[start:]) else text
    return text


def _past_lead_in(text: str) -> str:
    """A pasted document from its title, where only words such as "take a look at:" come before it."""
    lead_in, _, rest = text.partition("\n#")
    title = rest.lstrip("# ")
    first_line = lead_in.partition("\n")[0]
    is_empty = first_line.rstrip().endswith((":", "：")) and substance.weight(first_line) < 0.5
    return (
        title
        if is_empty and "```" not in lead_in and substance.weight(title.partition("\n")[0]) >= 2
        else text
    )


def _beside_paste(text: str) -> str:
    """The last paragraph if it was typed, or else what follows the blocks that the text opens with."""
    last = text[-_READ_CHARS:].rpartition("\n\n")[2]
    is_short = last != text and last.count("\n") < 2 and typed_length(last) <= _SHORT_PARAGRAPH
    after = text
    while block := re.match(_ENCLOSED, after[: _READ_CHARS * 2]):
        after = after[block.end() :].lstrip()
    for piece in (after if after != text else "", last if is_short and not last.startswith(" ") else ""):
        if piece and not is_output(piece) and substance.names_a_task(piece):
            return piece
    return ""


def _error_line(text: str) -> str:
    found = re.search(_ERROR_LINE, text[:_READ_CHARS])
    return text[found.start(1) :] if found else ""
