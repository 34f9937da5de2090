"""Finds the columns that a spec names."""

import re
from collections.abc import Sequence

from selectfw.errors import nearest
from selectfw.plugin.patterns import IN_DATA, ColumnNames
from selectfw.spec.base import SpecFault
from selectfw.text import folded, tidy

LABEL_NAME = re.compile(r"(class|label|target)(es|s|[_ ]?(name|label))?|species|variety|cultivar|category")
ID_NAME = re.compile(
    r"(.*[_ .-])?id|id[_ .-].*|(spec|best|flux)?(obj|object|source|target|sample|seed|grain|row)id|"
    r"(object|sample|row|serial)[_ .-]?(name|number|num|no|nr|#|code)?|"
    r"(lab|entry|accession|bag|bin)[_ .-]?(no|nr|#|code)|(lab|entry|accession)[_ .-]?num(ber)?|"
    r"name|number|no|nr|#|index|idx|designation|"
    r"unnamed: ?0(\.\d+)*|__index_level_0__|level_0|\.\.\.1|"
    r"rec(ord)?[_ .-]?(no|nr|num|number)|row[_ .-]?(num|index|idx)"
)
SURVEY_NAME = re.compile(
    r"(plate|run|rerun|camcol|i?field|fib(er|re)(?=[_ ]?(id|n))|tile|ccd|chip|ext|exp(?=[_ ]?(id|n))|frame|slice|"
    r"parent|batch|lot|plot|rep|replicate|scan|entry|(harvest|crop|growing|sowing|trial)?(year|season)|"
    r"tract|brick|visit(?=id)|patch(?=id))(id|no|nr|#|num|number)?|"
    r"(healpix|hpix|hpx|htm)(id|nest|ring)?\d*|skyversion"
)


def unnamed(index: int) -> str:
    """The name of a column that has none."""
    return f"column_{index + 1}"


def is_id_name(name: str) -> bool:
    """Also objID and ImageId, but neither lipid nor ACID."""
    return bool(ID_NAME.fullmatch(folded(name)) or re.search(r"[a-z]I[Dd]$", name))


def is_survey_name(name: str) -> bool:
    """Whether it says where in a survey or an experiment a row was taken."""
    return bool(SURVEY_NAME.fullmatch(re.sub(r"[_ .-]", "", folded(name))))


class Names(ColumnNames):
    """The columns of a table, which the `data:` section may also give by their numbers."""

    def placed(self, name: str) -> str | None:
        """The column of that name, or else at that place."""
        return self.get(name) or self.at(name)

    def require(self, name: str, *keys: str | int) -> str:
        if found := self.placed(name):
            return found
        raise SpecFault(("data", *keys), f"There is no column '{name}'. {nearest(name, self.names)}")

    def find(self, pattern: str) -> list[str]:
        """The columns that a pattern stands for, if any. Like a header, it loses its stray spaces."""
        return self.matches(pattern if pattern in self.index else tidy(pattern), IN_DATA)

    def matching(self, pattern: str, *keys: str | int) -> Sequence[str]:
        """The same, where there must be one."""
        return self.find(pattern) or [self.require(pattern, *keys)]
