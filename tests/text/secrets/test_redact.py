import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backstory.text.secrets import cues, readings
from backstory.text.secrets.cues import PATTERNS
from backstory.text.secrets.redact import built_in_spans, redact

KEYS = [pattern for pattern in PATTERNS if pattern.sample.startswith("use «") and pattern.reading == "key"]
BODY = "q7Rw2Zk9" + "Lm4Xv8Tb" + "1Nc6Hy3P" + "d5Gf0JsA"
BEGIN, END = "-----BEGIN PRIVATE" + " KEY-----", "-----END PRIVATE" + " KEY-----"

SECRETS = [
    "Wifi is pwd: «Zx81kkq77»",
    "pw: «Zx81!kkq» for it",
    f"{BEGIN}\\n«{BODY}\\n{BODY}\\nAb==»\\n{END}\\n",
    f"{BEGIN}\r\n  «{BODY}\r\n  {BODY}»\r\n  {END}",
    f"{BEGIN}\n«{BODY}\n{BODY}»\nand then it was cut off",
    f"{BEGIN}\n«{BODY}\nq7R»…",
    f"{BEGIN} «{BODY} {BODY}» {END}",
    f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB\n\n«{BODY}»\n{END}",
    f"İ用这个«ghp_{BODY}»就行",
    f"first\\n«ghp_{BODY}»",
    f"AWS_SECRET_ACCESS_KEY=«/{BODY}+a/b»",
    f"export MAILER_KEY='«{BODY}»'",
    f'{{\\"apiKey\\": \\"«{BODY}»\\"}}',
    f'os.environ["API_TOKEN"] = "«{BODY}»"',
    f"API key: «{BODY}»",
    "JWT_SECRET=«opensesame»",
    'password: str = "«hunter»"',
    '{"password": "«two words»", "user": "a"}',
    "db:\r\n  password: «swordfish»\r\n  user: a",
    "PGPASSWORD=«a&b;c!9» psql",
    "login --password=«swordfish»",
    "redis://:«hunter»@cache:6379",
    "mysqldump -uroot -p'«two words»' app",
    "curl https://example.com \\\n  --user 'a:«b1»'",
    "The admin password is «swordfish».",
    "the admin password is «correct-horse-battery-staple»",
    "the password for the staging db is «Tr0ub4dor&3», keep it safe",
    "I changed the password to `«swordfish»`",
    "log in with password «hunter2» please",
    "**Password:** «hunter2»",
    "the password is «Summer2024!»",
    "my password is «my_pass_1»",
    "the password is «BlueHorse».",
    "DB_PASSWORD=«password123»",
    "password=«pa$$w0rd» token=«" + BODY + "»",
    "密码：«abc12345»。",
    "if sudo asks, type «Otter$2736».",
    "the test user is qa1 / «M4pl3647%»",
    "das Datenbankpasswort ist «otter560»",
    "pswd: «otter560»",
    f"ma clé API est «{BODY}»",
    f"here's the key\n```\n«{BODY}»\n```",
    f"API_KEY_WEATHER=«{BODY}»",
    "zip -P «swordfish» a.zip a",
]
ORDINARY = [
    "--- PASS: TestV2Routes (0.01s)",
    "pass: 120ms, pwd: /srv/app2x",
    "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    "id 123e4567-e89b-12d3-a456-426614174000 toolu_01A09q90qw90lq917835lq9",
    "task-a1B2c3D4e5F6g7H8i9J0a1B2 sk-learn-internationalization-example",
    "TOKEN=$TOKEN API_KEY=<key> PASSWORD=${DB_PASSWORD} SECRET={{ secret }} API_KEY=your-key-here",
    "curl -u $USER:$PASS -H 'Authorization: Bearer $TOKEN'",
    "postgres://user:password@db/app https://example.com:8080/@me git@example.com:a/b.git",
    "token = lexer.next()",
    "export ANTHROPIC_API_KEY=sk-ant-...",
    "def login(password: str, token: Token2Pair | None = None):",
    "  password: str\n  password: String,\n  password: Option<String>",
    "connect(password=password, secret=args.secret, key=sha256sum, token=access_token)",
    "max_tokens=100 MAX_TOKENS=4096 password_length=12 PASSWORD_FILE=/run/secrets/db",
    "if password == other2: pass",
    "the password is required",
    "The password is wrong. The password is stored in the vault; the password is hashed.",
    "the password is 12 characters long, and the password was reset",
    "pass the password to bcrypt, or use the --password flag",
    "--- PASS: TestLogin2 (0.01s) PWD=/home/a bypass=on1x",
    "mkdir -p a; mysql -u root -p app; docker run -p 3306:3306 mysql",
    '{"password": "Enter your password", "key": "a1b2c3d4e5", "nextPageToken": "a1b2c3d4e5"}',
    f"a file that starts with {BEGIN} is a key",
    "密码是必填项，密码是bcrypt加密的",
    'Contains(output, "password="+wanted)',
    "--- PASS: TestFactor/size_524_MiB_rejected_at_500_MiB (0.00s)",
    "3f786850e387\trefs/heads/fix-token\n3f786850e387550fdab836ed7e6dc881de23001b\trefs/heads/main",
    "Auth{Password: pass}https://example.com/a/blob/3f786850e387",
    "move the password to Vault2024, then ssh deploy@host01 for PR#1234 and the login in React@18",
    f"the public key is {BODY}, the cache key is {BODY}",
    f"X-Request-Id: {BODY}\nAPI_KEY_ID={BODY}\nPASSWORD_HASH_ALGORITHM=Argon2id13",
    "",
    "\ud800 password",
]


def unmarked(sample):
    return re.sub("[«»¦]", "", sample)


@pytest.mark.parametrize("sample", [*(pattern.sample for pattern in PATTERNS), *SECRETS])
def test_only_the_secret_is_replaced(sample):
    expected = re.sub("(?s)«.*?»", "[redacted]", sample).replace("¦", "")
    assert redact(unmarked(sample)) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: pattern.name)
def test_a_pattern_matches_its_own_sample(pattern):
    sample = unmarked(pattern.sample)
    searched = sample if pattern.cased else sample.encode("ascii", "replace").lower().decode()
    matches = filter(
        None, (cues.rule(cue, pattern).expression.search(searched) for cue in pattern.cues.split())
    )
    found = {
        sample[slice(*span)] for match in matches for span in readings.spans(pattern.reading, match, sample)
    }
    assert found == set(re.findall("(?s)«(.*?)»", pattern.sample.replace("¦", "")))


@pytest.mark.parametrize("prefix", [prefix for key in KEYS for prefix in key.cues.split()])
def test_every_provider_prefix_is_found(prefix):
    key = next(key for key in KEYS if prefix in key.cues.split())
    assert redact(re.sub("«.*¦", prefix, key.sample).replace("»", "")) == "use [redacted] now"


@pytest.mark.parametrize("text", ORDINARY, ids=ascii)
def test_ordinary_text_stays(text):
    assert redact(text) == text


PIECES = [*map(unmarked, SECRETS + [pattern.sample for pattern in PATTERNS]), *ORDINARY, "[redacted]"]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(" \n\"'\\=:@[]a1é", max_size=3), max_size=6))
def test_redacting_twice_changes_nothing_more(pieces):
    once = redact("".join(pieces))
    assert redact(once) == once


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_a_key_is_found_in_any_surroundings(before, after):
    assert BODY not in redact(f"{before} ghp_{BODY} {after}")


def test_cues_are_found_alike_with_and_without_the_index(monkeypatch):
    texts = [text + " " * 101 for piece in PIECES for text in (piece, piece.upper())]  # too long to be cached
    monkeypatch.setattr(cues, "CHARS_BEFORE_INDEX", float("inf"))
    without = list(map(built_in_spans, texts))
    monkeypatch.setattr(cues, "CHARS_BEFORE_INDEX", -1)
    assert list(map(built_in_spans, texts)) == without


def test_an_ordinary_prompt_compiles_nothing_and_loads_no_library():
    code = """
import re, sys
from backstory.text.secrets.redact import built_in_spans
print("secrets.cues" in str(sys.modules))
re.compile = None
print(built_in_spans("tests pass but the token cache key is stale"), "pydantic_core" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "False",
        "[]",
        "False",
    ]
