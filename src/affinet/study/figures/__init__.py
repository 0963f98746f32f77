"""Figures of simulation studies, one module for each kind that the config can ask for."""
