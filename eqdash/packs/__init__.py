"""A team's own benchmarks: reading them from files, checking them, and keeping them in the home."""
