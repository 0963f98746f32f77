"""Checked networks, attendance and affiliations, from arrays, frames and graphs."""
