# shellcheck shell=sh
# Which formatter takes which file. To add one, give it a line in each `case`.

# Print the name of the first installed formatter for this file, if any.
formatter_for() {
    case $1 in
    *.py | *.pyi) set -- ruff black ;;
    *.js | *.mjs | *.cjs | *.jsx | *.ts | *.mts | *.cts | *.tsx | *.vue | *.json | *.jsonc | \
        *.css | *.scss | *.less | *.html | *.md | *.yml | *.yaml) set -- prettier ;;
    *.go) set -- gofmt ;;
    *.rs) set -- rustfmt ;;
    *.sh | *.bash) set -- shfmt ;;
    *) return ;;
    esac
    for program; do
        if command -v "$program" >/dev/null; then
            echo "$program"
            return
        fi
    done
}

# Format stdin to stdout as the file $2. This way rustfmt leaves the file's modules alone,
# and a formatter that fails has damaged nothing.
run_formatter() {
    case $1 in
    ruff) ruff format --no-cache --force-exclude --stdin-filename "$2" ;;
    black) black --quiet --stdin-filename "$2" - ;;
    prettier) prettier --stdin-filepath "$2" ;;
    gofmt) gofmt ;;
    rustfmt) (cd "${2%/*}/" && rustfmt --edition "$(rust_edition "$2")") ;;
    shfmt) shfmt -filename "$2" ;;
    esac
}

# rustfmt does not read Cargo.toml, and assumes the 2015 edition.
rust_edition() {
    folder=$1 edition=
    while [ -n "$folder" ] && [ -z "$edition" ]; do
        folder=${folder%/*}
        [ -f "$folder/Cargo.toml" ] || continue
        edition=$(sed -n '/^edition *= *.[0-9]/{s/[^0-9]*\([0-9]*\).*/\1/p;q;}' "$folder/Cargo.toml")
    done
    echo "${edition:-2021}"
}
