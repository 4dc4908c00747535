"""What sessions were for and where they ended, and the commands that a project really uses."""
