"""What an agent can call. The command line, the MCP server and the built-in agent share this code."""
