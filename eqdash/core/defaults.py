"""Defaults that the command line needs before it has imported anything slow."""

# Conversations a month.
USUAL_VOLUME = 10_000
