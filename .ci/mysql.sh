#!/usr/bin/env bash
# Unpacks MySQL itself into a folder, and prints the path to give as VISITCRON_MYSQLD.
# Only Debian unstable has it, so it comes with that suite's libraries and changes nothing else on
# the machine. .ci/run leaves it out, since unstable may break on any day.
set -euo pipefail
dir=$(realpath -m "${1:?Give a folder for MySQL}")

if [[ ! -x $dir/mysqld ]]; then
  mkdir -p "$dir"/{lists/partial,cache/archives/partial,parts,root}
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  echo "deb $mirror sid main" >"$dir/sources.list"
  touch "$dir/status"
  apt=(
    apt-get -qq -o "Dir::Etc::sourcelist=$dir/sources.list" -o "Dir::Etc::sourceparts=$dir/parts"
    -o "Dir::State::lists=$dir/lists" -o "Dir::State::status=$dir/status" -o "Dir::Cache=$dir/cache"
  )
  "${apt[@]}" update >&2
  "${apt[@]}" install -y --download-only --no-install-recommends mysql-server-core >&2
  for package in "$dir"/cache/archives/*.deb; do dpkg-deb --extract "$package" "$dir/root"; done

  loader=$(find "$dir/root/usr/lib" -type f -name 'ld-linux*.so.*' -print -quit)
  cat >"$dir/mysqld" <<SCRIPT
#!/bin/sh
exec "$loader" --library-path "$(dirname "$loader"):$dir/root/usr/lib/mysql/private" \\
  "$dir/root/usr/sbin/mysqld" "\$@" --basedir="$dir/root/usr"
SCRIPT
  chmod +x "$dir/mysqld"
fi
echo "$dir/mysqld"
