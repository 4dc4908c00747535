"""Recall at a tool call. `sources.py` lists what can speak, and `composing.py` fits it into the budget."""
