"""Generators, methods and estimands for studies of the multilevel block model."""

LEVELS = ("individuals", "organizations")
