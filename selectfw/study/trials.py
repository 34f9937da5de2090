"""Joint tuning's trials as an Optuna database, which optuna-dashboard opens."""

from pathlib import Path
from typing import TYPE_CHECKING

from selectfw.records.models import TrialResult
from selectfw.records.study import StudyOutcome
from selectfw.spec.study import Spec
from selectfw.tuning.space import Space, as_choice, contains, distributions, quiet_optuna

if TYPE_CHECKING:
    from optuna.trial import FrozenTrial

FILE = "optuna.sqlite"


def _frozen(trial: TrialResult, space: Space) -> "FrozenTrial":
    from optuna.trial import TrialState, create_trial

    score = trial.score
    state = TrialState.PRUNED if trial.pruned else TrialState.COMPLETE
    return create_trial(
        state=state if score else TrialState.FAIL,
        value=score.criterion if score else None,
        params={name: as_choice(value) for name, value in trial.params.items()},
        distributions=distributions(space),
        user_attrs={"features": trial.size, "brier": score and score.brier, "errors": score and score.errors},
    )


def export_trials(outcome: StudyOutcome, spec: Spec, folder: Path, prefix: str = "") -> None:
    """Add an Optuna study for each classifier, with the trials on all the training rows."""
    if not spec.tuning.joint:
        return
    import optuna
    from sqlalchemy import URL, exc

    spaces = {entry.label: entry.space for entry in spec.classifiers}
    try:
        with quiet_optuna():
            url = URL.create("sqlite", database=str(folder / FILE))
            storage = optuna.storages.RDBStorage(url.render_as_string())
            for classifier in outcome.classifiers:
                model, space = classifier.main, spaces[classifier.label]
                if model.tuned and model.trials:
                    study = optuna.create_study(storage=storage, study_name=prefix + classifier.label)
                    # The default setting, which is tried first, may lie outside the range that is searched.
                    study.add_trials([_frozen(trial, space) for trial in model.trials if contains(space, trial.params)])
            storage.engine.dispose()
    except (exc.OperationalError, optuna.exceptions.StorageInternalError) as error:
        raise OSError(f"{FILE} could not be written to disk ({str(error).splitlines()[0]})") from None
