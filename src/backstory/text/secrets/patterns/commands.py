"""Secrets on command lines: flags that name them, and the short flags and positions of known programs."""

from backstory.text.secrets.patterns import BODY, LONG_WORD, ODD_WORD, Pattern

_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,200}?"
_WORD = r"""(?:"[^"\n]{0,100}+"|'[^'\n]{0,100}+'|[^\s|;&]{1,100}+)"""
_PIPED = r"""(?: -n| ["']%s(?:\\n)?["'])? ["']?"""
_READS_A_SECRET = (
    r"sudo (?:-k )?-k?s |[^\n|;]{0,120}?(?:--(?:pass(?:word|phrase)-(?:stdin|fd)|with-token)"
    r"|passwd --stdin|secrets? (?:put|set|create) )"
)


def _short(programs: str, flag: str, sample: str, reading: str = "literal", after: str = "") -> Pattern:
    """A pattern for a flag by which these programs take a secret. Letter case counts: -P is often a port."""
    expression = rf"{after}(?:\.exe)?(?= ){_SAME_COMMAND} {flag}(?![\s-])"
    return Pattern(f"{programs.split()[0]}'s flag", programs, expression, sample, reading, (" -", " /"), True)


def _positional(programs: str, words: str, sample: str, reading: str = "password") -> Pattern:
    """A pattern for a secret that these programs take after some other words."""
    return Pattern(f"{programs.split()[0]}'s argument", programs, rf"{words} (?!-)", sample, reading)


PATTERNS = (
    Pattern(
        "Flag that names a password",
        "pass",
        r"(?<=-pass)(?:word|wd|phrase)? +(?!-)",
        "login --password «hunter» -v",
        "flag",
        ("-pass",),
    ),
    Pattern(
        "-p after a user",
        "p",
        r"(?<= -p) +(?![\d:]{2,11}\s|-)",
        "backup -u me -p «hunter22» run",
        "short flag",
        (" -p ",),
    ),
    Pattern(
        "Strong password after a short flag",
        "-p -w -a",
        r"(?<= -[pwa]) ?(?=[\"']?[a-z\d]{1,30}+[!@#$%&*])" + ODD_WORD,
        "backup -W «Hunter#22» run",
        "strong",
        (" -p", " -w", " -a"),
    ),
    Pattern(
        "Secret in a here-string",
        "sudo stdin token",
        r"(?:(?<=sudo) -s |(?<=-stdin)|(?<=--with-token))[^\n|;<]{0,120}+<<< ?",
        "sudo -S make install <<< '«hunter»'",
        hints=("<<<",),
    ),
    Pattern(
        "Windows flag", "p", r"(?<= /p)[: ]", "xfreerdp /u:me /p:«hunter22»", "password", (" /p:", " /p ")
    ),
    Pattern(
        "User and password in one flag",
        "u user a auth",
        r"""(?:(?<= -[ua])|(?<=--user)|(?<=--auth))[ =]["']?[\w.@\\-]{1,60}+[:%,]([^\s"'`]{1,100})""",
        "smbclient //nas/a -U me%«hunter22»",
        "password",
        (" -u ", " -a ", "--user", "--auth"),
    ),
    Pattern(
        "curl's user",
        "curl",
        r""" (?:[^\n|;]|(?<=\\)\n){0,400}?(?<= )(?:-[a-z]{0,4}u ?|--(?:proxy-)?user[ =])["']?"""
        r"""(?:([\w-]{20,200}):x?(?![^\s"'])|[^\s:"']{0,100}+:([^\s"'`]{1,300}))""",
        "curl -s -u admin:«hunter» https://example.com",
    ),
    Pattern(
        "Secret piped in",
        "echo printf",
        rf"""{_PIPED}([^\s"'|]{{1,200}}+)["']? ?\| ?(?:{_READS_A_SECRET})""",
        "echo '«hunter»' | sudo -S make install",
        hints=("sudo -", "stdin", "-fd", "with-token", "secret"),
    ),
    Pattern(
        "chpasswd",
        "echo printf",
        rf"""{_PIPED}[\w.-]{{1,40}}:([^\s"'|]{{1,200}}+)["']? ?\| ?(?:sudo )?chpasswd""",
        "echo 'me:«hunter»' | chpasswd",
        hints=("chpasswd",),
    ),
    Pattern("openssl", "pass", r"(?<= pass):(?=\S)", "enc -pass pass:«hunter» -d", "openssl", (" pass:",)),
    Pattern("sshpass", "sshpass", r" -p ?", "sshpass -p «hunter» ssh a"),
    _short(
        "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlsh mariadb",
        "-p",
        "mysql -u root -P3306 -p«hunter» app",
        after=r"(?:-\w{1,9})?(?= -| \w{1,40} -)",
    ),
    _short(
        "login mongo mongosh mongodump mongorestore",
        r"-p +(?![\d:]{2,11}\s)",
        "docker login -u me -p «hunter» a",
        after=r"(?= -| \S{1,80} -u)",
    ),
    _short("z za zz rar unrar", "-p", "7z a -p«hunter22» a.7z", "password"),
    _short(
        "keychain cqlsh smbmap useradd usermod",
        "-p +",
        "security unlock-keychain -p «hunter22» a",
        "password",
    ),
    _short(
        "zip unzip sqlcmd bcp osql isql tsql ipmitool mosquitto",
        "-P ?",
        "zip -P «hunter22» a.zip a",
        "chosen",
        after="(?:_[ps]ub)?",
    ),
    _short("redis valkey keydb", "-a +", "redis-cli -a «hunter»", after="-cli"),
    _short(
        "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", "-w ?", "ldapadd -x -w «hunter»"
    ),
    _short("security", "-w +", "security add-generic-password -a me -w «hunter22»", "password"),
    _short("keygen", "-N +", "ssh-keygen -N '«hunter»' -f id"),
    _short("openssl", "-[kK] +", "openssl enc -k «hunter22»", "chosen"),
    _short("snmpwalk snmpget snmpset", "-[Ac] +", "snmpget -A «hunter22» a", "password"),
    _short("snmpwalk snmpget snmpset", "-X +", "snmpwalk -X «hunter22» a", "password"),
    _short("nuget doctl", "-[kt] +", f"dotnet nuget push a -k «{BODY}»", "generated"),
    _short("gh", "(?:--body|-b)[ =]", "gh secret set NPM --body «hunter»", after=" secret set"),
    _positional(
        "rabbitmqctl",
        rf" (?:add_user|change_password|authenticate_user) {_WORD}",
        "rabbitmqctl add_user me «hunter»",
        "literal",
    ),
    _positional(
        "htpasswd",
        rf" (?:-[a-z]{{0,4}}n[a-z]{{0,4}}|-[a-z]{{1,5}}(?: -[a-z]{{1,5}}){{0,3}} {_WORD}) {_WORD}",
        "htpasswd -b users me «hunter22»",
    ),
    _positional("passphrase", rf"(?<=wpa_passphrase) {_WORD}", "wpa_passphrase Home «hunter22»"),
    _positional("net", rf" (?:user {_WORD}|use {_SAME_COMMAND}/user:{_WORD})", "net user me «hunter22» /add"),
    _positional(
        "mc", rf" (?:alias set|config host add)(?: {_WORD}){{3}}", "mc alias set a https://s3 me «hunter22»"
    ),
    _positional(
        "securestring",
        r"(?<=to-securestring)(?: -string)?",
        "ConvertTo-SecureString '«hunter»' -AsPlainText",
        "literal",
    ),
    Pattern(
        "Logging in with a token",
        "login",
        rf"(?:(?<=vault login)|(?<=cargo login)|(?<=wandb login)|(?<=\.login)(?==))[ =]{LONG_WORD}",
        f"cargo login «{BODY}»",
        "generated",
    ),
)
