"""What the product does, as jobs that the command line, hooks, MCP server and UI share."""
