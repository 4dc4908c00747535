"""The lines of made-up Claude Code and Codex sessions."""

import base64
import json
import random
import time
import uuid
from collections import Counter
from collections.abc import Iterator

from benchmarks.kit.corpus_text import Writer, sample

_USAGE = (
    '"usage":{"input_tokens":3,"cache_creation_input_tokens":4125,"cache_read_input_tokens":34569,'
    '"output_tokens":509,"service_tier":"standard","cache_creation":{"ephemeral_1h_input_tokens":4125,'
    '"ephemeral_5m_input_tokens":0}}'
)
_FAILURES = 0.05


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


class Log:
    """One session. `shares` counts the bytes of dialogue, tool input and tool output."""

    def __init__(self, rng: random.Random, writer: Writer, cwd: str, at: float, shares: Counter[str]) -> None:
        self.rng, self.writer, self.cwd, self.at, self.shares = rng, writer, cwd, at, shares
        self.id = self.new_id()
        self.last = ""
        self.lines = 0

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def stamp(self) -> str:
        self.at += self.rng.random() * 4
        return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(self.at)) + f".{int(self.at % 1 * 1000):03}Z"

    def counted(self, share: str, text: str) -> str:
        self.shares[share] += len(text)
        return text

    def noise(self, size: int) -> str:
        return base64.b64encode(self.rng.randbytes(size * 3 // 4)).decode()

    def conversation(self, prompts: int, replies: int, calls: int) -> Iterator[str]:
        later = ["prompt"] * (prompts - 1) + ["reply"] * replies + ["call"] * calls
        self.rng.shuffle(later)
        yield from self.opening()
        for index, kind in enumerate(["prompt", *later]):
            if index % 400 == 0:
                self.writer.change_topic()
            if kind == "call":
                yield from self.call()
            elif kind == "prompt":
                yield from self.prompt(self.writer.prose(sample(self.rng, 74, 565, 6680)))
            else:
                yield from self.reply(self.writer.prose(sample(self.rng, 105, 889, 3180)))

    def opening(self) -> Iterator[str]:
        raise NotImplementedError

    def prompt(self, text: str) -> Iterator[str]:
        raise NotImplementedError

    def reply(self, text: str) -> Iterator[str]:
        raise NotImplementedError

    def call(self) -> Iterator[str]:
        raise NotImplementedError


class ClaudeCode(Log):
    def path(self) -> str:
        slug = "".join(char if char.isascii() and char.isalnum() else "-" for char in self.cwd)
        return f".claude/projects/{slug}/{self.id}.jsonl"

    def _line(self, kind: str, fields: str) -> str:
        parent, self.last = self.last, self.new_id()
        return (
            f'{{"parentUuid":{_json(parent or None)},"isSidechain":false,"type":"{kind}",{fields},'
            f'"uuid":"{self.last}","timestamp":"{self.stamp()}","userType":"external","entrypoint":"cli",'
            f'"cwd":{_json(self.cwd)},"sessionId":"{self.id}","version":"2.1.235","gitBranch":"main"}}\n'
        )

    def _assistant(self, block: str) -> str:
        head = f'"model":"claude-opus-4-6","id":"msg_{self.rng.getrandbits(96):x}","type":"message"'
        message = f'{{{head},"role":"assistant","content":[{block}],"stop_reason":null,{_USAGE}}}'
        return self._line("assistant", f'"message":{message},"requestId":"req_{self.rng.getrandbits(96):x}"')

    def opening(self) -> Iterator[str]:
        yield f'{{"type":"permission-mode","permissionMode":"default","sessionId":"{self.id}"}}\n'

    def prompt(self, text: str) -> Iterator[str]:
        content = self.counted("dialogue", _json(text))
        yield self._line("user", f'"message":{{"role":"user","content":{content}}}')

    def reply(self, text: str) -> Iterator[str]:
        yield self._assistant(f'{{"type":"text","text":{self.counted("dialogue", _json(text))}}}')

    def call(self) -> Iterator[str]:
        rng, writer, call = self.rng, self.writer, f"toolu_{self.rng.getrandbits(96):x}"
        if rng.random() < 0.35:
            signature = self.noise(sample(rng, 700, 3500, 14000))
            yield self._assistant(f'{{"type":"thinking","thinking":"","signature":"{signature}"}}')
        tool = rng.choices(("Bash", "Read", "Edit", "Grep"), (40, 28, 22, 10))[0]
        path = f'"file_path":{_json(f"{self.cwd}/{writer.path()}")}'
        if tool == "Bash":
            arguments = _json({"command": writer.command(), "description": writer.prose(36)})
        elif tool == "Edit":
            old, new = writer.bulk(sample(rng, 250, 900, 3000)), writer.bulk(sample(rng, 600, 3000, 11000))
            arguments = f'{{{path},"old_string":{old},"new_string":{new}}}'
        else:
            arguments = (
                f"{{{path}}}" if tool == "Read" else _json({"pattern": writer.prose(12), "path": self.cwd})
            )
        arguments = self.counted("input", arguments)
        yield self._assistant(f'{{"type":"tool_use","id":"{call}","name":"{tool}","input":{arguments}}}')
        for _ in range(rng.randint(0, 5)):
            data = f'{{"type":"bash_progress","output":{writer.bulk(sample(rng, 330, 2600, 16000))}}}'
            yield self._line("progress", f'"data":{data},"toolUseID":"{call}"')
        output = writer.bulk(sample(rng, 800, 9000, 43000))
        self.shares["output"] += 2 * len(output)
        failed = _json(rng.random() < _FAILURES)
        block = f'{{"tool_use_id":"{call}","type":"tool_result","content":{output},"is_error":{failed}}}'
        copy = f'"toolUseResult":{{"stdout":{output},"stderr":"","interrupted":false}}'
        yield self._line("user", f'"message":{{"role":"user","content":[{block}]}},{copy}')


class Codex(Log):
    def path(self) -> str:
        return time.strftime(
            f".codex/sessions/%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S-{self.id}.jsonl", time.gmtime(self.at)
        )

    def _line(self, kind: str, payload: str) -> str:
        self.lines += 1
        return f'{{"timestamp":"{self.stamp()}","ordinal":{self.lines - 1},"type":"{kind}","payload":{{{payload}}}}}\n'

    def _item(self, fields: str) -> str:
        ids = f'"thread_id":"{self.id}","turn_id":"{self.last}"'
        return self._line("event_msg", f'"type":"item_completed",{ids},"item":{{{fields}}}')

    def _message(self, role: str, kind: str, text: str) -> str:
        return self._line(
            "response_item", f'"type":"message","role":"{role}","content":[{{"type":"{kind}","text":{text}}}]'
        )

    def opening(self) -> Iterator[str]:
        meta = {"id": self.id, "timestamp": self.stamp(), "cwd": self.cwd, "originator": "codex-tui"}
        meta |= {"cli_version": "0.147.0", "source": "cli", "history_mode": "paginated"}
        yield self._line(
            "session_meta", f'{_json(meta)[1:-1]},"base_instructions":{{"text":{self.writer.bulk(18000)}}}'
        )
        yield self._message("developer", "input_text", self.writer.bulk(9000))

    def prompt(self, text: str) -> Iterator[str]:
        self.last, content = self.new_id(), self.counted("dialogue", _json(text))
        yield self._line("event_msg", f'"type":"task_started","turn_id":"{self.last}"')
        yield self._line(
            "turn_context", f'"cwd":{_json(self.cwd)},"user_instructions":{self.writer.bulk(8000)}'
        )
        yield self._message("user", "input_text", content)
        yield self._item(
            f'"type":"UserMessage","id":"{self.new_id()}","content":[{{"type":"text","text":{content}}}]'
        )

    def reply(self, text: str) -> Iterator[str]:
        content = self.counted("dialogue", _json(text))
        yield self._item(
            f'"type":"AgentMessage","id":"{self.new_id()}","content":[{{"type":"Text","text":{content}}}]'
        )
        yield self._message("assistant", "output_text", content)

    def call(self) -> Iterator[str]:
        rng, writer, call = self.rng, self.writer, f"call_{self.rng.getrandbits(96):x}"
        thought = self.noise(sample(rng, 1100, 2800, 9000))
        yield self._line("response_item", f'"type":"reasoning","summary":[],"encrypted_content":"{thought}"')
        output, code = writer.bulk(sample(rng, 900, 8000, 30000)), int(rng.random() < _FAILURES)
        self.shares["output"] += 2 * len(output)
        if rng.random() < 0.15:
            head = f'"*** Begin Patch\\n*** Update File: {writer.path()}\\n'
            patch = head + writer.bulk(sample(rng, 1300, 4500, 12000))[1:]
            request = f'"type":"custom_tool_call","name":"apply_patch","input":{self.counted("input", patch)}'
        else:
            arguments = self.counted("input", _json(_json({"cmd": writer.command(), "workdir": self.cwd})))
            request = f'"type":"function_call","name":"exec_command","arguments":{arguments}'
        yield self._line("response_item", f'{request},"call_id":"{call}"')
        yield self._item(
            f'"type":"CommandExecution","id":"{call}","exit_code":{code},"aggregated_output":{output}'
        )
        result = f'"Wall time: 0.1 seconds\\nProcess exited with code {code}\\nOutput:\\n{output[1:]}'
        yield self._line(
            "response_item", f'"type":"function_call_output","call_id":"{call}","output":{result}'
        )
        yield self._line("event_msg", f'"type":"token_count","info":{{{_USAGE}}},"rate_limits":{{{_USAGE}}}')
