"""The calls that name kinds of failure and sort failures into them, and the file that keeps both."""
