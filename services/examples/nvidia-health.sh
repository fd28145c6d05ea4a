#!/bin/bash
# A health check for /config/health. It fails if the driver does not answer, if a GPU has gone, or if one
# has a memory error that could not be corrected. The last line that it prints becomes the node's reason.
fail() {
	echo "$*"
	exit 1
}

report=$(nvidia-smi --query-gpu=index,ecc.errors.uncorrected.volatile.total --format=csv,noheader 2>&1) ||
	fail "nvidia-smi fails: $(grep -m 1 . <<<"$report")"

found=0
while IFS=', ' read -r index errors; do
	[[ $index =~ ^[0-9]+$ ]] || continue
	found=$((found + 1))
	# A GPU without ECC says [N/A].
	[[ $errors == @(0|'[N/A]') ]] || fail "GPU $index reports uncorrected memory errors: $errors"
done <<<"$report"

# The device of a GPU that has fallen off the bus stays in the container.
expected=${GPU_COUNT:-$(find /dev -maxdepth 1 -name 'nvidia[0-9]*' | wc -l)}
((found >= expected)) || fail "only $found of $expected GPUs answer"
