"""Commands that find and show past sessions."""
