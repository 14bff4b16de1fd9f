"""One module a benchmark, each with a `run(data, seed)`. docs/reference/benchmarks.md has the figures."""
