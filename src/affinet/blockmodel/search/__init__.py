"""The search for blocks: hard moves and merges find many, and soft fits refine a few."""
