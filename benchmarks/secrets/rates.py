"""Rate redaction on invented forms: python -m benchmarks.secrets.rates [tuning | held-out] [--show]

Each form is filled five times. A secret is caught if neither its first nor its last eight characters survive, and a
look-alike is kept if nothing changes. Do not read the held-out set's failures.
"""

import argparse

from backstory.text.secrets.redact import redact
from benchmarks.secrets.forms import Example, examples

FILLINGS = 5


def leaks(example: Example) -> bool:
    """Whether the first or last eight characters of any secret in the example survive."""
    stored = redact(example.text)
    return any(secret[:8] in stored or secret[-8:] in stored for secret in example.secrets)


def is_changed(example: Example) -> bool:
    return redact(example.text) != example.text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["tuning", "held-out"], nargs="?", default="tuning")
    parser.add_argument("--show", action="store_true", help="list the forms that fail")
    arguments = parser.parse_args()
    for name, fails, verb in (("secrets", leaks, "redacted"), ("lookalikes", is_changed, "kept")):
        tried = examples(name, arguments.part, FILLINGS)
        failed = list(filter(fails, tried))
        good = len(tried) - len(failed)
        print(f"{name}: {len(tried) // FILLINGS} forms, {good}/{len(tried)} {verb} ({good / len(tried):.1%})")
        if arguments.show:
            for example in {example.form: example for example in failed}.values():
                print(f"  {redact(example.text)!r}")


if __name__ == "__main__":
    main()
