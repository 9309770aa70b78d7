"""Sort programs by the rules that they need, so that an everyday command loads few of them."""

from __future__ import annotations

# What `file_rules.py` judges.
FILE_PROGRAMS = {
    *("rm", "unlink", "rimraf", "srm", "shred", "wipe", "truncate", "find", "fd", "fdfind", "rsync"),
    *("mv", "cp", "ln", "dd", "tee", "chmod", "chown", "chgrp", "setfacl"),
}
# Programs without subcommands: their operands are files or text, so `grep delete` deletes nothing.
PLAIN_PROGRAMS = (FILE_PROGRAMS - {"truncate"}) | {
    *("echo", "printf", "cat", "tac", "head", "tail", "less", "more", "bat", "ls", "tree", "stat", "file"),
    *("grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "sed", "awk", "gawk", "jq", "yq", "tr", "cut"),
    *("sort", "uniq", "wc", "diff", "cmp", "comm", "paste", "column", "nl", "xxd", "od", "base64", "strings"),
    *("cd", "pushd", "popd", "pwd", "mkdir", "touch", "du", "df", "basename", "dirname", "realpath"),
    *("test", "[", "[[", "true", "false", ":", "for", "case", "select", "read", "set", "unset", "export"),
    *("local", "declare", "readonly", "alias", "source", ".", "sleep", "date", "exit", "return", "trap"),
    *("man", "tldr", "info", "help", "apropos", "whatis", "which", "whereis", "type", "history", "locate"),
    *("vi", "vim", "nvim", "nano", "emacs", "code", "open", "xdg-open", "ps", "pgrep", "logger", "say"),
    *("notify-send", "gcc", "g++", "cc", "clang", "rustc", "javac", "gzip", "gunzip", "done", "fi", "}"),
}
