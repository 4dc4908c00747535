"""Secrets beside a name that says what they are, in env files, configuration, code and SQL."""

from backstory.text.secrets.patterns import BODY, LONG_WORD, ODD_WORD, Pattern

# What may follow a cue within a name: pass·word, secret·_key_base, token·_prod.
_REST = (
    r"(?:word|wd|phrase|code|d|_key_base|-data|s(?<=credentials))?+"
    r"(?:[_-]?(?:\d\d?|prod(?:uction)?|dev|staging|test|local|live|old|new|admin|root|value|confirm(?:ation)?))?"
)
_NAMES = "pass pw secret token key auth salt pepper pat psk credential credentials"
_TYPE = r"(?:: ?&?(?:'static )?str(?:ing)?|string|\[\d{0,3}\]) ="
_SIGN = (
    rf"""\\{{0,3}}["'`]?\]?\*{{0,2}}[ \t]{{0,40}}+(?:{_TYPE}|[:?]=|=>|=(?!=)|:(?!:)(?:\*\*(?= )|-(?=\w))?)"""
)
_BLOCK = r"""(?:[|>]-?\r?\n[ \t]{1,40}|[nbru@](?=["'])|\{(?=[^\s{}]{4,60}\};))?"""
_Q = r"""\\?["']"""
# Ways in which code and markup put a quoted value after a name without assigning it.
_BESIDE = (
    rf"(?:{_Q}, ?(?:default ?= ?)?|\(|{_Q}\]?{_Q}, ?|{_Q}\)\)?\.(?:fill|type|send_?keys)\("
    rf"|(?:{_Q}[)\]])? (?:\|\||\?\?|\?:|or) |{_Q} value=|{_Q} \{{[^{{}}]{{0,120}}?default += )(?={_Q})"
)
_GAP = r"(?:\s|\\{1,4}[nr])"
_ARGUMENT = r"""(?:"[^"\n]{0,120}+"|'[^'\n]{0,120}+'|[\w.$]{1,60}+), ?"""

PATTERNS = (
    Pattern(
        "Assignment",
        _NAMES,
        rf"{_REST}{_SIGN}[ \t]{{0,40}}{_BLOCK}",
        "DB_PASSWORD=«hunter» make",
        "assigned",
        ("=", ":"),
    ),
    Pattern(
        "Assignment to a name that goes on after its label",
        "pass secret token key senha",
        rf"""(?:(?<!pass)_|word(?=\w))\w{{1,30}}+["']? ?[=:] ?\[?{ODD_WORD}""",
        "PASSWORD_DB=«hunter22»",
        "qualified",
        ("password", "secret_", "token_", "key_", "senha_"),
    ),
    Pattern(
        "Name and value side by side",
        _NAMES,
        rf"""{_REST}(?:{_BESIDE}|["']?[ \t]{{1,40}}+(?!-)){ODD_WORD}""",
        'props.put("password", "«hunter22»");',
        "beside",
    ),
    Pattern(
        "Name and value as two fields",
        "pass secret token key",
        rf"""{_REST}["']?,?\s{{1,40}}+"?(?:parameter)?value"?[:=] {{0,4}}""",
        "- name: DB_PASSWORD\n  value: «hunter»",
        "listed",
        ("value",),
    ),
    Pattern(
        "XML",
        "pass secret token key",
        rf"""{_REST}(?:</key>\s{{0,40}}<string|["'])?>([^\s<]{{1,300}}+)</""",
        "<password>«hunter»</password>",
        "listed",
        ("</",),
    ),
    Pattern(
        "Call with a user and a password",
        "login auth authenticate signin begin bind credential credentials networkcredential plaintextauthprovider "
        "usernamepasswordcredentials signinwithemailandpassword",
        rf"""(?: ?[=:] ?)?[(\[]{_ARGUMENT}(?=["'])""",
        "smtp.login('me@example.com', '«hunter22»')",
        "password",
        ("',", '",'),
    ),
    Pattern(
        "Call with a host, a user and a password",
        "connect getconnection mysqli pdo plainauth ftp",
        rf"""\((?:{_ARGUMENT}){{2}}(?=["'])""",
        'getConnection(url, "app", "«hunter22»")',
        "password",
        ("',", '",'),
    ),
    Pattern(
        "Signing a JWT",
        "jwt",
        rf"""\.(?:sign|verify|encode|decode)\((?:\{{[^\n{{}}]{{0,120}}+\}}|\w{{1,40}}), ?(?=["']){ODD_WORD}""",
        "jwt.sign(claims, '«hunter22»')",
        "password",
        ("jwt.",),
    ),
    Pattern(
        "SQL",
        "identified",
        r""" (?:with \w{1,40} )?by (?=['"])""",
        "CREATE USER a IDENTIFIED BY '«hunter»';",
        hints=("identified by", "identified with"),
    ),
    Pattern("SQL without quotes", "identified", " by ", "ALTER USER a IDENTIFIED BY «hunter22»;", "password"),
    Pattern(
        "MySQL's SET PASSWORD",
        "pass",
        r"(?<=set pass)word for \S{1,80} ?= ?(?:password\()?(?=')",
        "SET PASSWORD FOR 'a'@'%' = '«hunter»';",
        hints=("set password for",),
    ),
    Pattern(
        "Network device",
        "enable privilege snmp",
        r"(?:(?: \d\d?)? secret(?: 0)?|-server community) ",
        "enable secret «hunter22»",
        "password",
        (" secret ", " community "),
    ),
    Pattern(
        "Wallet's seed phrase",
        "mnemonic seed recovery",
        r"""(?:[ _]phrase)?["']?(?: is| ?[:=]) ?["']?"""
        r"""((?:[a-z]{3,8} ){11}(?:(?:[a-z]{3,8} ){12})?[a-z]{3,8})(?=["'\r\n]|$)""",
        f"MNEMONIC='«{'able ' * 11}zoo»'",
        hints=("mnemonic", " phrase", "_phrase"),
    ),
    Pattern(
        "Session cookie by name",
        "sessionid jsessionid phpsessid sessid sid session",
        rf"""(?:=|["']: ?["']|(?<=_session): )(?=[a-z0-9%]{{16}}){LONG_WORD}([\w%.+/=-]{{20,2000}})""",
        f"laravel_session=«{BODY}»; path=/",
        "session",
        ("sessionid", "sid=", "_session=", "_session:"),
    ),
    Pattern(
        "Private key",
        "begin",
        # Only lines of key material are taken, so that words after a key that was cut off survive.
        rf"(?<=-----begin) [a-z0-9 ]{{0,20}}private key(?: block)?-----{_GAP}{{0,80}}+"
        rf"(?:(?:proc-type|dek-info|version|comment): [^\n\\]{{0,80}}+{_GAP}{{1,80}}+){{0,4}}"
        rf"""((?:[a-z0-9+/=]{{16,}}+(?:{_GAP}|["'+,>#]){{0,80}}?(?=[a-z0-9+/=]{{16}}))*+[a-z0-9+/=]{{8,}}+"""
        rf"(?:(?:{_GAP}{{1,80}}+[a-z0-9+/=]{{1,15}}+){{1,2}}(?={_GAP}{{0,80}}+-----end)"
        r"|(?:\r?\n|\\n)[a-z0-9+/=]{1,15}+(?=\??\Z|\.\.\.))?)",
        f"-----BEGIN RSA PRIVATE¦ KEY-----\n«{BODY * 3}\n{BODY}\nab==»\n-----END RSA PRIVATE KEY-----",
        "any",
        ("private key-----", "private key block-----"),
    ),
)
