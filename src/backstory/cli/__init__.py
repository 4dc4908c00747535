"""The command line: a thin shell over the layers below, with a folder for each group of commands."""
