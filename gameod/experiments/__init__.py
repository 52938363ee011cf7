"""The papers' figures, measured on the production code under a simulated network."""
