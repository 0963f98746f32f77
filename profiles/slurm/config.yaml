# snakemake --profile profiles/slurm
# The rules state their memory and time, which double with each retry.
executor: slurm
jobs: 100
retries: 2
latency-wait: 60

# Fill these in if your site has no defaults for them.
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
