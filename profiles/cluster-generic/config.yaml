# snakemake --profile profiles/cluster-generic
# These are Slurm's commands. For another scheduler, change them and status.sh.
# Add --account and --partition to sbatch if your site has no defaults for them.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  mkdir -p .snakemake/cluster_logs &&
  sbatch --parsable --job-name=affinet-{rule} --output=.snakemake/cluster_logs/%j.log
  --cpus-per-task={threads} --mem={resources.mem_mb} --time={resources.runtime}
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: scancel
jobs: 100
retries: 2
latency-wait: 60
max-status-checks-per-second: 5
