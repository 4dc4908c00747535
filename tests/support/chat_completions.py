"""The scripted model over OpenAI's chat completions. As a program, it works as `mock_model` does.

A step is {"say": text}, {"call": MCP tool, "arguments": {…}} or {"use": the agent's own tool, "arguments": {…}}.
It may add "tokens", the size of the context to report, and "tries", how often to try for a tool not yet offered.
A request that offers no tools, such as one for a title, takes no step and is not recorded,
unless the next step has "toolless".
"""

import json
import re
import time
import uuid

from support import mock_model

BASE_URL = f"{mock_model.URL}/v1"
MODEL = "mock"
ASIDE = "A scripted aside"


def tool_names(request):
    return [tool.get("function", tool).get("name", "") for tool in request.get("tools") or ()]


def _offered(request, tool):
    """Each agent spells an MCP tool's name in its own way."""
    return next((name for name in tool_names(request) if re.search(rf"backstory\W*_*{tool}$", name)), None)


def _message(request, step):
    if "say" in step:
        return {"role": "assistant", "content": step["say"]}, "stop"
    name = step.get("use") or _offered(request, step["call"]) or f"not_offered_{step['call']}"
    function = {"name": name, "arguments": json.dumps(step["arguments"])}
    call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"


def completion(request, step):
    """The reply's content type and body."""
    message, reason = _message(request, step)
    tokens = step.get("tokens", 900)
    usage = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
    head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 1, "model": MODEL}
    if not request.get("stream"):
        choices = [{"index": 0, "message": message, "finish_reason": reason}]
        return "application/json", json.dumps(
            {**head, "object": "chat.completion", "choices": choices, "usage": usage}
        )
    head["object"] = "chat.completion.chunk"
    chunks = [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    ]
    return "text/event-stream", "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])


class Completions(mock_model.Handler):
    def do_GET(self):
        if self.path.endswith("/v1/models"):
            models = [{"id": MODEL, "object": "model", "context_length": 128_000}]
            self.reply("application/json", json.dumps({"object": "list", "data": models}))
        else:
            self.send_error(404)

    def do_POST(self):
        body = self.body()
        if not self.path.partition("?")[0].endswith("/chat/completions"):
            self.send_error(404)
        elif tool_names(request := json.loads(body)) or self.steps[0].get("toolless"):
            self.requests.append(request)
            self.reply(*completion(request, self._step_for(request)))
        else:
            self.reply(*completion(request, {"say": ASIDE}))

    def _step_for(self, request):
        step = self.steps[0]
        if step.get("tries") and not _offered(request, step["call"]):
            step["tries"] -= 1
            time.sleep(0.5)
            return step
        return self.next_step()


if __name__ == "__main__":
    mock_model.main(Completions)
