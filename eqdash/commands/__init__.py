"""What the commands do. The command line in `cli/` and the Python functions in `api/` both call this."""
