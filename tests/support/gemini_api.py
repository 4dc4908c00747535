"""The scripted model over the Gemini API. As a program, it works as `mock_model` does.

A step is {"say": text}, {"call": MCP tool, "arguments": {…}} or {"use": the agent's own tool, "arguments": {…}}.
A request that is not streamed asks for a summary; it takes no step and is not recorded.
"""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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


def serve(steps, requests):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            method = self.path.partition("?")[0].rpartition(":")[2]
            if method == "streamGenerateContent":
                requests.append(json.loads(body))
                step = steps.pop(0) if len(steps) > 1 else steps[0]
                self._send("text/event-stream", f"data: {generated(step)}\n\n")
            elif method == "generateContent":
                self._send("application/json", generated({"say": SUMMARY}))
            else:
                self.send_error(404)

        def _send(self, content_type, text):
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", mock_model.PORT), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()


def main():
    job, requests = json.load(sys.stdin), []
    mock_model.raise_loopback()
    serve(job["steps"] or [{"say": "Done."}], requests)
    run = mock_model.run_in_terminal if job["until"] else mock_model.run_headless
    json.dump({**run(job["command"], job["env"], *job["until"]), "requests": requests}, sys.stdout)


if __name__ == "__main__":
    main()
