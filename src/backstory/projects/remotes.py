"""One spelling for each git remote, however its host writes it for SSH and HTTPS."""

import re
from urllib.parse import unquote

_URL = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?(?:[^/]*@)?([^/:@]+)(?::\d+(?=/))?[:/]+([^?#]*)", re.IGNORECASE)
_SSH_HOST = re.compile(r"(?:git\+)?ssh://(?:[^/]*@)?([^/:]+)|(?:[^/@]*@)?([^/:@]{2,}):(?!//)")
_PUBLIC_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "dev.azure.com")
_DOMAIN = re.compile(r".+\.[a-z]{2,}")

# Each applies to `host/path` in lower case, in this order, and leaves its own result as it is.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # Hosts that serve SSH under another name, mostly for port 443
        (r"^(?:ssh|altssh|www)\.(?=[^./]+\.[^/]+/)", ""),
        # Azure DevOps, as organisation/project/repository. A repository named like its project may leave one out.
        (r"^(?:vs-ssh\.visualstudio\.com|dev\.azure\.com)/v3/", "dev.azure.com/"),
        (r"^(?:vs-ssh\.)?([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
        (r"^(dev\.azure\.com/[^/]+)/_(?:git|ssh)/([^/]+)$", r"\1/\2/\2"),
        (r"/_(?:git|ssh)/(?:_optimized/|_full/)?", "/"),
        # Bitbucket Data Center puts /scm/ before project/repository over HTTPS.
        (r"^([^/]+)/(?:bitbucket/)?scm/(?=[^/]+/[^/]+$)", r"\1/"),
    )
]


def normal_remote(url: str) -> str:
    """A remote as `host/path`, without credentials or port. A path on disk stays a path."""
    url = url.strip().removeprefix("file://")
    if match := _URL.match(url):
        url = f"{match[1]}/{match[2]}".lower()
    return respelled(url.rstrip("/").removesuffix(".git").rstrip("/"))


def respelled(remote: str) -> str:
    """Today's spelling of a `host/path` that any version stored."""
    if remote.startswith(("/", ".")):
        return remote
    for pattern, replacement in _RESPELLINGS:
        remote = pattern.sub(replacement, remote)
    return unquote(remote).lower() if "%" in remote else remote


def possible_alias(url: str) -> str | None:
    """The host of an SSH remote, unless it is a public one."""
    match = _SSH_HOST.match(url)
    host = match and (match[1] or match[2])
    return None if not host or host.lower() in _PUBLIC_HOSTS else host


def with_real_host(url: str, alias: str, host: str) -> str:
    """The remote with the host that SSH's configuration gives for an alias, where that host says more."""
    real = normal_remote(
        url.replace(alias, host, 1) if f"@{alias}" not in url else url.replace(f"@{alias}", f"@{host}", 1)
    )
    # Behind an address, a tunnel or a path in somebody's account, two aliases may well be two servers.
    if not _DOMAIN.fullmatch(host) or host.endswith(".amazonaws.com") or real.count("/") < 2:
        return normal_remote(url)
    is_alias = not _DOMAIN.fullmatch(alias) or host in alias or real.partition("/")[0] in _PUBLIC_HOSTS
    return real if is_alias else normal_remote(url)
