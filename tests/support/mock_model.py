"""A scripted model. As a program, it serves on loopback while one command runs, in a new network namespace.

A step of the script is {"say": text}, {"call": MCP tool, "arguments": {…}}
or {"use": the agent's own tool, "arguments": {…}}.
The last step repeats. A protocol is a row of PROTOCOLS.
"""

import fcntl
import json
import os
import pty
import select
import signal
import socket
import struct
import subprocess
import sys
import termios
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import ClassVar

PORT = 8787  # always free, as each run has its own network
URL = f"http://127.0.0.1:{PORT}"


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def _events(*events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def anthropic_messages(request, step):
    if "say" not in step:
        block = {
            "type": "tool_use",
            "id": _id("toolu"),
            "name": step.get("use") or f"mcp__backstory__{step['call']}",
            "input": {},
        }
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["arguments"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["say"]}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": request["model"]}
    reason = "end_turn" if "say" in step else "tool_use"
    return _events(
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    )


def openai_responses(request, step):
    if "call" in step:
        item = {"type": "function_call", "id": _id("fc"), "call_id": _id("call"), "name": step["call"]}
        item |= {"namespace": "mcp__backstory", "arguments": json.dumps(step["arguments"])}
    elif "use" in step:
        item = {"type": "function_call", "id": _id("fc"), "call_id": _id("call"), "name": step["use"]}
        item["arguments"] = json.dumps(step["arguments"])
    else:
        item = {"type": "message", "id": _id("msg"), "role": "assistant", "phase": "final_answer"}
        item["content"] = [{"type": "output_text", "text": step["say"]}]
    return _events(
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": _id("resp")}},
    )


PROTOCOLS = {"/v1/messages": anthropic_messages, "/v1/responses": openai_responses}


class Handler(BaseHTTPRequestHandler):
    """A protocol's subclass takes its replies from the steps, and records the requests."""

    steps: ClassVar = []
    requests: ClassVar = []

    def next_step(self):
        return self.steps.pop(0) if len(self.steps) > 1 else self.steps[0]

    def body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def reply(self, content_type, text):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


class Streams(Handler):
    def do_POST(self):
        body = self.body()
        if protocol := PROTOCOLS.get(self.path.partition("?")[0]):
            self.requests.append(request := json.loads(body))
            self.reply("text/event-stream", protocol(request, self.next_step()))
        else:
            self.send_error(404)


def raise_loopback():
    assert not any(name.startswith(("eth", "en", "wl")) for _, name in socket.if_nameindex()), "not isolated"
    set_flags, up = 0x8914, 0x1  # SIOCSIFFLAGS, IFF_UP
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def run_headless(command, env):
    result = subprocess.run(
        command,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        check=False,
    )
    return {"status": result.returncode, "stdout": result.stdout, "stderr": result.stderr}


def _holds(folder, text):
    try:
        return any(text.encode() in path.read_bytes() for path in Path(folder).iterdir() if path.is_file())
    except FileNotFoundError:
        return False


def run_in_terminal(command, env, folder, text):
    """Kills the command once a file in `folder` holds `text`, so that no hook runs at its end."""
    child, terminal = pty.fork()
    if not child:
        termios.tcsetwinsize(0, (40, 120))
        os.execvpe(command[0], command, env | {"TERM": "xterm-256color"})
    screen, deadline = b"", time.monotonic() + 60
    try:
        while not _holds(folder, text) and time.monotonic() < deadline:
            if select.select([terminal], [], [], 0.1)[0]:
                screen += (output := os.read(terminal, 1 << 16))
                if b"\x1b[6n" in output:  # where is the cursor?
                    os.write(terminal, b"\x1b[1;1R")
    except OSError:
        pass  # it ended by itself; the screen says why
    os.killpg(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return {"status": int(not _holds(folder, text)), "stdout": screen.decode(errors="replace"), "stderr": ""}


def main(handler):
    job = json.load(sys.stdin)
    handler.steps += job["steps"] or [{"say": "Done."}]
    raise_loopback()
    threading.Thread(
        target=ThreadingHTTPServer(("127.0.0.1", PORT), handler).serve_forever, daemon=True
    ).start()
    run = run_in_terminal if job["until"] else run_headless
    json.dump({**run(job["command"], job["env"], *job["until"]), "requests": handler.requests}, sys.stdout)


if __name__ == "__main__":
    main(Streams)
