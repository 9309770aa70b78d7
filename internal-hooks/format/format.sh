#!/bin/sh
# Entry point: `event` formats the file in a post_tool payload, and `command` is /format.
set -u
unset CDPATH

here=$(cd "$(dirname "$0")" && pwd) || exit 1
# shellcheck source-path=SCRIPTDIR source=formatters.sh
. "$here/formatters.sh"
cd -P "${SUPERAGENT_CWD:-.}" || exit 1
project=$PWD

usage='Usage: /format [--check] [FILE or FOLDER…]'
check=false
scratch=$(mktemp -d "${TMPDIR:-/tmp}/format.XXXXXX") || exit 1
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' HUP INT TERM

absolute() {
    case $1 in
    /*) printf '%s' "$1" ;;
    \~/*) printf '%s' "$HOME/${1#??}" ;;
    *) printf '%s' "$project/$1" ;;
    esac
}

# Format one file. Sets $formatter, and $outcome to changed, clean, skipped or failed.
# shellcheck disable=SC2094 # The formatter gets the name only to find its settings.
format_file() {
    executable=$(formatter_for "$1")
    formatter=${executable##*/}
    outcome=failed
    if [ -z "$formatter" ]; then
        outcome=skipped
    elif ! run_formatter "$executable" "$1" 2>"$scratch/errors" <"$1" >"$scratch/formatted"; then
        return
    elif [ ! -s "$scratch/formatted" ] || cmp -s "$scratch/formatted" "$1"; then
        outcome=clean # Some formatters print nothing for a file that they are told to ignore.
    elif $check || cat "$scratch/formatted" 2>"$scratch/errors" >"$1"; then
        outcome=changed
    fi
}

first_errors() {
    head -n 10 "$scratch/errors" | cut -c 1-300
}

tell_model() {
    printf '{"context":"'
    printf '%s\n' "$1" | LC_ALL=C tr '\000-\011\013-\037' '[ *]' |
        LC_ALL=C sed -e 's/[\\"]/\\&/g' -e '$!s/$/\\n/' | LC_ALL=C tr -d '\n'
    printf '"}\n'
}

# Print why a file must not be formatted unasked, if there is a reason.
reason_to_leave() {
    if [ -L "$1" ] || [ ! -f "$1" ]; then
        echo 'it is missing, or not a plain file'
        return
    fi
    case $(cd -P "${1%/*}/" && pwd -P)/ in
    # The host distrusts a hook that changes after the user approved its edit.
    "$project"/internal-hooks/*) echo 'it belongs to a hook' ;;
    "$project"/*) ;;
    *) echo 'it is outside the project' ;;
    esac
}

on_event() {
    name=$(LC_ALL=C awk -f "$here/edited-path.awk") || exit 1
    [ -n "$name" ] || return 0
    file=$(absolute "$name")
    reason=$(reason_to_leave "$file")
    if [ -n "$reason" ]; then
        printf 'left %s alone: %s\n' "$name" "$reason" | LC_ALL=C tr '\n' ' '
        echo
        return
    fi
    format_file "$file"
    case $outcome in
    changed) tell_model "$formatter reformatted $name. Read it again before you edit it." ;;
    failed) tell_model "$formatter could not format $name: $(first_errors)" ;;
    clean) echo "$formatter changed nothing" ;;
    skipped) echo 'no formatter is installed for this type of file' ;;
    esac
}

changed_files() {
    git rev-parse --git-dir >/dev/null 2>&1 || fail "This is not a git repository, so name the files. $usage"
    git diff -z --cached --name-only --relative
    git ls-files -z --modified --others --exclude-standard
}

files_under() {
    git --literal-pathspecs ls-files -z --cached --others --exclude-standard -- "$1" 2>/dev/null ||
        find "$1" -type d \( -name node_modules -o -name '.?*' -o -name venv \) -prune -o -type f -print0
}

named_files() {
    for name; do
        file=$(absolute "$name")
        if [ -d "$file" ]; then
            files_under "$(cd -P "$file" && pwd -P)"
        elif [ -f "$file" ]; then
            printf '%s\000' "$name"
        else
            fail "$name does not exist. Paths start from $project."
        fi
    done
}

# Format the files named on stdin, one a line, and report. Fails if any is left unformatted.
format_all() {
    changed=0 clean=0 skipped=0 failed=0 verb=formatted
    if $check; then verb='would format'; fi
    while IFS= read -r name; do
        file=$(absolute "$name")
        if [ -L "$file" ] || [ ! -f "$file" ]; then outcome=skipped; else format_file "$file"; fi
        case $outcome in
        changed) changed=$((changed + 1)) && printf '%s %s (%s)\n' "$verb" "$name" "$formatter" ;;
        failed) failed=$((failed + 1)) && printf '%s failed on %s: %s\n' "$formatter" "$name" "$(first_errors)" ;;
        clean) clean=$((clean + 1)) ;;
        skipped) skipped=$((skipped + 1)) ;;
        esac
    done
    if $check; then verb='to format'; fi
    echo "$changed $verb, $clean already fine, $skipped skipped (no formatter or no file), $failed failed."
    [ "$failed" = 0 ] && { ! $check || [ "$changed" = 0 ]; }
}

on_command() {
    for word; do
        shift
        case $word in
        --check) check=true ;;
        -h | --help) echo "$usage" && return ;;
        -*) fail "Unknown option $word. $usage" ;;
        *) set -- "$@" "$word" ;;
        esac
    done
    if [ $# = 0 ]; then changed_files; else named_files "$@"; fi >"$scratch/files"
    if LC_ALL=C tr '\000' '\n' <"$scratch/files" | LC_ALL=C sort -u | format_all >"$scratch/report"; then
        cat "$scratch/report"
    else
        fail "$(cat "$scratch/report")" # Of a command that fails, the host shows stderr.
    fi
}

fail() {
    printf '%s\n' "$1" >&2
    exit 1
}

case ${1:-} in
event) on_event ;;
command) shift && on_command "$@" ;;
*) fail 'Usage: format.sh event < payload.json | format.sh command [--check] [FILE…]' ;;
esac
