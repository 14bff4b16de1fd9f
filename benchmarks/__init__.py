"""One module a benchmark, each with a `run(data, seed)`. docs/benchmarks.md has the figures."""
