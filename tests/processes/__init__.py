"""Real servers and whole portals on loopback, for tests and benchmarks."""
