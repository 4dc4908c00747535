"""Antigravity's own hooks are not wired. A script of the user's can speak the neutral dialect under its name."""

from backstory.agents.kit.neutral import DIALECT
from backstory.agents.kit.plugin import probe

__all__ = ["DIALECT", "probe"]
