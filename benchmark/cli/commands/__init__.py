"""A file per command. Its name is the command's, and its function `command` does the work."""
