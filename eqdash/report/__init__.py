"""Files for colleagues: the report, and tables of prompts and results."""
