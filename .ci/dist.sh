#!/usr/bin/env bash
# Builds an archive for each OS/ARCH in dist/, and SHA256SUMS.
#
#   bash .ci/dist.sh VERSION OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."

version=$1
shift
if [[ ! $version =~ ^[A-Za-z0-9][A-Za-z0-9.+-]*$ ]]; then
	echo "the version must be letters, digits, dots, plus signs and hyphens: $version" >&2
	exit 2
fi

rm -rf dist
mkdir dist
for target; do
	os=${target%/*} arch=${target#*/}
	name=bridge_${version}_${os}_$arch
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X main.version=$version" -o "dist/$name/" ./cmd/bridge
	git ls-files -z README.md CHANGELOG.md 'LICENSE*' docs examples | tar --null -T - -cf - | tar -xf - -C "dist/$name"
	GOOS=$os GOARCH=$arch bash .ci/notices.sh >"dist/$name/THIRD-PARTY-NOTICES.txt"
	if [[ $os == windows ]]; then
		(cd dist && zip -qrX "$name.zip" "$name")
	else
		tar --owner=0 --group=0 -czf "dist/$name.tar.gz" -C dist "$name"
	fi
	rm -r "dist/$name"
done
cd dist
shasum -a 256 bridge_* | tee SHA256SUMS
