#!/bin/sh
# Build the hook if its source has changed, then run it.
set -eu
here=$(dirname "$0")
binary=$here/target/hook

if [ ! -x "$binary" ] || [ -n "$(find "$here/src" "$here/Cargo.toml" -newer "$binary")" ]; then
    command -v cargo >/dev/null || {
        echo "This hook needs Rust to build: https://rustup.rs/" >&2
        exit 127
    }
    # Calls can arrive together. Cargo takes a lock, and each call renames its own copy into place.
    (cd "$here" && cargo install --quiet --path . --target-dir target --root "target/new.$$") </dev/null >&2
    touch "$here/target/new.$$/bin/hook"
    mv -f "$here/target/new.$$/bin/hook" "$binary"
    rm -r "$here/target/new.$$"
fi
exec "$binary" "$@"
