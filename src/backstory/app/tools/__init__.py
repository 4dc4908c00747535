"""What the MCP tools do."""
