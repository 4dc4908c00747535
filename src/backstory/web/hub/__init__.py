"""The hub over HTTP: the sync API, MCP, and the admin UI with its Devices page."""
