"""Commands that set Backstory up and keep it running."""
