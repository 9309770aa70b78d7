"""Rules for what a command sends to a data store: SQL, Redis commands, MongoDB scripts and Cypher."""

from __future__ import annotations

import re
from collections.abc import Iterator

from call import Call
from scope import UNKNOWN
from tool_table import PROJECT_TOOLS, SERVICE_TOOLS
from verdict import Verdict, ask

SQL_CLIENTS = {
    *("psql", "pgcli", "mysql", "mariadb", "mycli", "mysqlsh", "sqlite", "sqlite3", "litecli", "duckdb"),
    *("sqlcmd", "mssql-cli", "osql", "isql", "tsql", "sqlplus", "sql", "sqlcl", "db2", "usql", "vsql"),
    *("clickhouse", "clickhouse-client", "cqlsh", "ysqlsh", "ycqlsh", "snowsql", "trino", "presto"),
    *("beeline", "hive", "spark-sql", "impala-shell", "cypher-shell", "cbq", "ksql", "dolt", "surreal"),
    *("sqlite-utils", "prisma", "typeorm", "django-admin", "rails", "wp", "drush", "invoke-sqlcmd"),
}
REDIS_CLIENTS = {"redis-cli", "valkey-cli", "keydb-cli", "iredis"}
MONGO_CLIENTS = {"mongo", "mongosh"}
# Clients that take code in an application's own language.
CONSOLES = {"rails", "django-admin", "artisan"}
# Service tools whose arguments are often prose.
FORGES = {"gh", "glab", "tea", "jira", "slack"}
PROSE_OPTIONS = (
    *("-m", "--message", "--title", "--body", "--description", "--comment", "--message-body", "--text"),
    *("--filter", "--filter-pattern", "--search", "--grep"),
)
QUERY_OPTIONS = ("-c", "-e", "-q", "--command", "--execute", "--query", "--sql", "--statement")
SQL_KEYWORDS = {"drop", "truncate", "delete", "alter", "update"}

# The patterns stay text until they are needed, since compiling them takes longer than judging a call.
STRING_OR_COMMENT = r"""(?xs)
    '(?:[^']|'')*' | "[^"]*" | `[^`]*`
    | --[^\n]* | /\*.*?\*/
"""
NAME = r"[^\s;,()]+"
OBJECT = r"""(?:
    database|schema|table|tablespace|keyspace|index|view|user|role|owned|function|procedure|trigger
    |sequence|type|extension|domain|policy|publication|subscription|partition|dataset|warehouse|stage
    |stream|task|pipe|share|dictionary|measurement|series|constraint|event|login|catalog|topic|server
)"""
DROP = rf"(?x) drop \s+ (?:(?:materialized|foreign|external|pluggable) \s+)? {OBJECT} \b"
TRUNCATE = rf"(?x) truncate \s+ (?: table\b | only\b | {NAME} \s* (?: $ | , | cascade | restart ) )"
ALTER_DROP = r"""(?xs)
    alter \s+ table \b .* \b (?: drop \s+ (?! default\b | not\s+null ) | truncate \s+ partition )
"""
CHANGES_ROWS = rf"(?x) delete \s+ (?:{NAME} \s+)? from \s | update \s+ (?:{NAME} \s+){{1,3}} set \s"
ALWAYS_TRUE = r"(?x) \b (?: where | or ) \s* \(? \s* (?: true | 1 | (\d+) \s*=\s* \1 ) \s* \)? \s* $"
OTHER_LOSSES = r"""(?xs)
    reset \s+ (?: master | binary\s+logs ) | purge \s+ (?: binary | master ) \s+ logs | shutdown \s* $
    | (?: create \s+ or \s+ replace \s+ (?: database | schema | table ) | insert \s+ overwrite ) \b
    | select \s+ (?: pg_terminate_backend | pg_drop_replication_slot | drop_chunks ) \b | revoke \s+ all \b
    | remove \s+ (?: table | database | namespace ) \b | alter \s+ table \s+ \S+ \s+ delete \s+ where \s+ 1 \b
    | match \s* \( \s* \w+ (?: :\w+ )? \s* \) \s* (?: detach \s+ )? delete \b
"""
# What can stand before a statement that still runs: a block's start, a CTE, or EXPLAIN ANALYZE.
STATEMENT_PREFIX = r"""(?xs)
    ^ (?: \s+ | \\\w+[^\n]*\n | do \s* \$\w*\$ | (?: begin | go | explain \s+ analyze ) \b
        | if \b .*? (?= \b drop \b ) | with \b .*? [()] \s* (?= (?: delete | update ) \b ) )*
"""

REDIS_VALUES = "-h -p -a -n -u -s -r -i -d --user --pass --cacert --cert --key --pattern"
REDIS_LOSSES = r"""(?x)
    (?: flushall | flushdb | shutdown | swapdb | replicaof | slaveof | ft\.dropindex | acl \s+ deluser
      | (?: script | function ) \s+ flush | cluster \s+ (?: reset | flushslots | forget )
      | debug \s+ (?: segfault | sleep | reload | crash\S* ) | xgroup \s+ destroy
      | xtrim \s+ \S+ \s+ maxlen \s+ 0
      | config \s+ set \s+ (?: dir | dbfilename | save | appendonly | requirepass )
    ) \b
    | (?: del | unlink ) \s .* \*
    | eval \s .* call \s* \( \s* ['"] (?: del | unlink | flush )
"""
# Calls in MongoDB's shell and in common ORMs that take a whole collection, table or database.
CLIENT_LOSSES = r"""(?x)
    \. drop \s* \( \s* \)
    | \. (?: drop (?: Database | Collection | Index | Indexes | User | AllUsers | Role | AllRoles )
         | (?: delete | terminate | purge )_(?: bucket | objects | table | stack | queue
             | instances | db_\w+ )
         | drop_(?: database | collection | all | table ) | shutdownServer | flushall | flushdb ) \s* \(
    | \. (?: deleteMany | delete_many ) \s* \( \s* (?: \{ \s* \} \s* )? [,)]
    | \. (?: remove | updateMany ) \s* \( \s* \{ \s* \} \s* [,)]
    | Command \s* \( \s* \{ \s* (?: drop\w* | shutdown ) \s* :
    | \.all\(\)\.delete\(\) | \b [A-Z]\w* (?: \.delete_all | \.destroy_all | ::truncate ) \b
"""


def judge(call: Call, stdin: list[str]) -> Iterator[Verdict]:
    if ":memory:" in call.args:
        return
    if call.program in REDIS_CLIENTS:
        yield from _judge_redis(call, stdin)
    if call.program in MONGO_CLIENTS or call.program in CONSOLES:
        for script in _texts(call) + stdin:
            yield from judge_client_code(re.sub(r"""'[^']*'|"[^"]*\"""", "''", script))
    if call.program in SQL_CLIENTS or (call.program in SERVICE_TOOLS and call.program not in FORGES):
        for text in _texts(call) + stdin:
            yield from judge_sql(text)
    elif call.program not in PROJECT_TOOLS and call.program not in FORGES:
        for text in call.values(*QUERY_OPTIONS):
            yield from judge_sql(text)
    if call.program == "nsupdate" and re.search(r"(?m)^\s*(update\s+)?del", "\n".join(stdin)):
        yield ask("This deletes DNS records.")
    if call.program in ("nc", "telnet", "socat"):
        yield from _judge_raw_protocol(stdin)
    if call.program in SQL_KEYWORDS:  # A statement typed by itself, as in `/guard DROP TABLE users`.
        yield from judge_sql(" ".join([call.program, *call.args]))


def _texts(call: Call) -> list[str]:
    """Return the arguments that can be a query, without an attached `-e` or `--command=`."""
    prose = call.values(*PROSE_OPTIONS)
    texts = [re.sub(r"^(--?[\w-]+=|-[A-Za-z])", "", arg) for arg in call.args]
    return [text for text in texts if re.search(r"[\s(.]", text) and text not in prose]


def judge_sql(text: str) -> Iterator[Verdict]:
    code = re.sub(STRING_OR_COMMENT, _blank, text).lower()
    for statement in code.split(";"):
        loss = _sql_loss(re.sub(STATEMENT_PREFIX, "", statement).strip())
        if loss:
            yield ask(f"This query {loss}.")


def _blank(found: re.Match[str]) -> str:
    is_comment = found[0].startswith(("--", "/*"))
    if is_comment:
        return " "
    return "_"


def _sql_loss(statement: str) -> str | None:
    dropped = re.match(DROP, statement)
    if dropped:
        return f"runs {' '.join(dropped[0].upper().split())}"
    if re.match(TRUNCATE, statement):
        return "empties a table"
    if re.match(ALTER_DROP, statement):
        return "drops a part of a table"
    if re.match(CHANGES_ROWS, statement):
        is_limited = re.search(r"\b(where|limit|join)\b", statement)
        if not is_limited or re.search(ALWAYS_TRUE, statement):
            return "changes or deletes every row of a table"
    if re.match(OTHER_LOSSES, statement):
        return "discards data or stops the server"
    return None


def judge_client_code(code: str) -> Iterator[Verdict]:
    """Judge code whose strings have been blanked."""
    found = re.search(CLIENT_LOSSES, code)
    if found:
        yield ask(f"`{found[0].strip('.(), ')}` destroys stored data.")


def _judge_raw_protocol(stdin: list[str]) -> Iterator[Verdict]:
    if re.search(r"(?im)^(flush_all|flushall|flushdb)\b", "\n".join(stdin)):
        yield ask("This empties a Memcached or Redis server.")


def _judge_redis(call: Call, stdin: list[str]) -> Iterator[Verdict]:
    words = call.after_options(REDIS_VALUES)
    for line in [" ".join(words), *"\n".join(stdin).splitlines()]:
        command = line.strip().lower()
        deletes_listed_keys = command in (f"del {UNKNOWN}", f"unlink {UNKNOWN}")
        if deletes_listed_keys or re.match(REDIS_LOSSES, command):
            yield ask(f"Redis's {command.split()[0].upper()} can destroy data or stop the server.")
