"""DuckDB, filled from the run logs and the shipped figures."""
