function __superagent_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    for line in (superagent completion fish --words -- $words[2..] "$current" 2>/dev/null)
        if test "$line" = :files
            __fish_complete_path "$current"
        else
            printf '%s\n' $line
        end
    end
end
complete --command superagent --no-files --arguments '(__superagent_complete)'
