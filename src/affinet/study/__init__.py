"""Simulation studies: grids and seeds, generators, methods, measures and summaries."""
