#!/bin/sh
# Build the hook if its source has changed, then run it.
set -eu
here=$(dirname "$0")
binary=$here/build/hook

if [ ! -x "$binary" ] || [ -n "$(find "$here/" \( -name '*.go' -o -name go.mod \) -newer "$binary")" ]; then
    command -v go >/dev/null || {
        echo "This hook needs Go to build: https://go.dev/dl/" >&2
        exit 127
    }
    # Calls can arrive together, so each builds its own file and renames it into place.
    (cd "$here" && go build -buildvcs=false -o "build/hook.$$" .) </dev/null >&2
    mv -f "$binary.$$" "$binary"
fi
exec "$binary" "$@"
