"""What agents run. It passes the payload to the worker, and imports the engine only when none answers.

Whatever is broken, it exits 0 within its deadline, having printed a whole reply or nothing.
"""

import gc
import os
import sys

from backstory.hook.watchdog import Watchdog, give_up, home
from backstory.system import plugin, worker_socket

_MAX_PAYLOAD_BYTES = 16 << 20
_WORKER_SECONDS = 0.3


def run(arguments: list[str]) -> None:
    """Answers the hook whose payload is on stdin, and exits."""
    words = [word for each in arguments for word in each.split("=", 1)]
    agent = "".join(words[words.index("--hook") + 1 :][:1]).lower()
    try:
        if not (agent.isascii() and agent.replace("-", "").replace("_", "").isalnum() and len(agent) <= 40):
            agent = "hook"
            raise OSError("--hook needs an agent's name, of letters, digits and dashes.")
        watchdog = Watchdog(agent)
        payload = sys.stdin.buffer.read(_MAX_PAYLOAD_BYTES + 1)
        if len(payload) > _MAX_PAYLOAD_BYTES:
            raise OSError(f"The hook's payload is over {_MAX_PAYLOAD_BYTES >> 20} MiB.")
        is_needless = plugin.FLAG in words and plugin.gives_way(agent)
        if not is_needless and not _ask_worker(agent, payload, watchdog):
            gc.disable()  # the engine's imports make many objects, and the process is soon over
            from backstory.hook.in_process import answer

            answer(agent, payload, watchdog)
    except BaseException as error:
        give_up(agent, error)
    os._exit(0)  # tearing down the interpreter would only keep the agent waiting


def _ask_worker(agent: str, payload: bytes, watchdog: Watchdog) -> bool:
    """Prints the worker's reply; returns False if there was none."""
    try:
        link = worker_socket.connect(home(), _WORKER_SECONDS)
        worker_socket.send(link, (worker_socket.version(), "hook", (agent, payload, dict(os.environ))))
        reply = worker_socket.receive(link)
    except OSError:
        return False
    if not isinstance(reply, str):
        return False
    watchdog.print(reply)
    worker_socket.send(link, True)  # only now is the recall recorded
    return True
