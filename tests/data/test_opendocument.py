import pandas as pd

from tables import base_table
from whole_tables import frame_of, read_table


def test_an_opendocument_sheet_reads_like_an_excel_one(tmp_path):
    X, y = base_table()
    for name in ("b.ods", "b.xlsx"):
        X.round(6).assign(kind=y).to_excel(tmp_path / name, index=False)
    pd.testing.assert_frame_equal(frame_of(read_table(tmp_path / "b.ods")), frame_of(read_table(tmp_path / "b.xlsx")))
