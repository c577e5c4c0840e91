"""What the benchmarks share: photos, processes, and the other systems."""
