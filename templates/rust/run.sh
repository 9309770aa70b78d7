#!/bin/sh
# Build the hook if its source has changed, then run it.
set -eu
here=$(dirname "$0")
# The binary is named after its source: a file's time misses one that is deleted or moved back.
sum=$(cd "$here" && find src Cargo.toml -type f ! -name '.*' -exec cksum {} + | cksum)
binary=$here/target/hook-${sum%% *}

if [ ! -x "$binary" ]; then
    command -v cargo >/dev/null || {
        echo "This hook needs Rust to build: https://rustup.rs/" >&2
        exit 127
    }
    # Calls can arrive together. Cargo takes a lock, and each call renames its own copy into place.
    # It goes by file times too, so a new value of SOURCE_SUM, which main.rs reads, makes it compile.
    (cd "$here" && SOURCE_SUM=$sum cargo install -q --path . --target-dir target --root "target/new.$$") </dev/null >&2
    mv -f "$here/target/new.$$/bin/hook" "$binary"
    rm -r "$here/target/new.$$"
    for old in "$here"/target/hook-*; do [ "$old" = "$binary" ] || rm -f "$old"; done
fi
[ "${1:-}" != --build ] || exit 0
exec "$binary" "$@"
