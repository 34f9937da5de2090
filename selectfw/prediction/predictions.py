"""All the predictions of one call. No row gets its class until its whole batch has been compared with training."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from selectfw.data.images.rows import Reject
from selectfw.errors import InputError, listing
from selectfw.evaluation.composition import Steadiness
from selectfw.files.spool import Spool
from selectfw.plugin import Floats, Ints
from selectfw.prediction import mix
from selectfw.prediction.census import Census
from selectfw.prediction.codes import Codes
from selectfw.prediction.drift import Batch
from selectfw.prediction.judge import Judge, Verdicts
from selectfw.prediction.kept import Kept
from selectfw.prediction.purity import Limits, held_out_rows, purity_table
from selectfw.prediction.repeats import Repeats
from selectfw.prediction.shares import composition_table
from selectfw.prediction.sources import Origin, Part
from selectfw.prediction.tally import Answered
from selectfw.prediction.thinning import Thinned
from selectfw.results.model_file import StoredModels
from selectfw.results.predictions import prediction_table

_HIDDEN = _ORIGIN, _HANGING, _WEIGHED, _SAMPLE, _GROUP = "\0origin", "\0hanging", "\0weighed", "\0sample", "\0group"
_BODY = {name: f"\0{name}" for name in ("area", "broken", "miscount")}
_MOST_HANGING = 0.1
_MIX_CELLS = 200_000


class Predictions:
    """Iterating gives the table, a part at a time, as often as wanted. Close it afterwards."""

    def __init__(self, stored: StoredModels, name: str, judge: Judge, priors: mix.Priors | None, anyway: bool) -> None:
        self._stored = stored
        self.classes = stored.classes
        self._name = name
        self._judge = judge
        self._anyway = anyway
        self._old_mix = stored.models[name].priors
        if priors is not None and self._old_mix is None:
            raise InputError("This model is from selectfw 0.1.0, which did not keep its priors. Run the study again.")
        self.mix: Floats | None = None if priors is None else mix.given_mix(priors, stored.classes)
        """The shares of the classes that the probabilities assume, if not those of training."""
        self._estimates_mix = priors is not None and self.mix is None
        self._probabilities = [f"p_{label}" for label in stored.classes]
        self._spool = Spool()
        self._origins: dict[Origin, int] = {}
        self._batches: dict[str, Batch] = {}
        self._whole: Batch | None = None
        """All rows together, once there are several batches."""
        self._kept = Kept()
        self._repeats = Repeats(compares=stored.data.get("repeats") != "keep")
        was_typed = bool(judge.territories) and stored.image_recipe is None
        self._codes = Codes(judge.territories[0], judge.preparation) if was_typed else None
        self._hanging = 0
        self._rejects: list[tuple[Origin, Reject]] = []
        self._sized = False
        self._drifted = np.empty(0, dtype=bool)
        """By origin."""
        self.drift: list[str] = []
        """What lies outside the range of training, and why it may."""
        self.notes: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def take(self, parts: Iterable[Part]) -> None:
        for part in parts:
            self._add(part)
        self._compare_with_training()
        if self._estimates_mix and self._old_mix is not None:
            self._estimate_mix(self._old_mix)
        self.notes[:0] = [*(self._codes.notes() if self._codes else ()), *self._census.notes()]
        if self._hanging:
            self.notes.insert(
                0,
                f"Rows whose class hangs on a value that was filled in: {self._hanging:,}. The intervals of the "
                "shares, and the verdicts on purity, allow for such rows being of any class.",
            )

    def _estimate_mix(self, old: Floats) -> None:
        decided = self._census.everything().decided
        # Whose class hangs on a gap depends on the class, so the other rows are no fair sample.
        if self._hanging > _MOST_HANGING * (self._hanging + decided.sum()):
            self.notes.append("Too many rows hang on a missing value to estimate the mix, so that of training is kept.")
            return
        self.mix = mix.estimated_mix(decided, self._confusion, old)
        self._old_mix = mix.assumed_mix(self._ordinary_rows(), old, self.mix)

    def _add(self, part: Part) -> None:
        verdicts = self._judge(part.rows.X)
        places = [self._origins.setdefault(origin, len(self._origins)) for origin in part.origins]
        self._add_to_batches(verdicts, [origin.batch for origin in part.origins])
        if self._codes:
            self._codes.add(verdicts.measured)

        table = pd.DataFrame(verdicts.probabilities, columns=self._probabilities)
        table = table.assign(far=verdicts.far, missing=verdicts.missing, typicality=verdicts.typicality)
        table[_ORIGIN] = np.broadcast_to(places, len(table))
        table[_HANGING] = verdicts.undecided & ~verdicts.far
        self._hanging += int(table[_HANGING].sum())
        table[_WEIGHED] = verdicts.is_weighed
        table[_SAMPLE] = part.rows.is_sample
        table[_GROUP] = "" if part.rows.groups is None else part.rows.groups
        self._repeats.add(part.rows.X, self._plain_classes(table), table[_ORIGIN].to_numpy())
        if part.objects is not None:
            self._repeats.add_known(part.objects, table[_ORIGIN].to_numpy())
        if part.bodies is not None:
            self._sized = True
            table = table.join(part.bodies.rename(columns=_BODY))
            self._rejects += part.rejects
        kept = self._kept.add(pd.DataFrame(part.rows.kept), ours={"predicted", *table, *part.about})
        self._spool.add(pd.concat([table, part.about, kept], axis=1))

    def _add_to_batches(self, verdicts: Verdicts, batches: list[str]) -> None:
        """`batches` has a name for each row, or one for all."""
        names = list(dict.fromkeys(batches))
        for name in names:
            if name not in self._batches:
                self._batches[name] = Batch(name, self._stored, self._judge)
        if self._whole is None and len(self._batches) > 1:
            first = next(iter(self._batches.values()))
            self._whole = first.copy_as("all rows")
        if self._whole is not None:
            self._whole.add(verdicts)
        for batch, rows in pd.Series(batches).groupby(np.array(batches, dtype=object)).indices.items():
            self._batches[str(batch)].add(verdicts if len(names) == 1 else _of_rows(verdicts, np.asarray(rows)))

    def _compare_with_training(self) -> None:
        batches = list(self._batches.values())
        reported = [batch for batch in batches if batch.has_drifted]
        drifted = {batch.name for batch in reported}
        if self._whole is not None and self._whole.has_drifted:
            # Batches that are too small to tell on their own go with the rest.
            drifted |= {batch.name for batch in batches if batch.is_mostly_far}
            reported = [self._whole] if len(drifted) > len(reported) else reported
        self._drifted = np.array([bool(each.drifted) or each.batch in drifted for each in self._origins], dtype=bool)

        frames: dict[str, list[str]] = {}
        for origin in filter(lambda each: each.drifted, self._origins):
            frames.setdefault(origin.drifted, []).append(origin.batch)
        explained = {name for names in frames.values() for name in names}
        self.drift = [f"{listing(dict.fromkeys(names), 3)}: {sentence}" for sentence, names in frames.items()]
        self.drift += [batch.verdict() for batch in reported if batch.name not in explained]
        doubtful = (batch for batch in batches if batch.is_doubtful and batch.name not in drifted | explained)
        self.notes += [batch.verdict() for batch in doubtful]
        if self._anyway:
            self.notes[:0] = [f"Answered anyway. {each}" for each in self.drift]

    def _withheld(self, part: pd.DataFrame) -> NDArray[np.bool_]:
        return np.asarray(self._drifted[part[_ORIGIN].to_numpy()] & (not self._anyway))

    def _ordinary_rows(self) -> Floats:
        """The probabilities of an even sample of them."""
        sample = Thinned(len(self._probabilities), _MIX_CELLS // len(self._probabilities))
        for part in self._spool:
            ordinary = ~part["far"] & ~self._withheld(part)
            sample.add(part.loc[ordinary, self._probabilities].dropna().to_numpy())
        return sample.rows

    def _answers(self, part: pd.DataFrame) -> pd.DataFrame:
        """id, predicted and the probabilities."""
        probabilities, answering = part[self._probabilities].to_numpy(copy=True), self._judge.answering
        probabilities[self._withheld(part)] = np.nan
        plain = prediction_table(part["id"].tolist(), probabilities, self._stored.classes, answering)
        if self.mix is None or self._old_mix is None:
            return plain
        probabilities = mix.reweighted(probabilities, self._old_mix, self.mix)
        table = prediction_table(part["id"].tolist(), probabilities, self._stored.classes, answering)
        # The answer with the least balanced error is the same in every mix.
        return table.assign(predicted=plain["predicted"]) if self._stored.balanced else table

    def _class_numbers(self, part: pd.DataFrame) -> Ints:
        """Each row's answer as its place among the classes, or −1 for none."""
        return np.asarray(pd.Index(self.classes).get_indexer(pd.Index(self._answers(part)["predicted"])))

    def _plain_classes(self, part: pd.DataFrame) -> Ints:
        """The same under the priors of training, and whether or not the row is withheld."""
        probabilities = part[self._probabilities].to_numpy()
        return np.where(np.isnan(probabilities[:, 0]), -1, self._judge.answering.classes(np.nan_to_num(probabilities)))

    def __iter__(self) -> Iterator[pd.DataFrame]:
        hidden = [*_HIDDEN, *(_BODY.values() if self._sized else ())]
        for part in self._spool:
            rest = part.drop(columns=["id", *self._probabilities, *hidden])
            yield pd.concat([self._answers(part), self._kept.arranged(rest)], axis=1)

    def table(self) -> pd.DataFrame:
        return pd.concat(self, ignore_index=True)

    def withheld_rows(self) -> int:
        return sum(int((self._withheld(part) & part[self._probabilities[0]].notna()).sum()) for part in self._spool)

    @cached_property
    def _census(self) -> Census:
        rejects = [(self._origins[origin], reject) for origin, reject in self._rejects]
        return Census(
            stored=self._stored,
            origins=list(self._origins),
            withheld=(self._drifted & (not self._anyway)).tolist(),
            rows=lambda: map(self._answered, self._spool),
            repeats=self._repeats,
            rejects=rejects if self._sized else None,
        )

    def _answered(self, part: pd.DataFrame) -> Answered:
        priors = self._stored.models[self._name].priors
        leanings = np.ones((len(part), len(self.classes)))
        if priors is not None:
            weighed = part[_WEIGHED].to_numpy()
            leanings[weighed] = part[self._probabilities].to_numpy()[weighed] / priors
        return Answered(
            origins=part[_ORIGIN].to_numpy(),
            answers=self._class_numbers(part),
            plain=self._plain_classes(part),
            far=part["far"].to_numpy(),
            typicality=part["typicality"].to_numpy(),
            hanging=part[_HANGING].to_numpy(),
            leanings=leanings,
            is_sample=part[_SAMPLE].to_numpy(),
            groups=part[_GROUP].to_numpy(),
            bodies=part[list(_BODY.values())].set_axis(list(_BODY), axis=1) if self._sized else None,
        )

    def composition(self, source: str) -> pd.DataFrame:
        """`source` heads the column of the lots' names."""
        return composition_table(self._census.lots, self.classes, self._confusion, self._steadiness, source)

    def purity(self, source: str, limits: Limits) -> pd.DataFrame:
        held_out = held_out_rows(self._confusion, self._steadiness, self._stored.group_rows)
        return purity_table(self._census.lots, self.classes, held_out, self._steadiness, limits, source)

    @property
    def _steadiness(self) -> Steadiness:
        model = self._stored.models[self._name]
        return Steadiness(model.effective_rows, model.likeness, model.doubted)

    @property
    def _confusion(self) -> Ints:
        return np.array(self._stored.confusions[self._name])


def _of_rows(verdicts: Verdicts, rows: Ints) -> Verdicts:
    return replace(verdicts, **{field.name: getattr(verdicts, field.name)[rows] for field in fields(verdicts)})
