#!/bin/sh
# Build the hook if its source has changed, then run it.
set -eu
here=$(dirname "$0")
# The binary is named after its source: a file's time misses one that is deleted or moved back.
sum=$(cd "$here" && find . -name .git -prune -o \( -name '*.go' -o -name 'go.*' \) -exec cksum {} + | cksum)
binary=$here/build/hook-${sum%% *}

if [ ! -x "$binary" ]; then
    command -v go >/dev/null || {
        echo "This hook needs Go to build: https://go.dev/dl/" >&2
        exit 127
    }
    # Calls can arrive together, so each builds its own file and renames it into place.
    (cd "$here" && go build -buildvcs=false -o "build/new.$$" .) </dev/null >&2
    mv -f "$here/build/new.$$" "$binary"
    for old in "$here"/build/hook-*; do [ "$old" = "$binary" ] || rm -f "$old"; done
fi
[ "${1:-}" != --build ] || exit 0
exec "$binary" "$@"
