"""What the agents' folders share: reading logs, hook dialects and editing configuration."""
