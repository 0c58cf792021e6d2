"""What the command line and the Python functions both say: tables, their sentences, and progress."""
