"""What the record keeps from one run to the next, and jobs that run side by side."""

import shutil
import sqlite3
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np

from selectfw.cli.status import status
from selectfw.procedure.training import Training
from selectfw.progress import SILENT
from selectfw.work.driver import Driver
from selectfw.work.pools import InProcess
from selectfw.work.record import open_record
from selectfw.work.unit import Batch, Unit
from selectfw_plugins.classifiers.gaussian import LDA
from studies import study, table_of
from tables import base_table

CHEAP = {"importance": {"subsets": 0}, "validation": {"folds": 2}}


class Mine(LDA):
    name = "mine"

    def __init__(self, edition):
        self.edition = edition


def keys(folder):
    with closing(sqlite3.connect(folder / "record.sqlite")) as record:
        return {key for (key,) in record.execute("SELECT key FROM units")}


def test_units_of_other_settings_stay_and_those_of_changed_code_go(tmp_path):
    table = table_of(*base_table())
    study(table, ["qda"], out=tmp_path, **CHEAP)
    of_qda = keys(tmp_path)
    study(table, [Mine(1)], out=tmp_path, **CHEAP)
    with_first = keys(tmp_path)
    assert with_first > of_qda
    study(table, [Mine(2)], out=tmp_path, **CHEAP)
    assert len(keys(tmp_path)) == len(with_first)
    assert keys(tmp_path) & with_first == of_qda


def test_units_of_an_edited_table_go_and_those_of_other_columns_stay(tmp_path):
    table = table_of(*base_table())
    study(table, out=tmp_path, data={"ignore": ["x3"]}, **CHEAP)
    of_fewer = keys(tmp_path)
    study(table, out=tmp_path, **CHEAP)
    before = keys(tmp_path)
    study(table[1:], out=tmp_path, **CHEAP)
    assert keys(tmp_path) & before == of_fewer != before


def test_units_of_an_earlier_release_go_once_a_run_has_finished(tmp_path):
    table = table_of(*base_table())
    study(table, out=tmp_path, **CHEAP)
    expected = keys(tmp_path)
    shutil.copy(Path(__file__).parents[1] / "stored/format_1/campaign/record.sqlite", tmp_path)
    assert keys(tmp_path).isdisjoint(expected)
    study(table, out=tmp_path, **CHEAP)
    assert keys(tmp_path) == expected


def test_jobs_in_a_batch_take_turns_and_answer_in_their_places():
    nothing, order = np.zeros((0, 0)), []
    training = Training(nothing, np.arange(0), None, (), (), nothing)

    def doubled(training, number) -> int:
        order.append(number)
        return 2 * number

    def chain(number, steps):
        for _ in range(steps):
            [number] = yield Batch([Unit(doubled, training, (number,), {}, {}, 1)])
        return number

    def whole():
        return (yield Batch([chain(1, 3), Unit(doubled, training, (5,), {}, {}, 1), chain(3, 2), chain(7, 0)]))

    with open_record(None) as record:
        record.begin_run()
        assert list(Driver(InProcess(), record, SILENT).run([(whole(), 0)])) == [(0, [8, 10, 12, 7])]
    assert order == [5, 1, 3, 2, 6, 4]


def test_the_status_of_a_resumed_run_counts_the_work_done_before(tmp_path, capsys):
    nothing = np.zeros((0, 0))
    training = Training(nothing, np.arange(0), None, (), (), nothing)

    def same(training, number) -> int:
        return number

    def job(number):
        yield Batch([Unit(same, training, (number,), {}, {}, 1)])

    for jobs_to_finish in (6, 8):
        with open_record(tmp_path / "record.sqlite") as record:
            record.begin_run()
            run = Driver(InProcess(), record, SILENT).run([(job(number), 1) for number in range(10)])
            assert len(list(islice(run, jobs_to_finish))) == jobs_to_finish
        status(tmp_path)
        assert f"{jobs_to_finish}0% of the work is done" in capsys.readouterr().out
