"""Benchmarks and simulations. They print figures, and are no part of the tests."""
