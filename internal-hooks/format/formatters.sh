# shellcheck shell=sh disable=SC2154 # format.sh sets $project.
# Which formatter takes which file. To add one, give it a line in each `case`.

# Print the path of the formatter for this file, if one is installed.
formatter_for() {
    folder=$(cd -P "${1%/*}/" && pwd -P)
    case $1 in
    *.py | *.pyi) set -- ruff black ;;
    *.js | *.mjs | *.cjs | *.jsx | *.ts | *.mts | *.cts | *.tsx | *.vue | *.json | *.jsonc | \
        *.css | *.scss | *.less | *.html | *.md | *.yml | *.yaml) set -- prettier ;;
    *.go) set -- gofmt ;;
    *.rs) set -- rustfmt ;;
    *.sh | *.bash) set -- shfmt ;;
    *) return ;;
    esac
    # The nearest copy has the version that the file's team agreed on. None outside the project counts.
    case $folder/ in "$project"/*) ;; *) folder=$project ;; esac
    while :; do
        installed_in "$folder" "$@" && return
        [ "${#folder}" -gt "${#project}" ] || break
        folder=${folder%/*}
    done
    for program; do
        command -v "$program" && return
    done
}

# Print the path of the first of these programs that the folder $1 has among its dependencies.
installed_in() {
    place=$1
    shift
    for program; do
        for bin in .venv/bin venv/bin node_modules/.bin; do
            if [ -f "$place/$bin/$program" ] && [ -x "$place/$bin/$program" ]; then
                printf '%s\n' "$place/$bin/$program"
                return
            fi
        done
    done
    return 1
}

# Format stdin to stdout as the file $2, with the program $1. This way rustfmt leaves the file's
# modules alone, and a formatter that fails has damaged nothing.
run_formatter() {
    case ${1##*/} in
    ruff) "$1" format --no-cache --force-exclude --stdin-filename "$2" ;;
    black) "$1" --quiet --stdin-filename "$2" - ;;
    prettier) (cd "$(prettier_folder "$1")" && "$1" --stdin-filepath "$2") ;;
    gofmt) "$1" ;;
    rustfmt) (cd "${2%/*}/" && "$1" --edition "$(rust_edition "$2")") ;;
    shfmt) "$1" -filename "$2" ;;
    esac
}

# prettier looks for .prettierignore in the folder where it runs.
prettier_folder() {
    package=${1%/node_modules/.bin/prettier}
    case $package in
    "$project"/*) [ -f "$package/.prettierignore" ] || package=$project ;;
    *) package=$project ;;
    esac
    printf '%s\n' "$package"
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
