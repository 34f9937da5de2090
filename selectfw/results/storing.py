"""From the engine's types to those of `model.npz`, and back. Every field is named, so mypy sees a renamed one."""

from selectfw.plugin import Ints, Sample, Transform
from selectfw.procedure.answering import Answering, Calibration
from selectfw.procedure.bends import Bends
from selectfw.procedure.clouds import Clouds
from selectfw.procedure.drawing import Forecast
from selectfw.procedure.predictor import Predictor, Scaling
from selectfw.procedure.preparation import Preparation, Stage, places_to_pass
from selectfw.procedure.territory import BentView, Territory
from selectfw.registry import Shelf
from selectfw.results.model_file import (
    StoredAnswering,
    StoredBentView,
    StoredCalibration,
    StoredClouds,
    StoredForecast,
    StoredPredictor,
    StoredPreparation,
    StoredSample,
    StoredScaling,
    StoredStage,
    StoredTerritory,
    StoredUse,
)


def store_preparation(preparation: Preparation) -> StoredPreparation:
    stages = [_store_stage(stage) for stage in preparation.stages]
    return StoredPreparation(
        inputs=preparation.inputs,
        medians=preparation.medians,
        stages=stages,
        outputs=preparation.outputs,
        forecasts=[_store_forecast(forecast) for forecast in preparation.forecasts],
    )


def restore_preparation(stored: StoredPreparation, shelf: Shelf[Transform]) -> Preparation:
    stages: list[Stage] = []
    for stage in stored.stages:
        passed = places_to_pass(stored.inputs, [*(each.inputs for each in stages), stage.inputs])
        stages.append(_restore_stage(stage, shelf, passed))
    return Preparation(
        inputs=stored.inputs,
        medians=stored.medians,
        stages=stages,
        outputs=stored.outputs,
        forecasts=[_restore_forecast(forecast) for forecast in stored.forecasts],
    )


def _store_stage(stage: Stage) -> StoredStage:
    use = StoredUse(name=stage.transform.name, params=dict(stage.params))
    return StoredStage(
        use=use, inputs=stage.inputs, state=stage.state, medians=stage.medians, keeps_gaps=stage.keeps_gaps
    )


def _restore_stage(stored: StoredStage, shelf: Shelf[Transform], passed: Ints) -> Stage:
    transform = shelf[stored.use.name]
    # The transform may have gained a parameter since.
    params = transform.defaults() | stored.use.params
    return Stage(
        transform=transform,
        params=params,
        inputs=stored.inputs,
        state=stored.state,
        medians=stored.medians,
        keeps_gaps=stored.keeps_gaps,
        passed=passed,
    )


def _store_forecast(forecast: Forecast) -> StoredForecast:
    return StoredForecast(
        column=forecast.column,
        helpers=forecast.helpers,
        centres=forecast.centres,
        weights=forecast.weights,
        mean=forecast.mean,
    )


def _restore_forecast(stored: StoredForecast) -> Forecast:
    return Forecast(
        column=stored.column,
        helpers=stored.helpers,
        centres=stored.centres,
        weights=stored.weights,
        mean=stored.mean,
    )


def store_predictor(predictor: Predictor) -> StoredPredictor:
    return StoredPredictor(
        classifier=predictor.classifier,
        params=predictor.params,
        scaling=_store_scaling(predictor.scaling),
        arrays=predictor.arrays,
        sample=_store_sample(predictor.sample) if predictor.sample else None,
    )


def restore_predictor(stored: StoredPredictor) -> Predictor:
    return Predictor(
        classifier=stored.classifier,
        params=stored.params,
        scaling=_restore_scaling(stored.scaling),
        arrays=stored.arrays,
        sample=_restore_sample(stored.sample) if stored.sample else None,
    )


def store_answering(answering: Answering) -> StoredAnswering:
    fitted = answering.calibration
    calibration = StoredCalibration(weights=fitted.weights, scales=fitted.scales) if fitted else None
    return StoredAnswering(calibration=calibration, costs=answering.costs)


def restore_answering(stored: StoredAnswering) -> Answering:
    fitted = stored.calibration
    calibration = Calibration(weights=fitted.weights, scales=fitted.scales) if fitted else None
    return Answering(calibration=calibration, costs=stored.costs)


def _store_scaling(scaling: Scaling) -> StoredScaling:
    return StoredScaling(
        columns=scaling.columns,
        centres=scaling.centres,
        spreads=scaling.spreads,
        classes=scaling.classes,
        class_count=scaling.class_count,
    )


def _restore_scaling(stored: StoredScaling) -> Scaling:
    return Scaling(
        columns=stored.columns,
        centres=stored.centres,
        spreads=stored.spreads,
        classes=stored.classes,
        class_count=stored.class_count,
    )


def store_territory(territory: Territory) -> StoredTerritory:
    clouds = territory.clouds
    return StoredTerritory(
        columns=territory.columns,
        means=clouds.means,
        deviations=clouds.deviations,
        axes=clouds.axes,
        variances=clouds.variances,
        shapes=clouds.shapes,
        contrasts=clouds.contrasts,
        weights=territory.weights,
        reaches=territory.reaches,
        reference=territory.reference,
        ranges=territory.ranges,
        bent=_store_bent(territory.bent) if territory.bent else None,
    )


def _store_bent(bent: BentView) -> StoredBentView:
    return StoredBentView(
        means=bent.clouds.means,
        deviations=bent.clouds.deviations,
        axes=bent.clouds.axes,
        variances=bent.clouds.variances,
        shapes=bent.clouds.shapes,
        contrasts=bent.clouds.contrasts,
        places=bent.bends.places,
        centres=bent.bends.centres,
        widths=bent.bends.widths,
        ends=bent.bends.ends,
        weights=bent.weights,
        reaches=bent.reaches,
    )


def _restore_bent(stored: StoredBentView) -> BentView:
    bends = Bends(places=stored.places, centres=stored.centres, widths=stored.widths, ends=stored.ends)
    return BentView(bends, _restore_clouds(stored), stored.weights, stored.reaches)


def _restore_clouds(stored: StoredClouds) -> Clouds:
    return Clouds(
        means=stored.means,
        deviations=stored.deviations,
        axes=stored.axes,
        variances=stored.variances,
        shapes=stored.shapes,
        contrasts=stored.contrasts,
    )


def restore_territory(stored: StoredTerritory) -> Territory:
    return Territory(
        columns=stored.columns,
        clouds=_restore_clouds(stored),
        weights=stored.weights,
        reaches=stored.reaches,
        reference=stored.reference,
        ranges=stored.ranges,
        bent=_restore_bent(stored.bent) if stored.bent else None,
    )


def _store_sample(sample: Sample) -> StoredSample:
    return StoredSample(
        X=sample.X,
        y=sample.y,
        priors=sample.priors,
        weights=sample.weights,
        groups=sample.groups,
        variances=sample.variances,
        positions=sample.positions,
        names=list(sample.names),
        classes=list(sample.classes),
        seed=sample.seed,
        width=sample.width,
    )


def _restore_sample(stored: StoredSample) -> Sample:
    return Sample(
        X=stored.X,
        y=stored.y,
        priors=stored.priors,
        weights=stored.weights,
        groups=stored.groups,
        variances=stored.variances,
        positions=stored.positions,
        names=tuple(stored.names),
        classes=tuple(stored.classes),
        seed=stored.seed,
        width=stored.width,
    )
