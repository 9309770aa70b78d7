# Hands one hook event to Superagent's resident host.
#
# Usage: sh client.sh COMMAND...
# COMMAND is the `ih fire` command that gives the same answer cold. It runs if no host takes the request.
# Once a host has taken it, nothing runs cold, so no hook runs twice, and every failure exits with 2.
#
# This runs on every tool call, so it uses built-ins where it can. slots.py describes the protocol.
# The variables have a prefix, because setting one that the agent exports would change it for the hooks.

sa_folder=${SUPERAGENT_HOME:-$HOME/.superagent-r}/host

# Creating `claim` fails if another client was first. A slot serves one request.
claim_slot() {
    set -C
    for sa_slot in "$sa_folder"/slots/*; do
        if true >"$sa_slot/claim"; then
            sa_name=${sa_slot##*/}
            set +C
            return 0
        fi
    done
    set +C
    return 1
}

# Opening one end of a FIFO waits for the other, so each is opened for both at first. After that only the
# host holds the other ends, and its death shows as the end of the reply.
open_slot() {
    command exec 7<>"$sa_slot/reply" 8<"$sa_slot/reply" 7<>"$sa_slot/request" 9>"$sa_slot/request" 7>&-
}

send_header() {
    umask
    if [ "/proc/${sa_name%-*}/ns/mnt" -ef /proc/self/ns/mnt ]; then
        # The host reads our variables in /proc, which saves starting a process.
        printf '\0%s' "$0" "$PWD" "$$" "$#" "$@"
    else
        printf '\0%s' "$0" "$PWD" "" "$#" "$@" "" && /usr/bin/env -0
    fi
}

send_mark() {
    printf '\0%s' "$sa_name"
}

is_accepted() {
    [ -O "$sa_folder" ] && claim_slot && open_slot || return 1
    send_header "$@" >&9 && send_mark >&9 || return 1
    read -r sa_line <&8 && [ "$sa_line" = accepted ]
}

# Succeeds if there may be a reply. The host stops reading a payload that is too large, and says so.
send_payload() {
    if command -p cat >&9 && send_mark >&9; then
        return 0
    fi
    ! echo >&9
}

# `read` takes one byte at a time, which is too slow for a long reply. The dot shows that it is whole.
print_long_reply() {
    sa_line=$(command -p cat <&8)
    case $sa_line in
    *.)
        printf '%s\n' "${sa_line%.}"
        exit 0
        ;;
    esac
}

if [ "${SUPERAGENT_HOST-}" = off ] || [ -t 0 ]; then
    exec "$@"
fi

trap '' PIPE
if ! is_accepted "$@" 2>/dev/null; then
    trap - PIPE
    export SUPERAGENT_START_HOST=1
    exec "$@" 8<&- 9>&-
fi

if send_payload 2>/dev/null; then
    while IFS= read -r sa_line <&8; do
        case $sa_line in
        o*) printf '%s\n' "${sa_line#o}" ;;
        e*) printf '%s\n' "${sa_line#e}" >&2 ;;
        x*) exit "${sa_line#x}" ;;
        long) print_long_reply ;;
        esac
    done
fi
echo "Superagent's host ended before the hooks had answered. Try again." >&2
exit 2
