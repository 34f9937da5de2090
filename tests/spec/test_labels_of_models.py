import pytest

import selectfw
from studies import study, table_of
from tables import base_table

TABLE = table_of(*base_table())


@pytest.mark.parametrize("label", ["lda:all", "lda:single", "lda:family shape", "lda_2:all", "majority class"])
def test_a_label_cannot_be_the_name_of_another_model(label):
    with pytest.raises(selectfw.InputError, match=f"classifiers.label: .*'{label}'.*Choose another label"):
        study(TABLE, [{"qda": {"label": label}}, "lda", "lda"])


def test_other_labels_with_a_colon_name_their_own_model(tmp_path, no_page):
    classifiers = ["lda", {"qda": {"label": "lda:curved"}}]
    names = study(TABLE, classifiers, out=tmp_path, importance={"subsets": 0}).comparison["model"]
    assert names.is_unique
    model = selectfw.load_model(tmp_path, "lda:curved:all")
    assert model.stored.predictors[model.name].classifier == "qda"
