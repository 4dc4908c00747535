"""The MCP server: six tools, each saying when to use it."""
