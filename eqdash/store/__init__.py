"""Run logs, which are the truth, and the DuckDB store that each process loads them into."""
