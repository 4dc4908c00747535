"""Well-formed inputs for the fuzzer to start from, each with the name of the sample that it stands for."""

import json
import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import apsw

from backstory.agents import AGENTS

Seed = tuple[str, bytes]

SAMPLES = Path(__file__).parents[1] / "samples"
DATABASES = {
    ".local/share/opencode/opencode.db": "opencode",
    ".local/share/opencode/opencode-2.db": "opencode",
    ".zcode/cli/db/db.sqlite": "zcode",
    ".config/Cursor/User/globalStorage/state.vscdb": "cursor",
    ".hermes/state.db": "hermes",
}
_LINES = 8
_WHOLE_BYTES = 30_000

_NOTES = b"""---
name: deploys
description: When we deploy: never on Fridays
metadata: {type: feedback}
---
# Task group
applies_to: cwd=/srv/shop; reuse_rule=always
<!-- a template -->
## Gemini Added Memories
- Deploys are on Tuesdays [Task 1]
  and need a review
\xc2\xa7
1. Use `pnpm`
```
# no heading
```
"""
MEMORY_FILES = {
    ".claude/projects/-home-dev-code-acme/memory/MEMORY.md": "claude-code",
    ".claude/projects/-home-dev-code-acme/memory/deploy-day.md": "claude-code",
    ".codex/memories/MEMORY.md": "codex",
    ".gemini/GEMINI.md": "gemini",
    ".grok/memory/MEMORY.md": "grok",
    ".hermes/memories/USER.md": "hermes",
}
MEMORY = [(name, _NOTES) for name in MEMORY_FILES]
QUERIES = [
    ("query", text.encode())
    for text in (
        'deploy "the export" -staging OR test* src/app.py',
        "Why don't we use v1.0.21 of parseHTTPRequest, as we discussed last time?",
        "上次我们讨论的Redis缓存，以后不要用npm",
        "No, never run `make deploy` on Fridays.\n```\nTraceback\n```",
    )
]
ENTRIES = [
    {
        "text": "Deploys are on Tuesdays\nSo that someone is in.",
        "kind": "decision",
        "cues": ["ship it"],
        "cwd": "/srv/shop",
    },
    {
        "id": "ent_00000000000a",
        "text": "Use npm",
        "everywhere": True,
        "status": "superseded",
        "superseded_by": "ent_00000000000b",
    },
    {
        "id": "ent_00000000000b",
        "text": "Use pnpm",
        "everywhere": True,
        "supersedes": "ent_00000000000a",
        "pinned": True,
    },
    {
        "text": "Prefer uv",
        "domain": "python",
        "created_at": "2025-03-01T10:00:00Z",
        "sources": ["trn_0123456789abcdef"],
    },
    {
        "text": "Café",
        "cwd": "C:\\shop",
        "remote": "git@example.com:a/b.git",
        "author": "codex",
        "imported_from": "codex",
    },
]
IMPORTS = [("entries", "".join(f"{json.dumps(each)}\n" for each in ENTRIES).encode())]
_JSON = json.dumps(
    {"hooks": {"Stop": [{"hooks": [{"command": "é"}]}]}, "mcpServers": {"a": {}}, "mcp": {}}, indent=2
)
CONFIGURATIONS = {
    "json": [_JSON, '{"permissions":{"allow":["Read"]}}'],
    "jsonc": [f"// mine\n{_JSON}", '{ /* a */ "mcp": {"a": [1,],}, // b\r\n}'],
    "toml": [
        '# mine\nmodel = "a"\n\n[mcp_servers.a]\nargs = ["b"] # c\n\n[[d]]\ne = 1',
        "mcp_servers = {a.b = 1}\n",
    ],
    "yaml": [
        "# mine\na: &x {b: [1]}\nc: *x\nmemory:\n  provider: ''\nmcp_servers:\n  d:\n    e: |\n      f\n",
        "hooks: {}\n",
    ],
}
SETTINGS = [
    (
        "config",
        b'depth = "deep"\nrecall = true\nprompt_min_score = 0.5\nrecall_timeout = 10\ndomain = "python"\n',
    ),
    (
        "config",
        b"exclude_directories = ['~/a']\nexclude_agents = ['pi']\nredact_patterns = ['k-(?P<secret>\\d+)']\n",
    ),
]


def furnish(home: Path) -> None:
    """Gives a home every agent's sample."""
    for sample in SAMPLES.glob("*/home"):
        shutil.copytree(sample, home, dirs_exist_ok=True)
    first, second, zcode, cursor, hermes = (home / name for name in DATABASES)
    for name in (*DATABASES, *MEMORY_FILES):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(SAMPLES / "opencode" / "home-v2" / first.relative_to(home), second)
    shutil.copy(first, zcode)
    for path, scripts in ((cursor, "cursor/*.sql"), (hermes, "hermes/*.sql")):
        with closing(apsw.Connection(str(path))) as db:
            for script in sorted(SAMPLES.glob(scripts), reverse=True):  # the schema first
                db.execute(script.read_text("utf-8"))


def logs(home: Path) -> Iterator[Seed]:
    """Small files whole, and of the others their first line with each run of a few more."""
    for agent in AGENTS:
        for source in agent.layout.logs({"HOME": str(home)}):
            path = Path(source.path)
            name = f"{agent.name} {path.relative_to(home)}"
            if path.suffix == ".jsonl":
                first, *rest = (line for line in path.read_bytes().splitlines(True) if len(line) < 3500)
                for start in range(0, len(rest) + 1, _LINES):
                    yield name, b"".join([first, *rest[start : start + _LINES]])
            elif path.suffix in (".json", ".txt", ".zst") and path.is_file() and source.size < _WHOLE_BYTES:
                yield name, path.read_bytes()


def rows(home: Path) -> Iterator[Seed]:
    for name in DATABASES:
        with closing(apsw.Connection(str(home / name))) as db:
            tables = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND NOT wr AND name NOT GLOB 'sqlite*'"
            for (table,) in db.execute(tables).fetchall():
                if not any(
                    word in table.lower() for word in ("session", "message", "part", "kv", "composer")
                ):
                    continue
                columns = [
                    column for (column,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))
                ]
                for rowid, *cells in db.execute(f'SELECT rowid, * FROM "{table}"'):
                    row = json.dumps(dict(zip(columns, cells, strict=True)), default=bytes.decode)
                    yield f"{name} {table} {rowid}", row.encode()


def payloads() -> Iterator[Seed]:
    """Each sample for its own agent, and one prompt in every dialect for all."""
    for path in sorted(SAMPLES.glob("*/hooks/*.json")):
        if not any(word in path.name.lower() for word in ("reply", "tool")):
            yield path.parts[-3], path.read_bytes()
    prompt = "As we discussed last time, when do we deploy the export?"
    common = {"cwd": "/home/dev/code/acme", "prompt": prompt, "session_id": "s", "sessionId": "s"}
    for agent in (*(each.name for each in AGENTS), "another"):
        for event in ("UserPromptSubmit", "SessionStart", "pre_llm_call"):
            fields = {"hook_event_name": event, "hookEventName": event, "extra": {"user_message": prompt}}
            neutral = {"event": "prompt", "session": "s", "holds": ["rcl_0123456789ab"]}
            yield agent, json.dumps(common | fields | neutral).encode()
