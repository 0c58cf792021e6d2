"""One module for each thing that a user does. Each takes typed arguments, and gives a typed result."""
