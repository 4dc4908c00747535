"""The scripted model over the Gemini API. As a program, it works as `mock_model` does.

A step is {"say": text}, {"call": MCP tool, "arguments": {…}} or {"use": the agent's own tool, "arguments": {…}}.
A request that is not streamed asks for a summary; it takes no step and is not recorded.
"""

import json

from support import mock_model

SUMMARY = "<state_snapshot>A scripted summary</state_snapshot>"


def generated(step):
    if "say" in step:
        part = {"text": step["say"]}
    else:
        name = step.get("use") or f"mcp_backstory_{step['call']}"
        part = {"functionCall": {"name": name, "args": step["arguments"]}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": step.get("tokens", 9000), "candidatesTokenCount": 10}
    return json.dumps({"candidates": [candidate], "usageMetadata": usage})


class Generation(mock_model.Handler):
    def do_POST(self):
        body, method = self.body(), self.path.partition("?")[0].rpartition(":")[2]
        if method == "streamGenerateContent":
            self.requests.append(json.loads(body))
            self.reply("text/event-stream", f"data: {generated(self.next_step())}\n\n")
        elif method == "generateContent":
            self.reply("application/json", generated({"say": SUMMARY}))
        else:
            self.send_error(404)


if __name__ == "__main__":
    mock_model.main(Generation)
