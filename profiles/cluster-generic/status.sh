#!/usr/bin/env bash
# Print running, success or failed for the job that `sbatch --parsable` named.
# A service that does not answer says nothing about the job, which then counts as running.
set -uo pipefail
job=${1%%;*}
errors=$(mktemp) || { echo running; exit; }
trap 'rm -f "$errors"' EXIT

if ! state=$(squeue --noheader --states=all --format=%T --jobs="$job" 2>"$errors"); then
    grep -q "Invalid job id" "$errors" || { echo running; exit; }
    state=
fi

# The controller forgets a job minutes after it ends. Accounting, if there is any, remembers it.
if [[ -z $state ]] && command -v sacct >/dev/null; then
    state=$(sacct --noheader --allocations --parsable2 --format=State --jobs="$job" 2>"$errors") ||
        grep -q "accounting storage is disabled" "$errors" || { echo running; exit; }
fi

# A job that was requeued may have several lines, of which the last is the newest.
case ${state##*$'\n'} in
    COMPLETED) echo success ;;
    "" | BOOT_FAIL | CANCELLED* | DEADLINE | FAILED | NODE_FAIL | OUT_OF_MEMORY | PREEMPTED | REVOKED | TIMEOUT) echo failed ;;
    *) echo running ;;
esac
