"""Finding standing rules and corrections in what a user typed, in English and Chinese.

A pattern must match from the start of a sentence: further in, the same words mostly describe a program.
"""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from backstory.text import lazy
from backstory.text.phrasing.typed import sentences
from backstory.text.subjects import subject_terms
from backstory.text.terms import terms, typed_length

_MAX_LENGTH = 300


class Statement(NamedTuple):
    text: str  # without the words that only lead up to it
    quotation: str
    strength: Literal["rule", "correction"]
    weight: int
    forbids: bool
    everywhere: bool


def _pattern(source: str) -> re.Pattern[str]:
    return lazy.pattern(source.replace("'", "['’]?"), re.IGNORECASE)


# What one tells a colleague to do. "Always return", "never show" and the like specify a feature.
_WORK = """activate add amend answer apply ask assume avoid branch build bump bypass call change check
comment commit confirm create delete deploy disable do document double.check drop edit explain follow force
format give go guess hard-?code import include indent install introduce keep kill leave link lint make
mention merge mock modify name open overwrite paste pin prefer prefix publish pull push put read rebase
refactor reformat release remove rename reply respond restart rewrite run share sign skip speak squash stage
start store suggest tag talk tell test touch update upgrade use verify wait work wrap write"""
_VERB = rf"(?:{'|'.join(_WORK.split())}|git|sudo)\b"
_DONT = r"(?:don't|do not)"
_ORDER = rf"(?:please |just |only |always |never |{_DONT} |let's |(?:you|we) (?:should |must )?|i want you to )*{_VERB}"
_HERE = r"(?:in|for|on) (?:this|our) (?:repo|repository|project|codebase|monorepo|team)"
_ALL = r"(?:in|for|across) (?:all|any|every)(?: of)?(?: my| our)? (?:repo|repositorie|project)s?\b"
_HENCEFORTH = r"(?:from now on|from here on(?: out)?|going forward|in (?:the )?future|as a (?:general )?rule)"
_ZH_HERE = "(?:在?(?:这个|本|我们的?)(?:项目|仓库|代码库|团队)[里中]?)"
_ZH_WORK = (
    "(?:用|提交|推送|运行|跑|执行|改|删|写|加|动|碰|合并|部署|安装|回复|回答|问|确认|测试|检查|引入|放|命名|发布|"
    "push|commit|merge|rebase)"
)

_LEAD_IN = _pattern(
    r"(?:(?:(?:no|nope|ok|okay|yes|yeah|ugh|hey|wait|thanks|good|great|again|note|important|rule|reminder"
    r"|one more thing|for the record|for future reference)\s*[,:!—–-]+"
    r"|(?:and|also|but|oh|so|btw|fyi|please|pls|remember(?: to| that)?|keep in mind(?: that)?|make sure (?:to|you)"
    r"|i(?:'ve| have)? (?:already )?(?:told you|said)(?: before| already)?(?: to)?)\b[,:]?"
    r"|(?:不对|不是|不行|好的?|对了|另外|还有|注意|我说过了?)[，,：:]|请?记住[，,：:]?|请)\s*)*"
)
# A weight, words of which every match holds one, and a pattern. The words spare most prompts its slow compiling.
_RULES = (
    (3, "from going future rule", rf"(?:{_HENCEFORTH}),? {_ORDER}|{_ORDER}.* {_HENCEFORTH}\W*$"),
    (
        3,
        "ever always",
        rf"(?:(?:{_HERE}|{_ALL}),? )?(?:please )?(?:never(?:,? ever)?|always|{_DONT} ever) {_VERB}",
    ),
    (
        2,
        "always never",
        rf"(?:{_HERE},? )?(?:(?:you|we) (?:should|must)|we|i want you to) (?:always|never) {_VERB}",
    ),
    (
        2,
        "repo project codebase team",
        rf"(?:{_HERE}|{_ALL}),? (?:we (?:only |{_DONT} )?|{_DONT} |only ){_VERB}",
    ),
    (2, "repo project", rf"(?:for|in|across) all (?:of )?my (?:repo|repositorie|project)s,? {_ORDER}"),
    (
        2,
        "repo project codebase team",
        rf"(?:{_DONT} {_VERB}|we (?:only |{_DONT} )?use\b|(?:only )?use\b).* (?:{_HERE}|{_ALL})",
    ),
    (2, "ever time", rf"(?:whenever|every time|any ?time) you [^,]{{3,80}}, {_ORDER}"),
    (2, "always never", rf"(?:when|before|after) (?:you |\w+ing\b)[^,]{{0,80}},? (?:always|never) {_VERB}"),
    (
        1,
        "prefer want",
        rf"i (?:always|generally|usually) prefer |i (?:never|always) want you to |i {_DONT} ever want you to ",
    ),
    (
        3,
        "以后 今后 往后 从现在",
        rf"{_ZH_HERE}?[，,]?(?:以后|今后|往后|从现在(?:开始|起)|从今以后)(?!再|可能|会|有|要是|如果|的)"
        rf"(?:.{{0,20}}(?:都|一律|不要|别|必须|统一|记得|请|先|只).{{0,16}})?[，,]?{_ZH_WORK}",
    ),
    (
        3,
        "永远 绝对 任何",
        rf"{_ZH_HERE}?[，,]?(?:永远|绝对|任何时候|任何情况下)都?(?:不要|别|不能|不许|不准).{{0,16}}{_ZH_WORK}",
    ),
    (2, "禁止 严禁 始终 一律", rf"{_ZH_HERE}?[，,]?(?:禁止|严禁|始终|一律)(?!用户).{{0,12}}{_ZH_WORK}(?!户)"),
    (
        2,
        "项目 仓库 代码库 团队",
        rf"{_ZH_HERE}[，,]?.{{0,10}}(?:不要|不准|不|只|必须|统一|一律|都).{{0,8}}{_ZH_WORK}(?!户|不)",
    ),
    (2, "每次", rf"每次.{{1,20}}(?:都要|都必须|必须|都得|记得).{{0,12}}{_ZH_WORK}"),
)
_RULE_PATTERNS = [(weight, words.split(), _pattern(source)) for weight, words, source in _RULES]
_CORRECTION = _pattern(
    rf"(?:{_DONT}|not to) {_VERB}|stop \w+ing\b|(?:we )?use .{{1,60}}\b(?:not|instead of|rather than) "
    rf"|we {_DONT} use |(?:不要|别)再?.{{0,8}}{_ZH_WORK}|要?用.{{1,30}}(?:不要用|别用|而不是|不是)"
)
# A question, a reason for a task, something for the task at hand, or something that only the conversation explains.
_PASSING = _pattern(
    r"[?？吗呢:：]\W*$|, so (?!that|we|i|you|it|the)\w"
    r"|\b(?:for now|right now|this time|yet|today|tonight|until|for the moment"
    r"|(?:this|that) (?:task|pr|session|chat|conversation|change|one|file|function|test|ticket|branch|case|way))\b"
    rf"|^(?:\S+ ){{0,4}}?{_VERB} (?:it|that|this|them|those|these|so)(?:\W*$| (?:again|to|in|on|like|for|when|if)\b)"
    r"|暂时|这次|今天|先不|先别|这样|那样|这么|那么|这个文件|这个函数"
)
_FORBIDS = _pattern(rf"\b(?:never|{_DONT}|not to|stop)\b|不要|别|不能|不许|不准|禁止|严禁")
_EVERYWHERE = _pattern(rf"{_ALL}|所有(?:的)?(?:项目|仓库)")
_NEGATION = _pattern(
    rf"\b(?:never|{_DONT}|not|stop|instead of|rather than)\b|不要|别|不能|不许|不准|禁止|严禁|不是"
)
_FRAME = _pattern(rf"{_HERE}|{_ALL}|{_HENCEFORTH}|{_ZH_HERE}|以后|今后|永远|绝对|一律|始终")


def statements(prompt: str) -> list[Statement]:
    return [found for sentence in sentences(prompt) if (found := _statement(sentence))]


def _statement(sentence: str) -> Statement | None:
    if typed_length(sentence) > _MAX_LENGTH:
        return None
    lead_in = _LEAD_IN.match(sentence)
    text = sentence[lead_in.end() if lead_in else 0 :]
    weight = _weight(text)
    if not (weight or _CORRECTION.match(text)) or _PASSING.search(text):
        return None
    if not subject_terms(_FRAME.sub(" ", text)):
        return None
    text = re.sub(r"(?i)^not to\b", "don't", text).rstrip(";；!！ ")
    return Statement(
        text[0].upper() + text[1:],
        sentence,
        "rule" if weight else "correction",
        weight,
        forbids=bool(_FORBIDS.search(text)),
        everywhere=bool(_EVERYWHERE.search(text)),
    )


def _weight(text: str) -> int:
    """That of the first rule's pattern to match, or 0."""
    low = text.lower()
    for weight, words, pattern in _RULE_PATTERNS:
        if any(word in low for word in words) and pattern.match(text):
            return weight
    return 0


def essence(text: str, split: Callable[[str], list[str]] = terms) -> str:
    """The same for "never use npm here" and "stop using npm", and another for "always use npm"."""
    return "¬".join(" ".join(subject_terms(part, split)) for part in _NEGATION.split(_FRAME.sub(" ", text)))
