"""Items and an endpoint in, a run log out. It reads only run logs: no DuckDB and no pandas."""
