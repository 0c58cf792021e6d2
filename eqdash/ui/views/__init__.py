"""The parts of pages that are too long to read top to bottom in the page itself."""
