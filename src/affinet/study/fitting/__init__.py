"""Fits: run in a process of their own, and kept under a hash of what made them."""
