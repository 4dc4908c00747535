"""Secrets in sentences and notes, in English."""

from backstory.text.secrets.patterns import BODY, LONG_WORD, ODD_WORD, Pattern

_VERB = r"(?:is|was)(?: now| still| just| set to)?|(?:has been |changed |set |reset )?to|will be|should be"
# "Is" in many languages, and signs that stand for it. "?" is any letter or sign outside ASCII: é, är, là, —.
IS = (
    r"(?:(?: (?:is|was|are|be|ist|lautet|war|(?:c.)?est|es|era|sigue siendo|e|eh|er|\?r|on|je|jest|to|este|l\?|adalah)"
    r"(?: now| still| just| jetzt)?|.s)[:,]? |\*{0,2} ?(?:[:=?]|-{1,2}>?|=>)\*{0,2} ?)\*{0,2}\??"
)
WORD = (
    r" (?!(?:and|but|because|so|when|if|while|then|not|und|aber|et|y|mais|pero|mas) )[^\s,;!]{1,40}?(?<![.:])"
)
# The words that say whose secret it is. Any other word makes the label part of a name: "password reset".
_WHOSE = (
    r"(?= (?:for|of|on|to|at|from|i|we|you|that|here|should|will|has|changed"
    r"|is [a-z]{1,12} for|d[aeiou]l?|f\?r|untuk)\b| \()"
)
_AFTER_LABEL = rf"(?:{_WHOSE}(?:{WORD}){{1,8}}?|, (?:the new one|it|which))??{IS}"
_USER = r"""["'`]?[\w.@+\\-]{2,60}+["'`]?"""
_PAIR = rf"(?<![a-z]){_USER}(?: / |/|:| \| ){ODD_WORD}"
_THEN_A_PAIR = rf"(?:(?:{WORD}){{0,4}}?(?: with| as| using| are| is| ?:)| ?=)? ?{_PAIR}"

PATTERNS = (
    Pattern(
        "Password stated",
        "pass",
        rf"(?:word|phrase|code)(?: (?:for|of|on|to)(?: [^\s,;]{{1,40}}){{1,4}}?(?= is| was| to|:))?"
        rf"(?: (?:{_VERB}):?|:)? +",
        "the admin password is «swordfish».",
        "stated",
        ("password ", "passphrase ", "passcode "),
    ),
    Pattern(
        "Password later in the sentence or on the next line",
        "pass pw",
        rf"(?:word|phrase|code|w?d)?(?:{_AFTER_LABEL}|:?[ \t]{{0,4}}\r?\n[ \t]{{0,8}}| {{0,9}}\| {{0,9}}){ODD_WORD}",
        "the password I use on the jump host is «hunter22»",
        "said password",
    ),
    Pattern(
        "Password before its label",
        "pass",
        r"word\b(?! (?:hash|field|reset|policy|file|manager|length|salt|column|input|encod|algo))",
        "use «hunter22» as the password",
        "preceding",
        (
            "the password",
            "my password",
            " as password",
            "sudo password",
            "root password",
            "admin password",
            "new password",
        ),
    ),
    Pattern(
        "Password in four groups",
        "app",
        r"[ -]password(?: is|:) ([a-z]{4}(?: [a-z]{4}){3})(?=[.,]?(?:\n|$))",
        "the app password is «abcd efgh ijkl mnop»",
        hints=("app password", "app-password"),
    ),
    Pattern(
        "Table with a column of passwords",
        "pass",
        r"word\*{0,2} {0,40}\|[^\n]{0,300}+\n[ |:-]{3,400}+\r?((?:\n\|[^\n]{0,1000}+)++)",
        "| user | password |\n|---|---|\n| me | «hunter22» |",
        "column",
        ("--|", "-- |", "-:|"),
    ),
    Pattern(
        "Key or token in a sentence",
        "secret token key cookie",
        rf"(?: \d)?(?:{_AFTER_LABEL}|:?\r?\n){LONG_WORD}",
        f"my token is «{BODY}», thanks",
        "said key",
    ),
    Pattern(
        "PIN or recovery code",
        "pin recovery backup",
        r"(?:(?<=pin)(?: code)?(?: is|:) (\d{4,8})"
        r"| codes?(?: is| are)?:? ([a-z0-9]{4,8}(?:-[a-z0-9]{4,8}){1,7}))(?![\w-]|\.\d)",
        "the PIN is «4821»",
        "code",
        ("pin is", "pin:", "pin code", "y code", "p code"),
    ),
    Pattern(
        "Login pair",
        "creds credentials login logins logon account zugangsdaten identifiants credenciales credenciais",
        _THEN_A_PAIR,
        "staging creds: me@example.com / «hunter22»",
        "paired",
        ("/", ":"),
    ),
    Pattern(
        "Login pair after a verb",
        "log sign",
        rf" in{_THEN_A_PAIR}",
        "log in as me/«hunter22»",
        "paired",
        ("log in ", "sign in "),
    ),
    Pattern(
        "Login pair after user/pass or auth",
        "pass pw auth",
        rf"(?<!--- pass)(?:word|d)?{_THEN_A_PAIR}",
        "user/pass: me/«hunter22»",
        "paired",
        ("/pass", ":pass", "/pw", "/ pass", "and pass", "auth=", "auth: ", "auth is ", "basic auth"),
    ),
    Pattern(
        "Login pair with a usual user or an address",
        "admin root administrator com org net io",
        rf"(?: / |(?<=admin)[:/]|(?<=root)[:/]){ODD_WORD}",
        "try admin / «hunter22»",
        "after user",
        (" / ", "admin:", "admin/", "root:", "root/"),
    ),
    Pattern(
        "User, then password",
        "u username",
        rf"(?:(?<!\S\w): ?\S{{1,60}}+,?\sp: ?| and password (?:are|is) {_USER} and ){ODD_WORD}",
        "u: me p: «hunter22»",
        "password",
        (" p:", "\np:", "and password"),
    ),
    Pattern(
        "Password after a loose verb",
        "pass",
        rf"(?:word|wort|wd)(?:.s)?(?:{WORD}){{0,4}}? (?:be|been|as|either|changed to|ist|lautet) {ODD_WORD}",
        "the password might be «hunter22»",
        "said password",
        ("password", "passwort", "passwd"),
    ),
    Pattern(
        "Password under another name",
        "secret key code",
        rf"(?:(?<=secret)|(?<=wifi key)|(?<=wi-fi key)|(?<=wpa key)|(?<=access code))(?: is|:) {ODD_WORD}",
        "the wifi key is «hunter22»",
        "password",
        ("secret is", "wifi key", "wi-fi key", "wpa key", "access code"),
    ),
    Pattern(
        "Strong password after an address or a slash",
        "@ /",
        rf"(?:(?<=@)[a-z\d-]{{1,40}}+\.[a-z.]{{2,40}}+[ :,/|]{{1,3}}|(?<=\w /) )"
        rf"(?=[a-z\d]{{1,30}}+[!@#$%&*]){ODD_WORD}",
        "me@example.de «Hunter#22»",
        "strong",
        ("@", " / "),
    ),
    Pattern(
        "Generated value soon after a word for a key",
        "token key secret cookie bearer pat jeton clave chave chiave sleutel klucz nyckel ssel anahtar kunci cl",
        rf"(?:s|\?)?(?: [^\s.]{{1,20}}+){{0,4}}?:?(?: |\s{{1,4}}+(?:```\w{{0,9}}\s{{1,4}}+)?)"
        rf"""(?:(?<=cookie )\w{{1,30}}=)?(?=[`"']?[a-z\d]{{20,200}}+(?![\w(/=-]|\.\w)){LONG_WORD}""",
        f"use this api key instead «{BODY}»",
        "near key",
    ),
)
