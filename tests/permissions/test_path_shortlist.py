from superagent.permissions.path_patterns import PathShortlist, path_covered, path_touches

PATTERNS = [
    *("src/**", "SRC/*.py", "link/**", "link/a.py", "src/up/**", "/src/a.py", "./src", "*.pem", "**/a.p?"),
    *("~/.ssh/**", "../**", "x/../src/**", "[st]rc/**", "caf\u00e9/**", "a\\*b", "dangling", ".", "~", "**"),
]
PATHS = [
    *("src/a.py", "link/a.py", "other/k.PEM", "~/.ssh/id", "../x", "cafe\u0301/a", "a*b", "missing", "."),
    "other/b",
]


def test_it_keeps_every_pattern_that_matches(project):
    (project.root / "src").mkdir()
    (project.root / "link").symlink_to("src")
    (project.root / "src/up").symlink_to("../other")
    (project.root / "dangling").symlink_to("missing")
    shortlist = PathShortlist(PATTERNS, project)
    matched = set()
    for path in PATHS:
        for pattern in PATTERNS:
            if path_touches(pattern, path, project) or path_covered(pattern, project.resolve(path), project):
                assert pattern in shortlist.candidates(path), (pattern, path)
                matched.add(pattern)
    assert matched == set(PATTERNS)
    assert shortlist.candidates("other/b").isdisjoint({"*.pem", "~/.ssh/**", "caf\u00e9/**"})
