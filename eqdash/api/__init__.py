"""The public Python functions, which `eqdash/__init__.py` hands out. Each is thin over its command."""
