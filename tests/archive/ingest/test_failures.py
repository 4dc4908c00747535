import pytest

from backstory.archive.ingest.failures import failure_line

TOKEN = "ghp_" + "aB3dE6gH9jK2" * 3
PASSED = "".join(f"ok  \tshop/errors/part{n}\t0.1s\n" for n in range(900))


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
