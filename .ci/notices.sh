#!/usr/bin/env bash
# Prints the licence notices of all that goes into the binary for $GOOS and $GOARCH.
set -euo pipefail
cd "$(dirname "$0")/.."

echo "bridge contains the following software. host/script/lua51 is derived from github.com/yuin/gopher-lua."
{
	echo "Go $(go env GOVERSION)|$(go env GOROOT)"
	CGO_ENABLED=0 go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}|{{.Dir}}{{end}}{{end}}' ./cmd/bridge | sort -u
} | while IFS='|' read -r name dir; do
	# A module may hold code from elsewhere, with a notice of its own beside it.
	depth=$([[ $name == Go\ * ]] && echo 1 || echo 9)
	notices=$(cd "$dir" && find . -maxdepth "$depth" -name testdata -prune -o -type f ! -name '*.go' \
		\( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname 'patents*' \) -print | sort)
	if [[ -z $notices ]]; then
		echo "$name has no licence file in $dir" >&2
		exit 1
	fi
	while read -r notice; do
		printf '\n\n======== %s: %s ========\n\n' "$name" "${notice#./}"
		cat "$dir/$notice"
	done <<<"$notices"
done
