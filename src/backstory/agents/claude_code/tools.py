"""Claude Code's tool calls, and what their results tell: failures, commits, and the user's answers and refusals."""

import re
from collections.abc import Iterator
from typing import Any

from backstory.agents.claude_code.prompts import unwrapped
from backstory.agents.claude_code.records import Block, Call, Record, Session
from backstory.agents.kit import commits
from backstory.agents.kit.actions import did, is_own_tool
from backstory.agents.kit.events import REFUSED, Did, Event, Failed, Injected, Said
from backstory.agents.kit.jsonl import loose, text_of
from backstory.agents.kit.thread import note_open
from backstory.text import lazy

_POLLS = ("BashOutput", "TaskOutput")
# Other vendors' models number their calls, as in `call_1` or `functions.Bash:3`.
_NUMBERED = lazy.pattern(r".{0,11}|[A-Za-z_.-]+(?:[_:-]\d{1,5}){1,3}")
_REFUSAL = lazy.pattern(
    r"(?:The user doesn't want to (?:proceed|take)|Permission for this tool use was denied)"
    r"(?:[^\n]*?[Tt]he user said:\s((?s:.*)))?"
)
_AFTER_REASON = "\n\nNote: The user's next message may contain"
_ANSWER = lazy.pattern(
    r'(?:: |, )"(.+?)"="(.*?)"(?=, "|\. You can now| user notes:| selected |\.?\Z)', re.DOTALL
)
_PARTLY_ANSWERED = lazy.pattern(r'^- "(.+)"\n +(?:Answer: (.*))?', re.MULTILINE)
_TASK = lazy.pattern(r"background[^\n]{0,40}? with ID: ([\w-]+)")
_TASK_FAILED = lazy.pattern(r"<exit_code>-?[1-9]|<status>failed</status>")
_TASK_NAME = lazy.pattern(r"<(task-id|shell-id|tool-use-id)>([^<]*)<")
_TAG = lazy.pattern(r"<(\w+)>[^<\n]*</\1>|</?(?:output|stdout|stderr)>")


def call(record: Record, block: Block, thread: Session, at: int | None) -> Did | Said:
    # A record's id is unique, and the same in a fork's copy.
    key = f"{record.uuid}/{block.id}" if _NUMBERED.fullmatch(block.id) else block.id
    arguments = loose(block.input)
    if block.name == "ExitPlanMode" and (plan := text_of(arguments.get("plan"))):
        # The user reads a plan as a reply, and it is where decisions are written down.
        return thread.said(key, "assistant", plan, at, "plan")
    action = thread.did(did(thread.session, key, block.name, arguments, at))
    if awaited := _awaited(action, arguments) or (None if key == block.id else Call(key, "failure")):
        note_open(thread.calls, block.id, awaited)
    return action


def _awaited(action: Did, arguments: Any) -> Call | None:
    if action.tool == "Bash" and isinstance(arguments, dict) and arguments.get("run_in_background"):
        return Call(action.key, "task", commits.gist(action.text))
    if action.tool in _POLLS and isinstance(arguments, dict):
        return Call(action.key, "poll", str(arguments.get("task_id") or arguments.get("bash_id"))[:64])
    if action.tool == "AskUserQuestion":
        return Call(action.key, "answers")
    if is_own_tool(action.tool):
        return Call(action.key, "recall")
    gist = commits.gist_of(action)
    return Call(action.key, "commits", gist) if gist else None


def result(record: Record, block: Block, thread: Session, at: int | None) -> Iterator[Event]:
    """For a result that is an error, or whose call is awaited."""
    call = thread.calls.pop(block.tool_use_id, None) or Call(block.tool_use_id, "failure")
    if call.awaits == "failure" and not block.is_error:
        return
    output, key = text_of(loose(block.content)), f"{record.uuid}/{block.tool_use_id}"
    if block.is_error and (refusal := _REFUSAL.match(output)):
        yield Failed(thread.session, call.key, REFUSED)
        reason = unwrapped((refusal[1] or "").partition(_AFTER_REASON)[0])
        if call.awaits == "answers" and "Questions asked" in reason:  # Claude Code's wording, not the user's
            yield from thread.asked(key, _PARTLY_ANSWERED.findall(reason), at)
        elif reason:
            yield thread.said(key, "user", reason, at, "rejection")
        return
    if block.is_error:
        yield Failed(thread.session, call.key, output)
    elif call.awaits == "recall":
        yield Injected(thread.session, output, at)
    elif call.awaits == "answers":
        yield from thread.asked(key, _answers(loose(record.tool_use_result), output), at)
    elif call.awaits == "task" and (task := _TASK.search(output)):
        note_open(thread.tasks, task[1], call)
    elif call.awaits == "poll" and (started := thread.tasks.get(call.detail)):
        failed, output = bool(_TASK_FAILED.search(output, 0, 500)), _TAG.sub("", output)
        if failed:
            yield Failed(thread.session, started.key, output)
        yield from made(started, output, thread, at, failed=failed)
    if call.awaits == "commits":
        yield from made(call, output, thread, at, failed=bool(block.is_error))


def _answers(result: Any, output: str) -> list[tuple[str, str]]:
    """Each question with the user's choice and notes. A sub-agent's log has them only in the model's text."""
    if not isinstance(result, dict) or not isinstance(result.get("answers"), dict):
        return _ANSWER.findall(output[:20_000])
    notes = {question: each.get("notes") for question, each in (result.get("annotations") or {}).items()}
    return [
        (question, f"{text_of(result['answers'].get(question))}\n{text_of(notes.get(question))}".strip())
        for question in result["answers"] | notes
    ]


def made(call: Call, output: str, thread: Session, at: int | None, *, failed: bool = False) -> Iterator[Did]:
    for action in commits.made(thread.session, call.key, call.detail, output, at, failed=failed):
        if action.form != "pull_request" or is_new_pull_request(action.text, thread):
            yield thread.did(action)


def is_new_pull_request(url: str, thread: Session) -> bool:
    """Notes a pull request, which the log names again and again."""
    number = url.rstrip("/").rpartition("/")[2][:12]
    is_new = number not in thread.pull_requests
    thread.pull_requests.add(number)
    return is_new


def notified(text: str, thread: Session) -> Iterator[Failed]:
    """The failure of a background task, if this text is the notice of one."""
    head = text[:2000].partition("<summary>")[0]
    if head.startswith(("<task-notification>", "<bash-notification>")) and _TASK_FAILED.search(head):
        names = dict(_TASK_NAME.findall(head))
        started = thread.tasks.get(names.get("task-id") or names.get("shell-id") or "")
        if key := started.key if started else names.get("tool-use-id"):
            yield Failed(thread.session, key, "")
