"""Commands that preview, review and switch what agents are handed."""
