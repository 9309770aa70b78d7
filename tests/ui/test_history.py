from superagent.ui.history import PromptHistory


def test_entries_come_back_newest_first_from_a_private_file(tmp_path):
    path = tmp_path / "state" / "history.jsonl"
    for text in ("one", "two\nlines"):
        PromptHistory(path).store_string(text)
    assert list(PromptHistory(path).load_history_strings()) == ["two\nlines", "one"]
    assert path.stat().st_mode & 0o777 == 0o600


def test_damaged_and_newer_lines_are_skipped_and_kept(tmp_path):
    path = tmp_path / "history.jsonl"
    path.write_bytes(before := b'\xff{"te\n[]\n{"version":2,"text":"newer"}\n')
    PromptHistory(path).store_string("mine")
    assert list(PromptHistory(path).load_history_strings()) == ["mine"]
    assert path.read_bytes().startswith(before)


def test_an_unusable_file_still_gives_this_runs_history(tmp_path):
    history = PromptHistory(tmp_path)
    history.append_string("one")
    assert history.get_strings() == ["one"]


def test_the_files_stay_bounded_and_the_latest_entries_are_recalled(tmp_path):
    history = PromptHistory(tmp_path / "history.jsonl")
    entries = [f"{number} {'x' * 10_000}" for number in range(205)]
    for text in (*entries, "a huge paste" * 100_000):
        history.store_string(text)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 1_100_000
    assert list(history.load_history_strings()) == entries[::-1][:49]


def test_a_torn_line_does_not_cost_the_next_entry(tmp_path):
    (path := tmp_path / "history.jsonl").write_text('{"version":1,"te')
    PromptHistory(path).store_string("mine")
    assert list(PromptHistory(path).load_history_strings()) == ["mine"]
