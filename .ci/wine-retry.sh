#!/usr/bin/env bash
# Runs one test binary under Wine, and once more only if all that failed was Wine starting a process.
#
#   go test -exec "bash $PWD/.ci/wine-retry.sh WINE" ./...
set -uo pipefail

# A file, since a process that outlives the test would keep a pipe open.
output=$(mktemp)
trap 'rm -f "$output"' EXIT

# Wine prints the first message when it cannot set up a new process. The second is what Go reports for a child that
# died before it began to run. Any failed test that shows neither may be a race of ours, so nothing is repeated then.
only_wine_failed() {
	tr -d '\r' <"$output" | awk '
		/^--- FAIL: / { failed++ }
		/^(panic: |fatal error: )/ { crashed = 1 }
		/wine: failed to map the shared user data: c0000018$|fork\/exec .*: Internal error\./ {
			excused[failed + 0] = seen = 1
			if (/^panic: /) crashed = 0
		}
		END {
			for (i = 1; i <= failed; i++) if (!excused[i]) exit 1
			exit crashed || !seen
		}'
}

"$@" &>"$output"
status=$?
cat "$output"
if ((status != 0)) && only_wine_failed; then
	echo "Wine failed to start a process, so this package runs once more."
	"$@"
	status=$?
fi
exit "$status"
