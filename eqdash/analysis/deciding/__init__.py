"""One decision across benchmarks: win shares, costs, the choice, its words, and the evidence that is missing."""
