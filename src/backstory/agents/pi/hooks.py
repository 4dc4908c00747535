"""Pi's hooks, which plugin.js sends."""

from backstory.agents.kit.plugin import DIALECT, probe

__all__ = ["DIALECT", "probe"]
