"""One module per workflow rule. Each has a ``run(job, **paths)`` that a job calls."""
