"""The bundled kernels, compiled for a processor with no wide vectors or fused multiply-add, give the same results.

Run as a script, this file saves what the kernels give. The test runs it with numba set to such a processor.
"""

import os
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from numba.core.registry import cpu_target
from numba.extending import is_jitted
from PIL import Image

import selectfw
import selectfw_plugins
from selectfw.data.images import extract
from selectfw.registry import installed
from selectfw.selection.sample import make_sample
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec
from selectfw_plugins.examples.kernel_scans import Layout, Variety, draw_scan

CLASSIFIERS = [
    ("lda", {}),
    ("qda", {}),
    ("knn", {"k": 3}),
    ("knn", {"k": 5, "metric": "mahalanobis"}),
    ("canonical", {"dimensions": 1}),
    ("plsda", {"components": 2}),
    ("plsda", {"components": 2, "method": "powered"}),
]
IMAGES = {"sky.fits": ("stargalaxy", "many"), "cutout.fits": ("stargalaxy", "one"), "scan.png": ("grain", "many")}


def classified():
    """Rows and columns that fill one vector of lanes and part of the next."""
    y = np.arange(45) % 3
    X = np.random.default_rng(0).normal(size=(45, 19)) + y[:, None] * np.linspace(0, 1, 19)
    found = {}
    for name, params in CLASSIFIERS:
        for left_out, groups in {"rows": None, "groups": np.arange(45) // 5}.items():
            title = f"{name} {params} without {left_out}"
            found[title] = selectfw.leave_one_out(X[:, -5:], y, name, params, groups=groups)
            if params.get("method") != "powered":
                path = selectfw.select(X, y, name, params, groups, search="stepwise", max_features=3)
                found[f"{title}, search"] = np.array([(step.feature, step.errors, step.brier) for step in path.steps])
    # One row of each class holds up the last column alone, so a refit without it must find the column singular.
    found["qda with a lone value"] = selectfw.leave_one_out(np.column_stack([X[:, :3], np.arange(45) < 3]), y, "qda")
    path = selectfw.select(X[:, :6].round(), y, "qda", max_features=6, patience=None)
    found["qda on coarse values"] = np.array([(step.feature, step.errors, step.brier) for step in path.steps])
    wide = np.column_stack([X, X**2, X**3, np.abs(X), np.sin(X), np.tanh(X)])
    path = selectfw.select(wide, y, "lda", max_features=4)
    found["lda on a wide table"] = np.array([(step.feature, step.errors, step.brier) for step in path.steps])
    found["forest"] = selectfw.leave_one_out(X, y, "forest", {"n_estimators": 3}, groups=np.arange(45) // 15)
    kfda, sample = installed().classifiers["kfda"], make_sample(X, y, [f"x{j}" for j in range(19)], "abc").sample
    found["kfda"] = np.array(kfda.sweep(sample, [kfda.defaults() | {"lambda": each} for each in (0.1, 1.0)]))
    return found


def draw_images(folder):
    y, x = np.mgrid[:120, :120]
    sky = np.random.default_rng(0).normal(100, 1, x.shape)
    # A star, a saturated one, a galaxy and a close pair.
    objects = [(30, 30, 6, 80), (90, 30, 6, 900), (30, 90, 30, 40), (87, 90, 6, 70), (95, 91, 6, 50)]
    for across, down, width, height in objects:
        sky += height * np.exp(-((x - across) ** 2 + 1.2 * (y - down) ** 2) / width)
    fits.writeto(folder / "sky.fits", sky.clip(max=600), fits.Header({"SATURATE": 600}))
    fits.writeto(folder / "cutout.fits", sky[65:116, 62:113])
    layout = Layout(kernels=8, touching=2, specks=0, cut=0, size=(50, 35), falloff=0, dpi=150)
    pixels, _ = draw_scan(Variety(6.0, 3.0, (200, 155, 95)), layout, 0)
    Image.fromarray(pixels).save(folder / "scan.png")


def measured(folder):
    found = {}
    for image, (extractor, objects) in IMAGES.items():
        data = DataSpec(path=[str(folder / image)], images={"objects": objects})
        extraction = extract(data, installed(), [Use(name=extractor)], 1)
        assert len(extraction.table) >= (4 if objects == "many" else 1)
        assert not extraction.lost.any()
        found |= {f"{image} {name}": extraction.table[name].to_numpy(float) for name in extraction.definitions}
    return found


def uncompiled():
    """The kernels that this process has not called."""
    names = []
    for module in pkgutil.walk_packages(selectfw_plugins.__path__, "selectfw_plugins."):
        for name, value in vars(import_module(module.name)).items():
            is_kernel = is_jitted(value) and not value.targetoptions.get("no_cpython_wrapper")
            if is_kernel and value.__module__ == module.name and not value.signatures:
                names.append(f"{module.name}.{name}")
    return names


def test_a_generic_processor_gives_the_same_results(tmp_path, monkeypatch):
    draw_images(tmp_path)
    monkeypatch.setenv("SELECTFW_CACHE", str(tmp_path / "native features"))
    generic = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CACHE_DIR": str(tmp_path / "kernels"),
        "SELECTFW_CACHE": str(tmp_path / "generic features"),
    }
    with subprocess.Popen([sys.executable, __file__, tmp_path], env=os.environ | generic) as other:
        expected = classified() | measured(tmp_path)
    assert other.returncode == 0
    with np.load(tmp_path / "generic.npz") as found:
        assert list(found) == list(expected)
        for name, values in expected.items():
            # Brent's search for a power stops at a tolerance of its own.
            tolerance = 1e-4 if "powered" in name else 1e-7
            assert found[name] == pytest.approx(values, rel=tolerance, abs=1e-9, nan_ok=True), name


if __name__ == "__main__":
    home = Path(sys.argv[1])
    np.savez(home / "generic.npz", **classified(), **measured(home))
    _, processor, features = cpu_target.target_context.codegen().magic_tuple()
    assert (processor, features) == ("generic", "")
    assert not uncompiled(), f"Add a case that calls {uncompiled()}"
