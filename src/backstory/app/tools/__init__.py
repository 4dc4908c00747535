"""The MCP tools' implementations."""
