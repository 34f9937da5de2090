"""A campaign says nothing more hopeful than its studies do."""

import numpy as np
import pandas as pd
import pytest

import selectfw
from lots import rows
from studies import study


@pytest.mark.parametrize("criterion", ["error", "balanced_error"])
def test_it_gives_the_test_error_and_no_lower_error_of_a_panel(tmp_path, criterion):
    later = rows(1, 50)
    later.assign(kind=later["kind"].map({"rye": "wheat", "wheat": "rye"})).to_csv(tmp_path / "test.csv", index=False)
    keys = {"panels": {"sizes": [1, 2]}, "selection": {"criterion": criterion}, "importance": {"subsets": 0}}
    keys["campaign"] = {"vary": {"priors": ["proportional", "equal"]}}
    results = study(
        rows(0, 80, share=0.75), ["lda", "knn"], tmp_path / "out", {"test": str(tmp_path / "test.csv")}, **keys
    )
    [dataset] = results.document["datasets"]
    assert f"makes {dataset['best']['test']['errors']} errors in 50 rows" in " ".join(results.document["answer"])
    assert len(results.panels) == 2
    for panel in results.panels.to_dict("records"):
        own = selectfw.load_results(tmp_path / "out" / "studies" / f"{int(panel['study']):03}").panels.set_index("size")
        assert panel["error"] >= own.loc[panel["size"], "error"]
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    panels = page.partition('<section id="panels">')[2].partition("</section>")[0]
    assert ("Balanced error" in panels) == (criterion == "balanced_error")


def test_predict_takes_the_panel_that_the_campaign_lists(tmp_path):
    rng, kind = np.random.default_rng(0), np.arange(200) % 2
    shared, noise = 3 * rng.normal(size=200), rng.normal(size=(3, 200))
    table = pd.DataFrame({"u": shared + kind + noise[0] / 10, "g": shared, "w": noise[1] + 2 * kind, "kind": kind})
    vary = {"data.ignore": [["w"], ["g"]]}
    results = study(table, out=tmp_path, panels={"sizes": [1]}, importance={"subsets": 0}, campaign={"vary": vary})
    assert sorted(selectfw.load_model(tmp_path).features) == ["g", "u"]
    assert results.panels["features"].tolist() == selectfw.load_model(tmp_path, size=1).features == ["w"]
