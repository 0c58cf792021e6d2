"""From answers to scores and their intervals. The store and `eqdash run` both use it."""
