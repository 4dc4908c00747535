"""From a commit or a line of code to the sessions behind it."""
