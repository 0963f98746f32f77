#!/usr/bin/env bash
# Print running, success or failed for the job that `sbatch --parsable` named.
set -uo pipefail
job=${1%%;*}

if ! state=$(squeue --noheader --states=all --format=%T --jobs="$job" 2>&1); then
    # A controller that does not answer says nothing about the job.
    [[ $state == *"Invalid job id"* ]] || { echo running; exit; }
    state=
fi
# The controller forgets a job minutes after it ends. Accounting remembers it.
[[ -n $state ]] || state=$(sacct --noheader --allocations --parsable2 --format=State --jobs="$job" 2>/dev/null)

case $state in
    COMPLETED) echo success ;;
    PENDING | CONFIGURING | RUNNING | COMPLETING | SUSPENDED | STOPPED | SIGNALING | STAGE_OUT | RESIZING | REQUEUE*) echo running ;;
    *) echo failed ;;
esac
