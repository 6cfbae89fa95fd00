#!/bin/sh
# archive.sh OBJCOPY AR OUTPUT "PATTERNS" LINK_COMMAND...
# Links everything into one object and makes all but the interface local, so that nothing in the archive, LIBXSMM
# least of all, can take the place of a symbol of the host.
set -euf
objcopy=$1 ar=$2 output=$3 patterns=$4
shift 4
object=${output%.a}.o
"$@" -r -nostdlib -o "$object"
set --
for pattern in $patterns; do set -- "$@" --keep-global-symbol="$pattern"; done
# The host's linker would drop a section group that the host has too, and leave our local symbols dangling.
"$objcopy" --remove-section=.group --wildcard "$@" "$object"
rm -f "$output"
"$ar" rcs "$output" "$object"
