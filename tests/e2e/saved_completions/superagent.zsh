#compdef superagent
_superagent() {
    local -a lines
    lines=(${(f)"$(${~words[1]} completion zsh --words -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
    if [[ $lines[1] == :files ]]; then
        _files
    else
        lines=("${(@)lines//:/\\:}")
        lines=("${(@)lines/$'\t'/:}")
        _describe superagent lines
    fi
}
if [[ $funcstack[1] == _superagent ]]; then _superagent "$@"; else compdef _superagent superagent; fi
