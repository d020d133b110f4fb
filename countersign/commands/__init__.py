"""One module a command. Each defines `command`, and its file name is the name that people type."""
