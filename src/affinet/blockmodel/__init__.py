"""The multilevel stochastic block model, over a chain of one or more levels."""
