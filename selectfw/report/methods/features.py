"""The paragraph of the methods on the ranking, the signals, the panels and further questions."""

from collections.abc import Iterator

from selectfw.evaluation.signals import UNLIKE
from selectfw.records.study import StudyOutcome
from selectfw.report import derived
from selectfw.report.methods.phrases import classifier_with, left_out
from selectfw.report.words import counted, spoken


def paragraph(study: StudyOutcome) -> list[str]:
    return [*_ranking(study), *_signals(study), *_questions(study)]


def _ranking(study: StudyOutcome) -> Iterator[str]:
    about = study.importance
    if not about.subsets:
        return
    ranker = classifier_with(study, about.classifier, about.params)
    rows = f", on {about.rows:,} of the rows" if about.rows else ""
    yield (
        f"Features were ranked by how much, on average, they lowered the {left_out(study)} Brier score of {ranker}"
        f" when added to subsets of fewer than {about.max_size} others ({counted(about.subsets, 'subset')}{rows})."
        " The noise threshold is the largest such gain among copies of the features with shuffled rows."
    )
    if derived.has_intervals(study.ranking):
        yield "Intervals of gains come from repeated halvings of the rows."


def _signals(study: StudyOutcome) -> Iterator[str]:
    if study.signals:
        bands = " (of bands, only neighbours were joined)" if study.spectra else ""
        ranked = ", and each signal was ranked by its best member" if study.signals[0].gain else ""
        linkage = f"average linkage of 1 − |Spearman's r|, cut at {UNLIKE}"
        yield f"Features were gathered into signals by {linkage}{bands}{ranked}."
    if derived.tested_need(study):
        yield (
            "A signal was called needed if the held-out Brier score rose without it, by a one-sided sign-flip test at"
            " 5% with Bonferroni's correction."
        )


def _questions(study: StudyOutcome) -> Iterator[str]:
    method = study.method
    if study.panels and not method.fixed:
        folds = "; each outer fold was judged under choices made without it" if method.folds else ""
        sizes = spoken(panel.size for panel in study.panels)
        yield (
            f"Panels of {sizes} {'blocks' if method.blocks else 'features'} were searched for by"
            f" {method.panel_search}, and each was given the classifier that did best with it{folds}."
        )
        if any(panel.recommended for panel in study.panels):
            yield "We recommend the smallest that a one-sided paired test at 5% found no worse than the final model."
    if rival := study.rival:
        yield (
            f"The final model was compared with the rule {rival.column} ≥ {rival.threshold:g} for '{rival.label}' by a"
            " paired sign-flip test."
        )
    if study.purity and study.reliability:
        column = derived.purity_column(study)
        ranges = f", in each range of {column}," if column else ""
        yield f"A purity's threshold was the lowest that reached it{ranges} by Clopper and Pearson's 95% bound."
