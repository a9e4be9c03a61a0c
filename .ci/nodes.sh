#!/usr/bin/env bash
# Installs the newer long-term versions of Node from conda-forge, and prints the path of each that
# it has. The package tests run on those too:
#   VISITCRON_TEST_NODES="$(.ci/nodes.sh)" npm run test:system
set -euo pipefail

folder="${XDG_CACHE_HOME:-$HOME/.cache}/visitcron/nodes"
for major in 22 24 26; do
  prefix="$folder/$major"
  if [ ! -x "$prefix/bin/node" ] &&
    ! log=$(micromamba create -y -p "$prefix" --override-channels -c conda-forge "nodejs=$major" 2>&1); then
    printf 'Node %s could not be installed, so it is NOT tested:\n%s\n' "$major" "$(tail -n 3 <<<"$log")" >&2
    continue
  fi
  echo "$prefix/bin/node"
done
