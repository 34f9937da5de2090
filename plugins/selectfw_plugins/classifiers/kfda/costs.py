"""What one decomposition and its leave-one-out take, on one core."""

from selectfw.plugin import Shape


def seconds(shape: Shape, landmarks: int) -> float:
    centres = min(shape.rows, landmarks)
    overhead = 3e-3 + 1.5e-5 * shape.columns
    eigenvectors = 2e-7 * centres**2 + 3e-10 * centres**3
    fold_size = min(shape.rows / shape.folds, centres)
    per_value = 1e-10 * (shape.columns + shape.classes + fold_size)
    if shape.rows > landmarks:
        # The landmarks need a decomposition of their own, and every row is projected twice.
        eigenvectors *= 1.6
        per_value += 1e-7 + 1.2e-10 * centres
    return overhead + eigenvectors + shape.rows * centres * per_value
