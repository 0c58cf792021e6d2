"""eqdash: emotional-intelligence benchmarks for language models. The Python modules are internal."""
