"""Selection of the default ensemble's weights from its members' cross-validated predictions."""

from functools import partial
from time import perf_counter

import numpy as np

from curator._utils.parallel import parallel_map_with_progress
from curator.learn.estimators import ensemble
from curator.learn.estimators.boosting import import_lightgbm
from curator.learn.estimators.members import list_members
from curator.learn.estimators.models import ENSEMBLE, Settings
from curator.learn.selection.fitting import FittedModel, Samples, choose_classes, fit_model
from curator.learn.selection.search import HeldOutPredictions
from curator.learn.selection.splits import Split

SELECTION_STEP_COUNT = 10  # of the greedy selection; each weight is a multiple of its inverse
VALIDATION_EFFORT_FRACTION = 0.5  # weights need fewer trees than the saved model does
FINAL_EFFORT_FACTOR = 2  # of a saved model over the tested one
MAX_SMALL_TABLE_ROWS = 1000  # up to here, the tested model already has all the trees that help
MAX_EFFORT = 8  # more trees than that change nothing, and the model file grows with them
MIN_EXTRA_EFFORT = 1.5  # less is not worth a second cross-validation
# A whole run costs about this many cross-validations: it also has the test and the final fits.
RUN_COST_FACTOR = 4
MIN_CURVE_ROWS = 100  # with fewer, the learning curve is too noisy to narrow the intervals
MAX_CURVE_EXPONENT = 0.3  # errors are not assumed to fall faster than rows to this power
MIN_SIZE_RATIO = 0.5  # the learning curve is extrapolated by one doubling at most


def select_ensemble(
    samples: Samples, folds: list[Split], time_budget: float | None = None
) -> HeldOutPredictions:
    """Return the ensemble's settings and out-of-fold predictions.

    If `time_budget` (seconds) leaves room, a costlier ensemble is validated on the same folds,
    and the better of the two is returned.
    """
    import_lightgbm()  # before the threads start, and outside the timing
    start = perf_counter()
    results = [_validate_ensemble(samples, folds, 1)]
    if time_budget:
        seconds = perf_counter() - start
        effort = min((time_budget - seconds) / (RUN_COST_FACTOR * seconds), MAX_EFFORT)
        if effort >= MIN_EXTRA_EFFORT:
            results.append(_validate_ensemble(samples, folds, round(effort, 1)))
    return min(results, key=lambda each: samples.compute_losses(each.rows, each.predicted).mean())


def fit_final_ensemble(samples: Samples, settings: Settings) -> FittedModel:
    """Fit the model to be saved, on all rows; on a large table, with more trees than in tests."""
    rows = np.arange(len(samples.target))
    factor = FINAL_EFFORT_FACTOR if len(rows) > MAX_SMALL_TABLE_ROWS else 1
    effort = min(factor * settings["effort"], MAX_EFFORT)
    return fit_model(ENSEMBLE, settings | {"effort": effort}, samples, rows)


def _validate_ensemble(samples: Samples, folds: list[Split], effort: float) -> HeldOutPredictions:
    rows = np.concatenate([test for _, test in folds])
    target, class_count = samples.target[rows], samples.class_count
    is_two_stage = not class_count and ensemble.has_zero_mass(target)
    stages = {}  # the expected outputs, and the rows on which the weights are selected
    if class_count or is_two_stage:
        labels = target if class_count else target != 0
        stages["classifier"] = (
            ensemble.encode_classes(labels, class_count or 2),
            np.ones(len(rows), bool),
        )
    if not class_count:
        stages["regressor"] = target[:, None], (target != 0) | (not is_two_stage)
    names = list_members(len(rows), class_count > 0, effort)
    candidates: Settings = {stage: dict.fromkeys(names, 1.0) for stage in stages}
    candidates["effort"] = effort * VALIDATION_EFFORT_FRACTION
    predict_fold = partial(_predict_members, samples, candidates)
    by_fold = parallel_map_with_progress(predict_fold, folds, "Ensemble: cross-validation")
    fold_indices = np.repeat(range(len(folds)), [len(test) for _, test in folds])

    settings: Settings = {}
    outputs, leaders, leader_outputs = {}, {}, {}
    for stage, (expected, is_used) in stages.items():
        predicted = np.concatenate([fold[stage] for fold in by_fold], axis=1)
        select = partial(select_weights, predicted, expected, is_absolute=stage == "regressor")
        weights = select(is_used)
        settings[stage] = {
            name: weight for name, weight in zip(names, weights, strict=True) if weight
        }
        leaders[stage] = {names[np.argmax(weights)]: 1.0}
        leader_outputs[stage] = predicted[np.argmax(weights)]
        # Each fold is predicted with weights from the other folds, so its score is not flattered.
        outputs[stage] = np.concatenate(
            [
                np.tensordot(
                    select(is_used & (fold_indices != index)),
                    predicted[:, fold_indices == index],
                    1,
                )
                for index in range(len(folds))
            ]
        )
    settings["effort"] = effort
    if class_count:
        probabilities = ensemble.convert_to_probabilities(outputs["classifier"])
        class_weights = ensemble.compute_class_weights(target, class_count)
        return HeldOutPredictions(settings, rows, *choose_classes(probabilities, class_weights))
    numbers, leader_numbers = (
        ensemble.combine_stages(
            each["regressor"], each.get("classifier"), ensemble.get_lower_limit(target)
        )
        for each in (outputs, leader_outputs)
    )
    error_ratio = _estimate_error_ratio(samples, folds, candidates | leaders, leader_numbers)
    return HeldOutPredictions(settings, rows, numbers, np.zeros(len(rows)), error_ratio)


def _estimate_error_ratio(
    samples: Samples, folds: list[Split], settings: Settings, predicted: np.ndarray
) -> float:
    """Return the factor by which errors shrink from a fold's training rows to all rows.

    `predicted` are the out-of-fold predictions under `settings`. The same model on half of each
    fold's training rows gives the exponent of the learning curve, which is then extrapolated.
    """

    def predict_from_half(fold: Split) -> np.ndarray:
        train = samples.sample_rows(fold[0], len(fold[0]) // 2)
        return fit_model(ENSEMBLE, settings, samples, train).predict(samples.values[fold[1]])

    rows = np.concatenate([test for _, test in folds])
    if len(rows) < MIN_CURVE_ROWS:
        return 1.0
    from_half = parallel_map_with_progress(predict_from_half, folds, "Ensemble: calibration")
    full_error, half_error = (
        np.sqrt(samples.compute_losses(rows, each)).mean()
        for each in (predicted, np.concatenate(from_half))
    )
    if not half_error > full_error > 0:
        return 1.0
    exponent = min(np.log2(half_error / full_error), MAX_CURVE_EXPONENT)
    size_ratio = np.mean([len(train) for train, _ in folds]) / len(samples.target)
    return float(max(size_ratio, MIN_SIZE_RATIO) ** exponent)


def _predict_members(samples: Samples, settings: Settings, fold: Split) -> dict[str, np.ndarray]:
    """Return members x held-out rows x outputs for each stage of the ensemble."""
    fitted = fit_model(ENSEMBLE, settings, samples, fold[0])
    values = fitted.scaler.transform(samples.values[fold[1]])
    blends = {"classifier": fitted.estimator.classifier, "regressor": fitted.estimator.regressor}
    return {stage: blend.predict_members(values) for stage, blend in blends.items() if blend}


def select_weights(
    predicted: np.ndarray, expected: np.ndarray, is_used: np.ndarray, is_absolute: bool
) -> list[float]:
    """Weight the members by greedy selection with replacement (Caruana et al. 2004).

    `predicted` is members x rows x outputs. The loss is the absolute or the squared error.
    """
    errors = (predicted - expected).reshape(len(predicted), -1)
    errors = errors[:, is_used.repeat(expected.shape[1])]
    counts, total = np.zeros(len(errors), int), np.zeros(errors.shape[1])
    for _ in range(SELECTION_STEP_COUNT):
        trials = total + errors
        best = (np.abs(trials) if is_absolute else trials**2).sum(axis=1).argmin()
        counts[best] += 1
        total = trials[best]
    return (counts / SELECTION_STEP_COUNT).tolist()
