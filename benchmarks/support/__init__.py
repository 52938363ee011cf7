"""What the benchmarks share: simulated crowds, links, process figures and the table."""
