# Snakemake reads this unasked, also beside a cluster profile.
scheduler: greedy
# With these two, the same command finishes a run that was killed. The workflow holds a lock
# of its own, which the operating system releases when the run ends for any reason.
rerun-incomplete: true
nolock: true
