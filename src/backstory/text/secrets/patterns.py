"""What secrets look like, as data.

To stay linear, an expression starts at a literal, and every repeat is either bounded or sure to end in a
match that consumes it. Samples mark the secret «so», and `¦` splits it to keep secret scanners quiet.
"""

from typing import NamedTuple


class Pattern(NamedTuple):
    name: str
    hints: tuple[str, ...]  # the expression is compiled and run only if the text holds one of these
    expression: str
    sample: str
    # Where the secret is: the match ("key", "whole"), its last group ("group", "material") or, for any
    # other reading, the value that follows the match.
    reading: str = "group"


_BODY = "a1B2c3D4e5F6g7H8i9J0"


def _key(name: str, prefixes: str, rest: str, sample: str = _BODY * 2) -> Pattern:
    starts = tuple(prefixes.split())
    # Looking behind after the prefix, not before it, lets the engine skip ahead to the literal.
    either = "|".join(rf"{start}(?<![A-Za-z0-9]{start})|{start}(?<=\\n{start})" for start in starts)
    expression = f"(?:{either.replace('.', '[.]')}){rest}"
    return Pattern(name, starts, expression, f"use «{starts[0]}¦{sample}» now", "key")


# Matched against the text as written, when one of their hints is in or just before a long unbroken run.
KEYS = (
    _key("OpenAI, Anthropic and the like", "sk-", r"[\w-]{20,}", "ant-api03-" + _BODY * 2),
    _key("Stripe", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9]{16,}"),
    _key("GitHub", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}"),
    _key("GitLab", "glpat- glrt- gldt- glptt-", r"[\w-]{20,}(?:\.\w{2}\.\w{9})?"),
    _key("Slack", "xoxb- xoxp- xoxa- xoxs- xoxr- xoxe- xoxc- xapp-", r"[A-Za-z0-9-]{20,}"),
    _key("AWS", "AKIA ASIA", r"[A-Z0-9]{16}\b", "A1B2C3D4E5F6G7H8"),
    _key("Google", "AIza GOCSPX- ya29.", r"[\w-]{28,}(?:\.[\w-]{20,})*"),
    _key("Package registries", "npm_ pypi-AgE dckr_pat_ rubygems_", r"(?=[A-Za-z0-9-]{12})[\w-]{27,}"),
    _key("Model hosts", "hf_ gsk_ xai- pplx- r8_ nvapi- tvly- csk-", r"[A-Za-z0-9][\w-]{29,}"),
    _key("Cloud hosts", "dop_v1_ doo_v1_ sbp_ sb_secret_ nfp_ pscale_tkn_ pscale_pw_ tskey-", r"[\w-]{30,}"),
    _key("Services", "lin_api_ ntn_ shpat_ shpss_ sntrys_ sntryu_ glsa_ PMAK- lsv2_", r"[\w=-]{30,}"),
    _key("Atlassian", "ATATT3", r"[\w=-]{30,}"),
    _key("Vault and Doppler", "hvs. hvb. dp.pt.", r"[\w-]{24,}"),
    _key("SendGrid", "SG.", r"[\w-]{22}\.[\w-]{40,}", f"{_BODY}ab.{_BODY * 2}abc"),
    _key("age", "AGE-SECRET-KEY-1", r"[A-Z0-9]{40,}", _BODY.upper() * 3),
    Pattern(
        "JWT",
        ("eyJ",),
        r"eyJ(?:(?<![\w-]eyJ)|(?<=\\neyJ))[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]+){0,3}",
        f"got «eyJ¦{_BODY}.eyJ{_BODY}.{_BODY}».",
        "whole",
    ),
    Pattern(
        "Telegram",
        (":AA",),
        r":(?<=\d{8}:)(AA[\w-]{32,})",
        f"bot123456789:«AA¦{_BODY * 2}»/getMe",
    ),
    Pattern(
        "Signed URL",
        ("sig=", "Signature="),
        r"[?&](?:sig|(?:X-Amz-|X-Goog-)?Signature)=([\w%+/=-]{20,})",
        f"https://example.com/a?sv=1&sig=«{_BODY}»&se=2",
    ),
)

_GAP = r"(?:\s|\\{1,4}[nr])"
_WITH_A_DIGIT = r"""["'`]?(?=[^\s\d]{0,60}+\d)([\w!@#$%^&*+=-]{4,100})"""
_SAME_COMMAND = r"[^\n|;&]{0,200}?"


def _assigned(word: str, sample: str) -> Pattern:
    """`word = `, `"word": `, `word: str = ` or `--some-word `."""
    sign = r"""\\{0,3}["'`]?\]?\*{0,2}[ \t]{0,40}(?:: ?&?str(?:ing)? =|:=|=>|=(?!=)|:(?!:)(?:\*\*(?= ))?)"""
    return Pattern(f"{word} assigned", ("=", ":"), rf"{word}(?:{sign})[ \t]{{0,40}}", sample, "assigned")


def _flag(word: str, sample: str) -> Pattern:
    return Pattern(
        f"{word} flag", ("--",), rf"--(?!no-)(?:[a-z]{{1,12}}-){{0,3}}{word} +(?!-)", sample, "flag"
    )


def _listed(word: str, sample: str) -> Pattern:
    """A name and its value as two fields, as in Kubernetes' and ECS's environments."""
    expression = rf"""{word}["']?,?\s{{1,40}}"?value"?: {{1,4}}["']?([^\s"',]{{4,300}})"""
    return Pattern(f"{word} listed", ("value",), expression, sample)


def _said(word: str, hints: tuple[str, ...], sample: str) -> Pattern:
    verb = r"(?:is|was)(?: now| still| just| set to)?|(?:has been |changed |set |reset )?to|will be|should be"
    expression = (
        rf"{word}(?: (?:for|of|on|to)(?: [^\s,;]{{1,40}}){{1,4}}?(?= is| was| to|:))?(?: (?:{verb}):?|:)? +"
    )
    return Pattern(f"{word} stated", hints, expression, sample, "stated")


# Matched against the text in lower case, when it holds the word that the patterns are filed under.
BY_WORD = {
    "pass": (
        _assigned("pass(?:word|wd|phrase|code)?", "DB_PASSWORD=«hunter» make"),
        _flag("pass(?:word|wd|phrase)?", "login --password «hunter» -v"),
        _said(
            "pass(?:word|phrase|code)",
            ("password ", "passphrase ", "passcode "),
            "the admin password is «hunter2».",
        ),
        Pattern("sshpass", ("sshpass",), r"sshpass -p ?", "sshpass -p «hunter» ssh a", "argument"),
        _listed("_pass(?:word)?", "- name: DB_PASSWORD\n  value: «hunter»"),
        Pattern("XML", ("</password>",), r"<password>([^\s<]{1,300})</", "<password>«hunter»</password>"),
        Pattern(
            "openssl", (" pass:",), r"-pass(?:in|out|word)? pass:", "enc -pass pass:«hunter» -d", "argument"
        ),
        Pattern(
            "Password in German or French",
            ("passwort ", "mot de passe "),
            rf"(?:passwort (?:ist|lautet)|mot de passe est):? {_WITH_A_DIGIT}",
            "Das Passwort ist «hunter2».",
        ),
    ),
    "contrase": (
        Pattern(
            "Password in Spanish", (), rf"contrase.a es:? {_WITH_A_DIGIT}", "La contraseña es «hunter2»."
        ),
    ),
    "pw": (_assigned("pwd?", "Server=a;Pwd=«hunter2»;Uid=b"),),
    "secret": (
        _assigned("secret(?:_key_base)?", f'{{"client_secret": "«{_BODY}»"}}'),
        _listed("_secret", f'{{"name": "APP_SECRET", "value": "«{_BODY}»"}}'),
        Pattern(
            "gh",
            ("gh secret set ",),
            rf"gh secret set{_SAME_COMMAND} (?:--body|-b)[ =]",
            "gh secret set NPM --body «hunter»",
            "argument",
        ),
        _flag("secret", f"run --client-secret «{_BODY}»"),
        _said(
            "secret",
            ("secret is", "secret was", "secret for", "secret to"),
            f"the webhook secret is «{_BODY}»",
        ),
    ),
    "token": (
        _assigned("token", f"https://example.com/?access_token=«{_BODY}»&page=2"),
        _listed("_token", f"- name: API_TOKEN\n  value: '«{_BODY}»'"),
        _flag("token", f"run --token «{_BODY}»"),
        _said("token", ("token is", "token was", "token for", "token to"), f"my token is «{_BODY}», thanks"),
    ),
    "key": (
        _assigned("key(?:-data)?", f"x-api-key: «{_BODY}»"),
        _listed("(?:api|access|secret)_key", f"- name: API_KEY\n  value: «{_BODY}»"),
        _flag("(?:api|access|secret|auth)-?key", f"run --api-key «{_BODY}»"),
        _said(
            "key(?:(?<=api.key)|(?<=access.key)|(?<=secret.key))",
            ("api key", "api_key", "access key", "secret key"),
            f"The API key is «{_BODY}».",
        ),
        Pattern(
            "Private key",
            ("private key-----", "private key block-----"),
            # Only lines of key material are taken, so that words after a key that was cut off survive.
            rf"-----begin [a-z0-9 ]{{0,20}}private key(?: block)?-----{_GAP}{{0,80}}+"
            rf"(?:(?:proc-type|dek-info|version|comment): [^\n\\]{{0,80}}+{_GAP}{{1,80}}+){{0,4}}"
            rf"""((?:[a-z0-9+/=]{{16,}}+(?:{_GAP}|["'+,>#]){{0,80}}?(?=[a-z0-9+/=]{{16}}))*+[a-z0-9+/=]{{8,}}+"""
            rf"(?:(?:{_GAP}{{1,80}}+[a-z0-9+/=]{{1,15}}+){{1,2}}(?={_GAP}{{0,80}}+-----end)"
            r"|(?:\r?\n|\\n)[a-z0-9+/=]{1,15}+(?=\??\Z|\.\.\.))?)",
            f"-----BEGIN RSA PRIVATE¦ KEY-----\n«{_BODY * 3}\n{_BODY}\nab==»\n-----END RSA PRIVATE KEY-----",
            "material",
        ),
    ),
    "auth": (
        _assigned("auth", f'{{"auth": "«{_BODY}»"}}'),
        Pattern(
            "Authorization header",
            ("authorization",),
            r"""authorization[\\"'\]]{0,4} ?[:=][ \\"']{1,4}"""
            r"(?:(?:basic|bearer|token|bot|apikey) ([\w.~+/=:-]{6,})|([\w.~+/=-]{20,}))",
            "-H 'Authorization: Basic «YTpi¦Yw==»'",
        ),
    ),
    "bearer ": (Pattern("Bearer", (), r"bearer (?=[\w.~+/=-]{16})", f"Bearer «{_BODY}»", "random"),),
    "cookie": (
        Pattern(
            "Cookie header",
            ("cookie:", 'cookie":', "--cookie "),
            r"""cookie(?:"?: ?|(?<=--cookie) )["']?([\w.-]{1,60}=[^\s;"'\\]{8,}+"""
            r"""(?:; ?(?!path|domain|expires|max-age|samesite)[\w.-]{1,60}=[^\s;"'\\]++)*)""",
            f"Cookie: «sid={_BODY}; theme=dark»",
        ),
    ),
    "@": (
        Pattern(
            "Password in a URL",
            ("://",),
            r"""://[^\s:/"'\[]{0,100}+:(?!\d{1,5}[?#,])([^\s/"'`]{1,300})@(?=[\w\[$/{])""",
            "postgres://app:«hun@ter»@db:5432/app",
        ),
        Pattern(
            "Token in a URL",
            ("://",),
            r"://(?=[a-z_-]{0,100}\d)([\w-]{24,300}+)(?::x-oauth-basic|:)?@",
            f"https://«{_BODY * 2}»@example.com/a.git",
        ),
    ),
    " -": (
        Pattern(
            "sudo",
            ("sudo -s ",),
            r"""echo ["']?([^\s"'|]{1,100}+)["']? ?\| ?sudo -s """,
            "echo '«hunter»' | sudo -S make install",
        ),
        Pattern(
            "redis", ("redis-cli",), rf"redis-cli{_SAME_COMMAND} -a +", "redis-cli -a «hunter»", "argument"
        ),
        Pattern(
            "curl",
            ("curl ",),
            r"""curl (?:[^\n|;]|(?<=\\)\n){0,400}?(?<= )(?:-[a-z]{0,4}u ?|--(?:proxy-)?user[ =])["']?"""
            r"""[^\s:"']{0,100}+:([^\s"'`]{1,300})""",
            "curl -s -u admin:«hunter» https://example.com",
        ),
        Pattern(
            "mysql",
            ("mysql", "mariadb"),
            rf"(?:mysql|mariadb)(?:dump|admin|import|check)?(?= -| \w{{1,40}} -){_SAME_COMMAND} -p(?=\S)",
            "mysql -u root -P3306 -p«hunter» app",
            "cased",  # -P is the port
        ),
        Pattern(
            "login",
            ("login ", "mongo"),
            rf"(?:login|mongo(?:sh|dump|restore)?)(?= -| [^\s]{{1,80}} -u)"
            rf"{_SAME_COMMAND} -p +(?![\d:]{{2,11}}\s|-)",
            "docker login -u me -p «hunter» example.com",
            "argument",
        ),
    ),
    "hooks": (
        Pattern(
            "Webhook",
            ("hooks.slack.com/", "/api/webhooks/"),
            r"(?:hooks\.slack\.com/services/\w{1,20}/\w{1,20}|/api/webhooks/\d{1,24})/([\w-]{20,})",
            f"https://hooks.slack.com/¦services/T01/B01/«{_BODY}»",
        ),
    ),
    "identified ": (
        Pattern(
            "SQL",
            ("identified by", "identified with"),
            r"identified (?:with \w{1,40} )?by '([^'\n]{1,200})'",
            "CREATE USER a IDENTIFIED BY '«hunter»';",
        ),
    ),
}

# Matched against the text as written, when it is not all ASCII.
CJK = Pattern(
    "Password in Chinese, Japanese or Korean",
    ("密", "令", "パ", "밀"),  # single characters are much the fastest to look for
    r"(?:密码|密碼|口令|密钥|パスワード|비밀번호) ?(?:(?:就?是|[改设設]置?[为為成]|[为為は는])[:：]?|[:：=])"
    r"""[ "'`“「]{0,3}([!#-&(-+\--:<-_a-~]{4,}+)(?<![(])(?! ?(?:加密|哈希|编码|位|格式|字段|类型))""",
    "数据库密码是«hunter2»，别外传",
)
