"""General evaluation tools, promptfoo and Inspect AI, whose files may hold any items at all."""
