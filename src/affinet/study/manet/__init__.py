"""Generators, methods and estimands for studies of manet."""
