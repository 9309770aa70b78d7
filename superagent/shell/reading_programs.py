"""The programs that only read, each with the options under which that is certain.

Whatever is not listed is unknown. An option must be harmless in both the GNU and the BSD program.
"""

from superagent.core.frozen import frozen


@frozen
class Usage:
    flags: str = ""  # Letters that take no value.
    valued: str = ""  # Letters that take one. No value is a file.
    long: str = ""  # Names with blanks between them. One that ends in = may have a value attached.
    prints_content: bool = False  # Of the files that it is given.
    takes_operands: bool = True
    pattern_first: bool = False  # Unless -e gives the pattern.
    walks_with: str = ""  # The letters that make it read the working folder when it has no operand.
    always_walks: bool = False


_CONTEXT = "after-context= before-context= context= max-count= color= "
_MATCHING = (
    "ignore-case invert-match word-regexp line-regexp fixed-strings count line-number only-matching quiet "
    "files-with-matches files-without-match with-filename no-filename "
)

PROGRAMS = {
    "pwd": Usage(flags="LP", takes_operands=False),
    "true": Usage(takes_operands=False),
    "ls": Usage(
        flags="1aAdFhilnpRrSst",
        long="all almost-all color= group-directories-first human-readable",
        always_walks=True,
    ),
    "tree": Usage(flags="adfFi", valued="LIP", long="dirsfirst noreport", always_walks=True),
    "du": Usage(flags="achkms", valued="d", long="max-depth=", always_walks=True),
    "stat": Usage(),
    "wc": Usage(flags="clmwL", long="lines words bytes chars"),
    "cat": Usage(flags="AbenstvET", prints_content=True),
    "nl": Usage(valued="b", prints_content=True),
    "head": Usage(flags="0123456789q", valued="nc", long="lines= bytes=", prints_content=True),
    "tail": Usage(flags="0123456789q", valued="nc", long="lines= bytes=", prints_content=True),
    "cut": Usage(flags="s", valued="bcdf", prints_content=True),
    "sort": Usage(flags="bdfghnrsuV", valued="kt", long="reverse unique numeric-sort", prints_content=True),
    "uniq": Usage(flags="cdiu", takes_operands=False),  # A second operand is written to.
    "grep": Usage(
        flags="acEFhHiIlLnoPqrsvwx",
        valued="ABCem",
        long=_CONTEXT + _MATCHING + "extended-regexp recursive include= exclude= exclude-dir=",
        prints_content=True,
        pattern_first=True,
        walks_with="r",
    ),
    "rg": Usage(
        flags="cFHiIlnNoPqsSuUvwx",
        valued="ABCegmtT",
        long=_CONTEXT + _MATCHING + "smart-case hidden no-ignore no-heading files glob= type= max-depth=",
        prints_content=True,
        pattern_first=True,
        always_walks=True,
    ),
}

FIND_FLAGS = frozenset(
    {"-print", "-print0", "-prune", "-empty", "-not", "-o", "-or", "-a", "-and", "!", "(", ")"}
)
FIND_TESTS = frozenset(
    {"-name", "-iname", "-path", "-ipath", "-regex", "-type", "-maxdepth", "-mindepth", "-size", "-mtime"}
)

_SUMMARIES = "stat= shortstat numstat name-only name-status summary no-color color= diff-filter= no-renames "
_PATCHES = "patch no-patch unified= word-diff= ignore-all-space no-ext-diff no-textconv "
_COMMITS = (
    "oneline graph all branches tags remotes decorate= no-decorate abbrev-commit pretty= format= date= "
    "author= grep= since= until= after= before= max-count= skip= reverse merges no-merges "
    "first-parent follow "
)

GIT_COMMANDS = {
    "status": Usage(flags="sbu", long="short branch porcelain= untracked-files= ignored"),
    "log": Usage(flags="0123456789ipw", valued="nSG", long=_SUMMARIES + _PATCHES + _COMMITS),
    "show": Usage(flags="0123456789psw", long=_SUMMARIES + _PATCHES + _COMMITS, prints_content=True),
    "diff": Usage(
        flags="0123456789bpwMU", long=_SUMMARIES + _PATCHES + "cached staged check", prints_content=True
    ),
    "blame": Usage(flags="elsw", valued="L", long="date=", prints_content=True),
    "grep": Usage(flags="cEFhiIlLnvw", valued="ABCe", long=_MATCHING + "cached", prints_content=True),
    "ls-files": Usage(flags="cdmos", long="cached deleted modified others exclude-standard"),
    "rev-parse": Usage(long="abbrev-ref short= verify show-toplevel is-inside-work-tree"),
    "merge-base": Usage(),
    "branch": Usage(flags="arv", long="all remotes list show-current", takes_operands=False),
    "tag": Usage(flags="l", long="list", takes_operands=False),
}
# With these, `git log` prints what files hold, or tells whether they hold some text.
GIT_LOG_CONTENT_OPTIONS = frozenset({"p", "S", "G", "patch", "unified", "word-diff"})
