import pytest

from backstory.archive.ingest.failures import failure_line

TOKEN = "ghp_" + "aB3dE6gH9jK2" * 3
PASSED = "".join(f"ok  \tshop/errors/part{n}\t0.1s\n" for n in range(900))
TRACEBACK = (
    'Traceback (most recent call last):\n  File "a.py", line 9, in run\n    load(missing or 1)\n    ^^^^\n'
)


@pytest.mark.parametrize(
    ("before", "line", "after"),
    [
        (
            "Exit code 1\n> shop@1.0 build\n",
            "src/till.ts(4,2): error TS2304: Cannot find name 'tax'.",
            "\nFound 1 error.",
        ),
        (
            'Traceback (most recent call last):\n  File "a.py", line 1\n    raise_error()\n',
            "KeyError: 'tax'",
            "",
        ),
        (
            "=== RUN TestA\n    a_test.go:3: connecting\n--- PASS: TestA\n--- FAIL: TestB\n    ",
            "b_test.go:9: got 2, want 3",
            "\nFAIL",
        ),
        ("=== RUN TestB\n    ", "b_test.go:9: got 2, want 3", "\n--- FAIL: TestB\nFAIL"),
        (
            "    def test_error():\n>       assert 2 == 3\n",
            "E assert 2 == 3".replace(" ", "   ", 1),
            "\n1 failed",
        ),
        ("warning: unused\n", "error[E0425]: cannot find value `tax`", "\nerror: could not compile `shop`"),
        ("Auto-merging a\n", "CONFLICT (content): Merge conflict in a", "\nAutomatic merge failed"),
        (
            "To example.com:shop\n ",
            "! [rejected] main -> main (fetch first)",
            "\nerror: failed to push some refs",
        ),
        ("if (error) return invalid;\n", "cat: b.js: No such file or directory", ""),
        ("\x1b[31m", "fatal: not a git repository", "\x1b[0m\r\n"),
        (PASSED, "panic: no tax", "\nFAIL"),
        ("<tool_use_error>", "String not found.", "\nString: Error: mine</tool_use_error>"),
        (TRACEBACK, "jinja2.exceptions.TemplateNotFound: index.html", ""),
        (f"invalid option, ignored\n{TRACEBACK}", "StopIteration", "\nDone"),
        (TRACEBACK, 'db.OperationalError: server at "db", port 5432 failed: Connection refused', "\n1 error"),
        ("2 tests failed\nretrying\n", "connecting to 10.0.0.7:5432 failed with a reset", ""),
        ('psql:a.sql:1: NOTICE: table "b" does not exist\n', "psql:a.sql:4: ERROR: division by zero", ""),
        ("Exit code 2\n", "Nothing to brew", "\nGoodbye"),
        ("Exit code 1", "", ""),
    ],
    ids=lambda text: text[:12],
)
def test_the_line_that_tells_the_cause_is_kept(before, line, after):
    assert failure_line(before + line + after) == " ".join(line.split())


@pytest.mark.parametrize("before", ["", PASSED], ids=["head", "tail"])
def test_the_line_is_redacted(before):
    line = failure_line(f"{before}error: {TOKEN} was refused")
    assert line.startswith("error: ")
    assert "aB3dE6" not in line


def test_a_long_line_keeps_its_cause():
    start, cause = "Error response from daemon: ", "Bind for 0.0.0.0:8080 failed: port is already allocated"
    assert failure_line(f"{start}{'3f' * 32} {'x' * 80}") == f"{start}{'3f' * 6} {'x' * 80}"
    assert failure_line(f"cat: {'/deep' * 40}/a.txt: No such file") == "cat: .../a.txt: No such file"
    for words in range(12, 80):
        line = failure_line(f"{start}{'driver ' * words}({'3f' * 32}): {cause}")
        assert (line.startswith(start), line.endswith(f"driver … {cause}"), len(line) <= 160) == (True,) * 3
