"""The calls that tune a judge, and the file that keeps them."""
