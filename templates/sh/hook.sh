#!/bin/sh
# The {{name}} hook. hook.json runs this file with --tool, --cmd or, for events, no flag.
set -eu

greet() {
    printf 'Hello, %s!\n' "${1:-world}"
}

on_event() {
    event=$(field event)
    case $event in
    *_tool) subject=$(field toolName) ;;
    *) subject=$(field name) ;;
    esac
    # To block a call, answer with a decision:
    # if [ "$event" = pre_tool ] && [ "$subject" = bash ]; then
    #     echo '{"decision": "deny", "reason": "No shell in this project."}'
    #     return
    # fi
    printf 'saw %s %s\n' "$event" "$subject" # Plain text goes to the journal.
}

# The first string with this key in the JSON input. It undoes only \" and \\: for more, use jq.
field() {
    printf '%s\n' "$input" | grep -Eo "\"$1\" *: *"'"([^"\\]|\\.)*"' |
        sed -e 's/^[^:]*: *"//' -e 's/"$//' -e 's/\\\(["\\]\)/\1/g' -e q
}

input=$(cat)
case ${1:-} in
--cmd)
    # This runs in the hook's folder. For a typed path, first: cd "$SUPERAGENT_CWD"
    shift
    greet "$*"
    ;;
--tool) greet "$(field name)" ;;
*)
    # With no flag it follows its input, so `/ih dev` can try the tool or an event.
    if [ -n "$(field event)" ]; then on_event; else greet "$(field name)"; fi
    ;;
esac
