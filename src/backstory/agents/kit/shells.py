"""Hook commands that succeed in silence even when the launcher is gone."""

from backstory.agents.kit.config import Launcher, hook_mark


def quiet_sh(launcher: Launcher, agent: str) -> str:
    return f"{launcher.hook(agent)} 2>/dev/null || true"


def quiet_powershell(launcher: Launcher, agent: str) -> str:
    # PowerShell takes typographic single quotes for plain ones.
    path = "".join(each * 2 if each in "'‘’‚‛" else each for each in launcher.path)
    return f"try {{ & '{path}' {hook_mark(agent)} 2>$null }} catch {{}}; exit 0"
