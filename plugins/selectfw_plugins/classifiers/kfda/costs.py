"""What one basis and its leave-one-out take, on one core."""

from selectfw.plugin import Shape


def seconds(shape: Shape, landmarks: int, penalties: int = 1) -> float:
    centres = min(shape.rows, landmarks)
    overhead = 1e-3 + 3e-6 * shape.columns
    decomposition = (3e-11 if penalties == 1 else 1.1e-10) * centres**3
    fold_size = min(shape.rows / shape.folds, centres)
    per_value = 8e-9 + 4e-11 * shape.columns + penalties * (1.5e-9 + 5e-11 * (shape.classes + fold_size))
    if shape.rows > landmarks:
        # The landmarks need a factor of their own, and every row is projected twice.
        decomposition += 5e-11 * centres**3
        per_value += 8e-9 + 5e-11 * centres
    return overhead + decomposition + shape.rows * centres * per_value
