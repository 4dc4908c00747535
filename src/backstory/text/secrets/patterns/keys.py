"""Keys and tokens that are known by their prefix, wherever they stand."""

from backstory.text.secrets.patterns import BODY, Pattern


def _key(name: str, prefixes: str, rest: str, sample: str = BODY * 2) -> Pattern:
    """A pattern for a family of keys. The secret is the prefix and all that matches after it."""
    return Pattern(name, prefixes, rest, f"use «{prefixes.split()[0]}¦{sample}» now", "key", cased=True)


_HEX = "0a1b2c3d"
# For a prefix that ordinary names have too: capitals, small letters and no break for a while.
_MIXED = r"(?=[a-z0-9]{0,24}+[A-Z])(?=[A-Z0-9]{0,24}+[a-z])[A-Za-z0-9]{24}[\w-]*"

PATTERNS = (
    _key("OpenAI, Anthropic and the like", "sk-", r"[\w-]{20,}", "ant-api03-" + BODY * 2),
    _key("Stripe", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9]{16,}"),
    _key("GitHub", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}"),
    _key("GitLab", "glpat- glrt- gldt- glptt-", r"[\w-]{20,}(?:\.\w{2}\.\w{9})?"),
    _key("Slack", "xoxb- xoxp- xoxa- xoxs- xoxr- xoxe- xoxc- xapp-", r"[A-Za-z0-9-]{20,}"),
    _key("AWS", "AKIA ASIA", r"[A-Z0-9]{16}\b", "A1B2C3D4E5F6G7H8"),
    Pattern(
        "AWS secret after its key id",
        "AKIA ASIA",
        r"[A-Z0-9]{16}\b[\s\S]{1,60}?(?<![\w/+])(?=[a-z\d/+]{0,39}+[A-Z])([A-Za-z\d/+]{40})(?![\w/+=])",
        f"AKIA{'X' * 16} / «{BODY * 2}»",
        "key",
        cased=True,
    ),
    _key("Google", "AIza GOCSPX- ya29.", r"[\w-]{28,}(?:\.[\w-]{20,})*"),
    _key("Package registries", "npm_ pypi-AgE dckr_pat_ rubygems_", r"(?=[A-Za-z0-9-]{12})[\w-]{27,}"),
    _key("Model hosts", "hf_ gsk_ xai- pplx- r8_ nvapi- tvly- csk-", r"[A-Za-z0-9][\w-]{29,}"),
    _key("Cloud hosts", "dop_v1_ doo_v1_ sbp_ sb_secret_ nfp_ pscale_tkn_ pscale_pw_ tskey-", r"[\w-]{30,}"),
    _key("Services", "lin_api_ ntn_ shpat_ shpss_ sntrys_ sntryu_ glsa_ PMAK- lsv2_", r"[\w=-]{30,}"),
    _key("Atlassian", "ATATT3", r"[\w=-]{30,}"),
    _key("Vault and Doppler", "hvs. hvb. dp.pt.", r"[\w-]{24,}"),
    _key("SendGrid", "SG.", r"[\w-]{22}\.[\w-]{40,}", f"{BODY}ab.{BODY * 2}abc"),
    _key("age", "AGE-SECRET-KEY-1", r"[A-Z0-9]{40,}", BODY.upper() * 3),
    _key(
        "Long prefixes",
        "figd_ pcsk_ sq0atp- sq0csp- xkeysib- xsmtpsib- shpca_ shppa_ dp.st. dp.sa.",
        r"[\w.-]{21,}\w",
    ),
    _key(
        "More long prefixes",
        "glcbt- gloas- glft- sqp_ squ_ sqa_ bkua_ CFPAT- phx_ napi_ tfp_ pat-na1- pat-eu1-",
        r"[\w-]{20,}",
    ),
    _key("Short prefixes", "sk_ rnd_ fw_ jina_ vcp_ rpa_ secret_ ATBB AKCp cmVmdGtu", _MIXED),
    _key("Hexadecimal keys", "dapi pul- sk_", r"[0-9a-f]{32,64}\b(?:-\d\b)?", _HEX * 5),
    _key("Resend", "re_", r"[A-Za-z0-9]{8,9}_[A-Za-z0-9]{24}\b", f"a1B2c3D4_{BODY}a1B2"),
    _key("New Relic", "NRAK-", r"[A-Z0-9]{27}\b", f"{BODY.upper()}A1B2C3D"),
    _key("Alibaba and Tencent", "LTAI AKID", r"[A-Za-z0-9]{20,32}\b", BODY),
    _key("Base64 tokens", "fm2_ fm1r_ ops_eyJ glc_eyJ ABSK", r"[\w+/=-]{60,}", BODY * 4),
    _key("Google refresh token", "1//0", r"[\w-]{40,}"),
    _key("JWT", "eyJ", r"(?<![_-]eyJ)[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]+){0,3}", f"{BODY}.eyJ{BODY}.{BODY}"),
    Pattern(
        "Telegram",
        ":",
        r"(?<=\d{8}:)(AA[\w-]{32,})",
        f"bot123456789:«AA¦{BODY * 2}»/getMe",
        "key",
        (":aa",),
        True,
    ),
    Pattern(
        "Signed URL",
        "?sig= &sig= ?Signature= &Signature= X-Amz-Signature= X-Goog-Signature=",
        r"([\w%+/=-]{20,})",
        f"https://example.com/a?sv=1&sig=«{BODY}»&se=2",
        "key",
        cased=True,
    ),
)
