"""`backstory hub`: the commands for a device, and those for the machine that hosts the hub."""
