"""Telling when a prompt plainly corrects the agent. Answers to its questions and reports of bugs do not."""

import re

from backstory.text import lazy

ADVICE = (
    "> This prompt reads as a correction. If it holds a lasting lesson, verify it, "
    "then save it with Backstory's `remember`."
)

_READ_CHARS = 300
# Compiling a pattern costs more than all else here, so a prompt's first words decide whether it is needed.
_OPENING = lazy.pattern(
    r"(?i)(?:no+|nope|wrong|stop|wait|ugh|again|hey|actually|but|thats?|this is|you|youre|how many|why do you"
    r"|for the|i(?:'?ve| have| already| just| told| asked| said))\b"
)
_LEAD_IN = r"(?:(?:no+|nope|stop|wait|ugh|again|hey|actually|but)\b[\s,.!:—–-]*)*"
_ENGLISH = rf"""(?ix)
    {_LEAD_IN} (?:
        (?:that'?s|that\ is|this\ is|that\ was) \ (?:just\ |completely\ |totally\ )?
            (?: (?:wrong|incorrect|not\ (?:right|correct|true)) (?:\s*[,.!:;—–-]|$)
              | the\ wrong\ \w | not\ (?:how\ (?:we|it|you|this)|what\ i\ (?:asked|said|meant|told)) )
      | wrong (?:\ \w+)? \s*[,.!:;—–-]
      | i (?:'?ve|\ have)? \ (?:already\ |just\ )? (?:told|asked)\ you\ (?:not|never|to|before|already|twice|that)\b
      | i\ (?:already\ )?said\ (?:not|never|no|don'?t|to)\b
      | how\ many\ times\ (?:do\ i|have\ i|must\ i) | for\ the\ (?:last|third|\w+th)\ time\s*[,:]
      | (?:you|why\ do\ you)\ keep\ (?:on\ )?\w+ing\b
      | you (?:'?re|\ are)\ (?:wrong|(?:using|editing|running|looking\ at|in)\ the\ wrong)\b
      | you\ \w+\ (?:\w+\ ){{0,2}}the\ wrong\b
      | you\ (?:forgot|didn'?t|did\ not|skipped|ignored|broke|used|did)\b [^.!?\n]{{0,80}} \bagain\b
      | you\ (?:shouldn'?t\ have|should\ not\ have|should\ have|weren'?t\ supposed|were\ not\ supposed)\b
      | you\ were\ supposed\ to\b | you\ ignored\ (?:my|what\ i)\b
      | stop\ doing\ (?:that|this)\b )
    | (?:no+|nope|stop) \s*[,.!:—–-]+\s* (?:
        never\ (?!mind) | always\  | we\ (?:use|never|always|only|don'?t\ (?:use|do))\b
      | (?:use|it'?s|it\ is)\ [^.!?\n]{{1,60}} (?:,\ not|\ not|\ instead\ of)\ (?!yet|now)
      | you\ (?:forgot|can'?t|must|have\ to|misunderstood)\b )
"""
_CHINESE = r"""(?x)
    (?:不[，,]\s*|等等[，,]\s*)? (?:
        (?:不对|错了|不是这样的?|这样不对|这不对)(?:[，,。！!\s]|$)(?!我(?:说|搞|弄|记)错)
      | 你(?:又|怎么又|搞错|弄错|理解错|改错|用错|写错|不应该|不该)
      | 我(?:不是|已经|之前|早就|都)?(?:跟你|和你)?(?:说过|告诉过你)
      | (?:我都?|都)?(?:跟你)?说了?(?:多少|好几|几)[次遍] )
"""


def corrects(prompt: str) -> bool:
    start = prompt[:_READ_CHARS].replace("’", "'")
    if not start[:1].isascii():
        return bool(re.match(_CHINESE, start))
    return bool(_OPENING.match(start) and re.match(_ENGLISH, start))
