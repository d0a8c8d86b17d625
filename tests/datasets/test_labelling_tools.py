"""Labels as LabelMe and CVAT save them. OpenCV draws what they should give."""

import base64
import io
import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from roomnet_jax import RoomNetError
from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.labels import regions

SIZE = 160, 120
# Two walls and a floor, from the picture's corner. The sofa is no part of the empty room.
SHAPES = {
    "Floor": [[0, 110], [70, 75], [160, 115], [160, 120], [0, 120]],
    "right wall": [[70, 0], [160, 0], [160, 115], [70, 75]],
    "wall-left": [[0, 0], [70, 0], [70, 75], [0, 110]],
    "sofa": [[60, 70], [80, 70], [80, 90]],
}
IDS = np.zeros(SIZE[::-1], np.uint8)
for number, points in zip((1, 5, 3), SHAPES.values(), strict=False):
    cv2.fillPoly(IDS, [2 * np.int32(points) - 1], number, shift=1)
PHOTO = np.full((*SIZE[::-1], 3), 128, np.uint8)
COLOURS = np.uint8([[0, 0, 0], [9, 9, 200], [0, 0, 0], [255, 0, 204], [0, 0, 0], [48, 112, 32]])
LABEL_MAP = "# label:color_rgb:parts:actions\nbackground:0,0,0::\nfloor:9,9,200::\n"
LABEL_MAP += "left_wall:255,0,204::\nright_wall:48,112,32::\n"


def labelme(shapes=SHAPES, shape_type="polygon", **changes):
    listed = [{"label": name, "points": points, "shape_type": shape_type} for name, points in shapes.items()]
    return {"shapes": listed, "imagePath": "a.jpg", "imageData": None, "imageWidth": 160, "imageHeight": 120} | changes


def embedded():
    """Over a megabyte, as a real photo is."""
    Image.fromarray(PHOTO).save(content := io.BytesIO(), "PNG")
    return base64.b64encode(content.getvalue() + bytes(10**6)).decode()


def coco(shapes=SHAPES, **changes):
    categories = {"Floor": 7, "right wall": 8, "wall-left": 8, "sofa": 9}
    return {
        "images": [{"id": 4, "file_name": "a.jpg", "width": 160, "height": 120}, {"id": 5, "file_name": "gone.jpg"}],
        "categories": [{"id": 7, "name": "floor"}, {"id": 8, "name": "wall"}, {"id": 9, "name": "sofa"}],
        "annotations": [
            {"image_id": 4, "category_id": categories[name], "segmentation": [np.ravel(points).tolist()]} | changes
            for name, points in shapes.items()
        ],
    }


def cvat():
    """Its floor is a box that lies behind the walls."""
    shapes = [
        f'<polygon label="{name}" points="{";".join(f"{x},{y}" for x, y in points)}" z_order="1"/>'
        for name, points in list(SHAPES.items())[1:]
    ]
    shapes.append('<box label="floor" xtl="0" ytl="60" xbr="160" ybr="120" z_order="0"/><tag label="wall"/>')
    return f'<annotations><image id="0" name="a.jpg" width="160" height="120">{"".join(shapes)}</image></annotations>'


def surfaces(scale):
    polygons = (np.multiply(points, scale).tolist() for points in SHAPES.values())
    return {"surfaces": dict(zip(("floor", "right_wall", "left_wall"), polygons, strict=False))}


def load(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            Image.fromarray(content).save(path)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content))
    return catalogue.load(str(folder), "all")


FORMS = {
    "LabelMe": {"a.jpg": PHOTO, "a.json": labelme()},
    "LabelMe with the photo inside too": {"a.jpg": PHOTO, "a.json": labelme(imageData=embedded())},
    "LabelMe alone": {"a.json": labelme(imageData=embedded())},
    "LabelMe apart, on Windows": {"img/a.jpg": PHOTO, "labels/a.json": labelme(imagePath="..\\img\\a.jpg")},
    "COCO": {"images/default/a.jpg": PHOTO, "annotations/instances_default.json": coco()},
    "CVAT": {"images/a.jpg": PHOTO, "annotations.xml": cvat()},
    "CVAT's masks": {
        "JPEGImages/a.jpg": PHOTO,
        "SegmentationClass/a.png": COLOURS[IDS],
        "SegmentationObject/a.png": COLOURS[::-1][IDS],
        "labelmap.txt": LABEL_MAP,
    },
    "a colour mask": {"a.jpg": PHOTO, "a_mask.png": COLOURS[IDS], "labelmap.txt": LABEL_MAP},
    "a mask of 16 bits": {"a.jpg": PHOTO, "a_mask.png": np.uint16(IDS)},
}


@pytest.mark.parametrize("form", FORMS)
def test_each_tools_files_give_the_room(form, tmp_path):
    [example] = load(tmp_path, FORMS[form])
    assert example.layout.type == 4 and np.mean(example.surfaces != IDS) < 0.015
    assert example.layout.keypoints[0] == pytest.approx((69.5, 74.5), abs=2)


def test_255_in_a_mask_is_unknown(tmp_path):
    is_border = np.arange(160) % 40 == 0
    [example] = load(tmp_path, {"a.jpg": PHOTO, "a_mask.png": np.where(is_border, np.uint8(255), IDS)})
    np.testing.assert_array_equal(example.surfaces, IDS * ~is_border)


def test_namesakes_in_two_subsets_get_their_own_labels(tmp_path):
    mirrored = {name: [[160 - x, y] for x, y in points] for name, points in SHAPES.items()}
    files = {"annotations/instances_Train.json": coco(), "annotations/instances_Test.json": coco(mirrored)}
    test, train = load(tmp_path, files | {"images/Train/a.jpg": PHOTO, "images/Test/a.jpg": PHOTO})
    assert (np.sum(train.surfaces[0] == 3), np.sum(test.surfaces[0] == 3)) == (70, 90)
    shutil.move(tmp_path / "annotations/instances_Test.json", tmp_path / "annotations/other.json")
    with pytest.raises(RoomNetError, match=r"other\.json labels a\.jpg, which may be"):
        catalogue.load(str(tmp_path), "all")


def test_names_are_read_as_people_write_them():
    names = ["CEILING ", "Wall 2", "LeftWall", "back wall", "right", "wall clock", "floor lamp", "door", "ceiling fan"]
    expected = ["ceiling", "wall", "left_wall", "front_wall", "right_wall", None, None, None, None]
    assert list(map(regions.surface_name, names)) == expected


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.json": {"type": 9, "keypoints": [[0, 0.6], [1, 0.6]]}}, "fractions"),
        ({"a.json": surfaces((1 / 160, 1 / 120))}, "fractions"),
        ({"a.json": surfaces((100 / 160, 100 / 120))}, "percentages"),
        ({"a.json": surfaces(2)}, "another size"),
        ({"a.json": surfaces(0.5)}, "another size"),
        ({"a.json": labelme(imageWidth=120, imageHeight=160)}, "for a photo of 120×160"),
        ({"a.json": labelme(shape_type="linestrip")}, "Floor is not a polygon"),
        ({"a.json": labelme({"celing": SHAPES["Floor"]})}, "Did you mean ceiling"),
        ({"a.json": labelme({"Boden": SHAPES["Floor"]})}, "Its labels: Boden"),
        ({"a.json": labelme({name.replace("Floor", "Boden"): each for name, each in SHAPES.items()})}, "behind Boden"),
        ({"coco.json": json.dumps(coco())[:99]}, "coco.json: not valid JSON"),
        ({"a.json": labelme({"floor": SHAPES["Floor"]})}, "cover only 2.%"),
        ({"a.json": labelme({"floor": [[1, 2], [3]]})}, "not as LabelMe or CVAT saves it"),
        ({"coco.json": coco(segmentation={"counts": [19200], "size": [120, 160]})}, "floor is not a polygon"),
        ({"new.json": labelme(), "old.json": labelme({"wall": SHAPES["Floor"] + SHAPES["sofa"]})}, "differs from"),
        ({"a_mask.png": COLOURS[IDS]}, "needs CVAT's labelmap.txt"),
        ({"a_mask.png": COLOURS[IDS] // 2, "labelmap.txt": LABEL_MAP}, "colour 127,0,102 is not in"),
        ({"a_mask.png": np.minimum(IDS, 3)}, "Give each wall a label of its own"),
    ],
)
def test_a_fault_is_named(files, cause, tmp_path):
    with pytest.raises(RoomNetError, match=cause):
        list(load(tmp_path, {"a.jpg": PHOTO} | files))


@pytest.mark.parametrize("label", ["wall light", "Wall-Lights", "floor lamp", "ceiling fan", "wall_unit"])
def test_a_thing_that_is_named_after_a_surface_is_no_misspelt_surface(label):
    assert regions.surface_name(label) is None
