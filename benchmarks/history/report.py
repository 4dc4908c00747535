"""Printing a replay's figures, its misses, its wrong handovers and its replies."""

import textwrap
from collections.abc import Sequence

from benchmarks.history.labels import Prompt
from benchmarks.history.measures import Judged, Wanted, pooled, share
from benchmarks.history.replies import Reply
from benchmarks.history.timeline import PROMPT, Hook
from benchmarks.kit.runs import table


def figures(measure: str, judged: Sequence[Judged]) -> None:
    is_earlier = measure == "earlier"
    print("## Earlier work\n" if is_earlier else "## Entries\n")
    rows = [
        [
            name,
            str(pooled([each.met for each in some])),
            str(pooled([each.precision for each in some])),
            str(pooled([each.noise for each in some])),
            *(f"{each:.0f}" for each in tokens_a_session(some) if is_earlier),
        ]
        for name, some in [("Pooled", judged), *((each.history.name, [each]) for each in judged)]
    ]
    tokens = ["Tokens of earlier work a session", "All tokens a session"] if is_earlier else []
    table(["History", "Met", "Precision", "Noise", *tokens], rows)
    wanted = [need for each in judged for need in each.wanted]
    kinds = sorted({need.kind for need in wanted})
    table(
        ["Kind of need" if is_earlier else "Kind of entry", "Met"],
        [[kind, str(share(need.is_met for need in wanted if need.kind == kind))] for kind in kinds],
    )


def tokens_a_session(judged: Sequence[Judged]) -> tuple[float, float]:
    """The mean tokens of earlier work, and of all replies."""
    replies = [reply for each in judged for reply in each.replies]
    sessions = sum(len(each.history.sessions) for each in judged)
    quoting = sum(each.earlier_tokens for each in replies)
    return quoting / sessions, sum(each.tokens for each in replies) / sessions


def misses(judged: Judged) -> None:
    for need in judged.wanted:
        if not need.is_met:
            print(f"MISS {judged.history.name} {need.prompt.id} ({need.kind}) needed {', '.join(need.items)}")
            print(
                f"  prompt: {_short(need.prompt.text)}\n  need: {need.why}\n  reason: {_cause(judged, need)}\n"
            )


def _cause(judged: Judged, need: Wanted) -> str:
    """Why a need was not met, as far as the replies, the ledger and the gates tell."""
    turn = [each for each in judged.replies if each.hook.prompt == need.prompt]
    causes = [
        each.gates.get(item, "not among the candidates") for each in turn if each.gates for item in need.items
    ]
    so_far = (
        each.text
        for each in judged.replies
        if each.hook.prompt.session == need.prompt.session and each.hook.prompt.number <= need.prompt.number
    )
    if named := set(judged.history.sessions_named("\n".join(so_far))).intersection(need.items):
        causes.append(f"{', '.join(sorted(named))} named, but no turn quoted with its id")
    if others := [each.item for each in judged.handed if each.reply.hook.prompt == need.prompt]:
        causes.append(f"handed {', '.join(others)} instead")
    if need.handed_at:
        causes.append(f"handed too late, at {need.handed_at.id}")
    causes += [
        f"the prompt's hook was silent: {each.quiet}"
        for each in turn
        if each.quiet and each.hook.event == PROMPT
    ]
    return "; ".join(causes) or "not handed over"


def wrong(judged: Judged) -> None:
    for each in judged.handed:
        if not each.is_right:
            hook, score = each.reply.hook, f", score {each.score:.2f}" if each.score else ""
            print(f"WRONG {judged.history.name} {hook.prompt.id} got {each.item} at {_occasion(hook)}{score}")
            print(
                f"  prompt: {_short(hook.prompt.text)}\n  reason: {_objection(judged, hook.prompt, each.item)}\n"
            )


def _objection(judged: Judged, prompt: Prompt, item: str) -> str:
    """What the labels would have allowed, and what the entry or session is about."""
    history = judged.history
    if note := history.notes.get(item):
        welcome = ", ".join([*(prompt.relevant or ()), *prompt.acceptable]) or "no entry"
        return f"the labels allow {welcome}, and this says: {_short(note.text)}"
    related = ", ".join(
        each for each in history.sessions.values() if history.are_related(prompt.session, each)
    )
    opening = next(each for each in history.prompts.values() if each.session == item)
    return f"the labels relate {related or 'no session'}, and this began: {_short(opening.text)}"


def texts(judged: Judged) -> None:
    """Prints each reply that has text, with the needs that it was the first to meet."""
    for reply in judged.replies:
        if reply.text:
            prompt = reply.hook.prompt
            print(f"HANDED {judged.history.name} {prompt.id} at {_occasion(reply.hook)}")
            print(f"  prompt: {_short(prompt.text)}")
            for need in _met_by(judged, reply):
                print(f"  meets {need.prompt.id} ({need.kind}): {need.why}")
            print(textwrap.indent(reply.text, "  | "), end="\n\n")


def _met_by(judged: Judged, reply: Reply) -> list[Wanted]:
    items = {*reply.sessions, *reply.entries}
    return [
        need
        for need in judged.wanted
        if need.is_met and need.handed_at == reply.hook.prompt and items.intersection(need.items)
    ]


def _occasion(hook: Hook) -> str:
    if hook.is_tool_call:
        return f"{hook.event} {hook.payload['tool_name']} {_short(str(hook.payload['tool_input']))}"
    return hook.event


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 200 else f"{line[:199]}…"
