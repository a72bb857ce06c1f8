# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Paths, messages and the cache, for the scripts that build the test machine.

set -euo pipefail
shopt -s inherit_errexit

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
machine=$top/scripts/machine
cache=$(realpath -m "${WEFT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/weft}")
tree=$cache/tree
export top machine cache tree

say() { echo "weft: $*" >&2; }
die() { say "$*"; exit 125; }

# Prints a name for a command's inputs. A file counts by its contents, so that
# checkouts share results, and without comments, so that they can be improved.
fingerprint() {
	local input

	for input; do
		if [[ -f $input ]]; then
			sed -E '/^\s*#/{/CONFIG_/!d}' "$input"
		else
			echo "$input"
		fi
	done | sha256sum | cut -c 1-12
}

# Runs a command with its output in a log, and reports on it every minute.
logged() {
	local what=$1 log=$2 start=$SECONDS ticker status=0
	shift 2

	say "$what"
	while read -rt 60 <> <(:) || kill -0 $$; do
		say "  $(((SECONDS - start) / 60)) min: $(tail -n 1 "$log" | cut -c 1-70)"
	done >/dev/null 9>&- &
	ticker=$!
	"$@" >"$log" 2>&1 </dev/null 9>&- || status=$?
	kill "$ticker"
	((status == 0)) && return
	tail -n 25 "$log" >&2
	die "failed while $what; the whole log is $log"
}

# cached NAME DESCRIPTION SCRIPT ARGUMENT...
# Prints a folder that "SCRIPT FOLDER ARGUMENT..." has filled, running that only
# if no checkout has yet. Results that nobody used for a month are dropped.
cached() {
	local name=$1 what=$2 script=$machine/stages/$3 out
	shift 3

	out=$cache/$name/$(fingerprint "$script" "$@")
	if [[ ! -e $out/.done ]]; then
		mkdir -p "$cache/$name"
		{
			flock -n 9 || { say "waiting for another run that is $what"; flock 9; }
			if [[ ! -e $out/.done ]]; then
				find "$cache/$name" -mindepth 1 -maxdepth 1 -type d \
					-mtime +30 -exec rm -rf {} +
				mkdir -p "$out"
				logged "$what" "$out.log" "$script" "$out" "$@"
				touch "$out/.done"
			fi
		} 9>"$cache/$name/lock"
	fi
	touch "$out"
	echo "$out"
}
