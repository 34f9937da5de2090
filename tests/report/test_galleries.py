import base64
import html
import io
import re

import numpy as np
import pandas as pd
import PIL.Image
import pytest

from pages import Page


@pytest.fixture(scope="module")
def photographed(reports):
    results, folder = reports("photos")
    return results, (folder / "report.html").read_text(encoding="utf-8")


def test_each_class_has_a_gallery_of_its_own_objects(photographed):
    for label in ("long", "round"):
        gallery = re.search(rf"<h4>{label}</h4>(.*?)</div>", photographed[1], re.S)[1]
        pictures = re.findall(r'base64,([^"]*)" alt="([^"]*)"', gallery)
        assert len({name for _, name in pictures if name.startswith(f"{label}/")}) == len(pictures) == 10
        pixels = np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(pictures[0][0]))), dtype=int)
        assert (pixels[..., 1] - pixels[..., 0] > 100).sum() > 50, "the outline is missing"


def test_the_misfiled_object_leads_the_confident_mistakes(photographed):
    name, caption = re.search(r'mistakes">.*?alt="([^"]*)">(.*?)</summary>', photographed[1], re.S).groups()
    assert name.startswith("round/13.png")
    assert Page(caption).text.startswith("round → long")


def test_a_picture_has_its_id_its_position_and_its_flags(photographed):
    results, page = photographed
    objects = pd.read_csv(results.folder / "features.csv", keep_default_na=False).set_index("id")
    pictures = re.findall(r'alt="([^"]*)".*?</summary>(.*?)</details>', page, re.S)
    assert len(pictures) > 20
    for name, details in pictures:
        found, text = objects.loc[name], Page(details).text
        assert text.startswith(name)
        assert f"At x = {found['x']:.1f}, y = {found['y']:.1f} in {found['image']}" in text
        assert (found["flags"] or "No flags") in text


def test_a_picture_links_to_the_overlay_of_its_own_image_if_there_is_one(photographed):
    results, page = photographed
    pictures = re.findall(r'alt="([^"#]*)(.*?)</details>', page, re.S)
    links = {image: Page(details).values("href") for image, details in pictures}
    assert {label for label in ("long", "round") if links[f"{label}/0.png"]} == {"long", "round"}
    for image, its in links.items():
        overlay = f"overlays/{image.replace('/', '_')}.jpg"
        assert its == [overlay] * (results.folder / overlay).is_file()


def test_features_are_defined_and_families_compared(photographed):
    results, page = photographed
    text, definitions = html.unescape(page), results.document["data"]["definitions"]
    for feature in results.ranking["feature"]:
        about = definitions[feature]
        assert f"{about['text']} ({', '.join(filter(None, (about['family'], about['unit'])))})" in text
    labels = {text.get_text().split()[0] for text in results.plot("families").axes[0].texts}
    assert labels >= {"Selected", "size", "shape"}
