"""Secrets in headers, cookies, URLs and connection strings."""

from backstory.text.secrets.patterns import BODY, LONG_WORD, ODD_WORD, Pattern

_COOKIES = (
    r"""([\w.-]{1,60}=[^\s;"'\\]++"""
    r"""(?:; ?(?!path|domain|expires|max-age|samesite)[\w.-]{1,60}=[^\s;"'\\]++)*+)"""
)

PATTERNS = (
    Pattern(
        "Authorization header",
        "authorization",
        r"""[\\"'\]]{0,4} ?(?:=>|[:=,])[ \\"']{1,4}(?:basic|bearer|token|bot|api-?key) (?!token=)([\w.~+/=:|-]{6,})""",
        "-H 'Authorization: Basic «YTpi¦Yw==»'",
        "credential",
    ),
    Pattern(
        "Authorization header with any scheme",
        "authorization",
        r"""[\\"'\]]{0,4} ?[:=,][ \\"']{1,4}(?:[a-z-]{2,20} )?(?![a-z_]{1,20}=\w)([\w.~+/=:-]{20,})""",
        f"Authorization: SSWS «{BODY}»",
        "generated",
    ),
    Pattern(
        "Authorization header with a password",
        "authorization",
        rf"""["']?: ["']?{ODD_WORD}""",
        "Authorization: «hunter22»",
        "password",
        ("authorization:", 'authorization":'),
    ),
    Pattern(
        "Any X- header with a generated value",
        "x-",
        rf"""(?<![\w-]x-)[a-z-]{{3,40}}+["']?: ?{LONG_WORD}""",
        f"X-Team: «{BODY}»",
        "header",
        (":",),
    ),
    Pattern("Bearer", "bearer", r" (?=[\w.~+/=|-]{16})", f"Bearer «{BODY}»", "random"),
    Pattern(
        "Cookie header",
        "cookie",
        rf"""(?:["']?: ?|(?<=--cookie)[ =]| = |["'], ?)["']?{_COOKIES}""",
        f"Cookie: «theme=dark; sid={BODY}»",
        "cookies",
        ("=",),
    ),
    Pattern(
        "curl's cookies",
        "b",
        rf"""(?<= -b) ["']?{_COOKIES}""",
        f"curl -b '«sid={BODY}»' https://example.com",
        "cookies",
        ("curl ",),
    ),
    Pattern(
        "Password in a URL",
        ":",
        r"""//[^\s:/"'\[]{0,100}+:(?!\d{1,5}[?#,])([^\s/"'`]{1,300})@(?=[\w\[$/{])""",
        "postgres://app:«hun@ter»@db:5432/app",
        hints=("@",),
    ),
    Pattern(
        "Token in a URL",
        ":",
        r"//(?=[a-z_-]{0,100}\d)([\w-]{24,300}+)(?::x-oauth-basic|:)?@",
        f"https://«{BODY * 2}»@example.com/a.git",
        hints=("@",),
    ),
    Pattern(
        "Key in a query",
        "key appid code",
        r"(?:(?<=[?&]key)|(?<=[?&]code)|(?<=[?&]appid))=([\w%=.-]{20,300}+)",
        f"https://example.com/a?appid=«{BODY}»&q=1",
        "generated",
        ("key=", "appid=", "code="),
    ),
    Pattern(
        "Key in a URL's path",
        "slack webhooks alchemy infura",
        r"(?:\.com/(?:services|workflows|triggers)(?:/\w{1,20}){2,3}|/\d{1,24}|\.com/v2|\.io(?:/ws)?/v3)/([\w-]{20,})",
        f"https://hooks.slack.com/¦services/T01/B01/«{BODY}»",
        hints=("hooks.slack.com/", "/api/webhooks/", "alchemy.com/", "infura.io/"),
    ),
    Pattern(
        "Oracle's connection string",
        "sqlplus thin expdp impdp rman",
        r"""(?::| (?:-\w |target )?)["']?\w{1,40}/([^\s@/"']{3,100})(?=@| as )""",
        "sqlplus app/«hunter»@db",
    ),
    Pattern(
        "User and password before a host",
        ":",
        r"""(?<=\w:)([^\s:/@"'`]{4,100}+)@(?:(?:tcp|unix)\(|[a-z0-9.-]{1,100}+:\d{2,5}\b)""",
        "app:«hunter22»@tcp(db:3306)/app",
        "password",
        ("@",),
    ),
    Pattern(
        "Line of .pgpass",
        ":",
        r"(?<=[\w*]:)[56]43\d:[\w*-]{1,60}+:[\w-]{1,60}+:(\S{4,100}+)(?!\S)",
        "db:5432:app:app:«hunter22»",
        "password",
        (":543", ":643"),
    ),
)
