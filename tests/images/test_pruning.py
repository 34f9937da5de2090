"""What the feature cache drops, and what it keeps."""

import os
import shutil
import sys

from selectfw.data.images import cache, pruning


def measured(bench, *tones, uses=("mean",)):
    """How many of these images had to be measured. Afterwards, all entries are a day older."""
    shutil.rmtree(bench.folder, ignore_errors=True)
    for tone in tones:
        bench.put(f"{tone}.png", tone)
    bench.calls.clear()
    assert bench.extract(uses).table.iloc[:, -1].notna().all()
    for entry in bench.entries():
        os.utime(entry, (0, entry.stat().st_mtime - 86_400))
    return len(bench.calls)


def test_past_the_bound_what_went_unused_for_longest_goes_first(bench, monkeypatch):
    monkeypatch.setattr(pruning, "MOST_BYTES", 3 * 4096)
    assert [measured(bench, tone) for tone in (1, 2, 3, 1, 4)] == [1, 1, 1, 0, 1]
    assert len(bench.entries()) == 3
    assert [measured(bench, 1, 3, 4), measured(bench, 2)] == [0, 1]


def test_the_entries_of_one_run_stay_even_past_the_bound(bench, monkeypatch):
    monkeypatch.setattr(pruning, "MOST_BYTES", 4096)
    assert [measured(bench, 1, 2), measured(bench, 1, 2, 3), measured(bench, 1, 2, 3)] == [2, 1, 0]
    measured(bench, 4)
    assert len(bench.entries()) == 1


def test_other_parameters_and_other_installations_keep_their_entries(bench, monkeypatch):
    measured(bench, 1)
    measured(bench, 1, uses=[("mean", {"gain": 2})])
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(sys, "prefix", "another")
        elsewhere.setattr(cache, "environment_hash", lambda: "other packages")
        assert measured(bench, 1) == 1
    assert (measured(bench, 1, 2), len(bench.entries())) == (1, 4)


def test_leftovers_go_but_no_file_of_the_user_s_nor_a_draft_in_the_making(bench, monkeypatch):
    measured(bench, 1)
    [entry] = bench.entries()
    root = bench.root / "cache" / "features"
    unstamped = root / ("a" * 24) / "bb" / ("c" * 38)
    abandoned, fresh = (entry.with_suffix("." + digit * 32) for digit in "01")
    own = [root / "rye" / "01" / "notes.txt", entry.with_name("notes.txt")]
    for path in (unstamped, abandoned, fresh, *own):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")
    os.utime(abandoned, (0, 0))
    monkeypatch.setattr(pruning, "MOST_BYTES", 0)
    measured(bench, 2)
    assert [path.exists() for path in (entry, unstamped, abandoned, fresh, *own)] == [False] * 3 + [True] * 3


def test_entries_that_another_process_removes_meanwhile_are_passed_over(bench, monkeypatch):
    measured(bench, 1, 2)
    listed = pruning._files

    def and_removed(root):
        for file in listed(root):
            yield file
            shutil.rmtree(root, ignore_errors=True)

    monkeypatch.setattr(pruning, "_files", and_removed)
    monkeypatch.setattr(pruning, "MOST_BYTES", 0)
    assert [measured(bench, 3), measured(bench, 3)] == [1, 1]
