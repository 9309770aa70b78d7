"""The speed targets. Most are ratios between figures of one run, so they hold on any machine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from benchmark.scenarios import Figure

HOOK_PEERS = ("claude", "gemini")  # pi runs no command as a hook, and Codex reads files through a shell.
ALL_PEERS = (*HOOK_PEERS, "codex", "pi")
CLAUDE_LAUNCH = Figure("launch", agent="claude")


@dataclass(frozen=True)
class Target:
    name: str
    title: str
    ours: Figure
    rule: str
    limit: Callable[..., float]  # Of the values of `against`.
    against: Sequence[Figure] = ()
    peers: Sequence[str] = ()
    beside: Sequence[Figure] = ()  # Shown, but not judged.

    @property
    def unit(self) -> str:
        return self.ours.reading

    @property
    def peer_figures(self) -> list[Figure]:
        return [self.ours._replace(agent=peer) for peer in self.peers]

    @property
    def figures(self) -> list[Figure]:
        return [self.ours, *self.against, *self.peer_figures, *self.beside]

    def bound(self, medians: Mapping[Figure, float]) -> float | None:
        if any(figure not in medians for figure in self.against):
            return None
        return self.limit(*(medians[figure] for figure in self.against))


def _share_of_best(name: str, title: str, share: float) -> Target:
    against = [Figure(name, agent=peer) for peer in HOOK_PEERS]
    return Target(
        name,
        title,
        Figure(name),
        f"{share:g} × best peer",
        lambda *all: share * min(all),
        against,
        HOOK_PEERS,
    )


def _share_of_direct(name: str, title: str, share: float) -> Target:
    direct = Figure(name, agent="claude")
    return Target(
        name, title, Figure(name), f"{share:g} × direct", lambda ms: share * ms, [direct], ["claude"]
    )


def _above(name: str, title: str, ours: Figure, base: Figure, label: str, margin: float) -> Target:
    rule = f"{label} + {margin:g} {ours.reading}" if margin else label
    return Target(name, title, ours, rule, lambda value: value + margin, [base])


def _local(name: str, title: str) -> Target:
    return _above(name, title, Figure(name), CLAUDE_LAUNCH, "Claude Code's launch", 0)


def _flat(name: str, title: str, reading: str, margin: float) -> Target:
    ours, early = Figure("soak", reading), Figure("soak", f"early {reading}")
    return _above(name, f"{title} after 10,000 steps", ours, early, "as at 4,000", margin)


STEPS = [
    Target(
        "no-hook",
        "No hook",
        Figure("no-hook"),
        "pi",
        float,
        [Figure("no-hook", agent="pi")],
        (*HOOK_PEERS, "pi"),
    ),
    _share_of_best("sh", "One sh gate", 0.4),
    _share_of_best("node", "One Node gate", 0.33),
    _share_of_best("python", "One Python gate", 0.33),
    _share_of_best("five-node", "Five Node gates", 0.4),
    _share_of_best("no-pause", "One Node gate, no model pause", 1),
    _above("sandbox", "One Node gate in a sandbox", Figure("sandbox"), Figure("node"), "without it", 3),
    _above("worker", "One worker gate", Figure("worker"), Figure("no-hook"), "no hook", 1),
    _above("misses", "200 handlers that do not match", Figure("misses"), Figure("no-hook"), "no hook", 0.5),
    _above("rules", "100 rules", Figure("rules"), Figure("no-hook"), "no hook", 1),
]
EXPORTS = [
    _share_of_direct("export-node", "One Node gate", 0.8),
    _share_of_direct("export-five-node", "Five Node gates", 0.5),
]
STARTS = [
    _local("help", "/help"),
    _local("list", "ih list"),
    _local("fire", "ih fire, with one sh gate"),
    Target(
        "repl",
        "REPL ready for typing",
        Figure("repl"),
        "2 × Claude Code's launch",
        lambda ms: 2 * ms,
        [CLAUDE_LAUNCH],
    ),
    Target(
        "launch",
        "Launch to first request",
        Figure("launch"),
        "import openai + 15%",
        lambda ms: 1.15 * ms,
        [Figure("import-openai")],
        ALL_PEERS,
    ),
    Target(
        "launch-responses",
        "The same over Responses",
        Figure("launch-responses"),
        "import openai + 15%",
        lambda ms: 1.15 * ms,
        [Figure("import-openai")],
    ),
    Target(
        "launch-messages",
        "The same over Messages",
        Figure("launch-messages"),
        "1.6 × Claude Code's launch",
        lambda ms: 1.6 * ms,
        [CLAUDE_LAUNCH],
    ),
    _above("crowd", "/help with 200 hooks, 1,000 skills", Figure("crowd"), Figure("empty"), "none", 100),
    Target(
        "crowd-x10",
        "The same with ten times as many",
        Figure("crowd-x10"),
        "linear, within 20%",
        lambda empty, crowd: empty + 12 * (crowd - empty),
        [Figure("empty"), Figure("crowd")],
    ),
]
ENDURANCE = [
    _above("long", "Step 1,000", Figure("long"), Figure("long", "first ms"), "the first steps", 10),
    Target(
        "memory",
        "Memory, with five Node gates",
        Figure("memory", "MB"),
        "fixed",
        lambda: 100,
        peers=ALL_PEERS,
        beside=[Figure("memory", "standbys MB")],
    ),
    Target("backtest", "Back-test of 10,000 calls, rules", Figure("backtest-rules"), "fixed", lambda: 2000),
    Target("backtest", "The same with a worker", Figure("backtest-worker"), "fixed", lambda: 2000),
    _above(
        "backtest-memory",
        "Memory in a back-test of 100,000 calls",
        Figure("backtest-x10", "MB"),
        Figure("backtest-rules", "MB"),
        "as at 10,000",
        5,
    ),
    Target(
        "host-memory",
        "Idle host, with five Node gates",
        Figure("host-memory", "MB", "claude"),
        "fixed",
        lambda: 50,
        beside=[Figure("host-memory", "children MB", "claude")],
    ),
    Target("idle", "Idle REPL with 50 jobs, of a core", Figure("jobs", "%"), "fixed", lambda: 1),
    Target("due", "A due job starts, worst of 10", Figure("jobs"), "fixed", lambda: 1000),
    _flat("soak", "Memory", "MB", 2),
    _flat("soak", "Open files", "files", 0),
    _flat("soak", "Child processes", "processes", 0),
]
LARGE_TREE = [
    Target(
        "checkpoint",
        "A checkpoint after the first",
        Figure("checkpoint"),
        "3 × git status",
        lambda ms: 3 * ms,
        [Figure("checkpoint", "git status ms")],
    ),
    Target(
        "grep", "grep", Figure("grep"), "1.5 × ripgrep", lambda ms: 1.5 * ms, [Figure("grep", "ripgrep ms")]
    ),
]
TABLES = {
    "One tool step": STEPS,
    "One step in Claude Code, exported or direct": EXPORTS,
    "Start-up": STARTS,
    "Size and endurance": ENDURANCE,
    "100,000 files": LARGE_TREE,
}
TARGETS = [target for table in TABLES.values() for target in table]
