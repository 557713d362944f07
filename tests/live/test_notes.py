import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from praxigram.errors import InputError
from praxigram.live.guidance.notes import Note, Notebook
from praxigram.live.guidance.pictures import check_whole
from praxigram.tasks.guidance import Guide

_NOISE = np.random.default_rng(0).integers(0, 256, (24, 24, 3), np.uint8)
PICTURES = {
    kind: cv2.imencode(f".{kind}", _NOISE)[1].tobytes() for kind in ("png", "jpeg", "gif", "webp")
}
GIF, _JPEG = PICTURES["gif"], PICTURES["jpeg"]
_SCANS = [cv2.IMWRITE_JPEG_PROGRESSIVE, 1, cv2.IMWRITE_JPEG_RST_INTERVAL, 1]
PICTURES["progressive"] = cv2.imencode(".jpeg", _NOISE, _SCANS)[1].tobytes()
PICTURES["thumbnail"] = b"\xff\xd8\xff\xe1" + (len(_JPEG) + 2).to_bytes(2) + _JPEG + _JPEG[2:]


def test_notes_are_saved_beside_the_model_and_come_back(client, model_file, tea_json):
    client.put("/api/text?step=fill", json={"text": "Two cups ☕"})
    name = client.put("/api/picture?task=tea&step=fill", content=GIF).json()["picture"]
    served = client.get("/api/picture?step=fill")
    assert (served.content, served.headers["content-type"]) == (GIF, "image/gif")
    assert model_file.read_text() == tea_json
    saved = {path.name for path in model_file.parent.iterdir()}
    assert saved == {"task.json", "task.notes.json", "task.pictures", "task.study"}

    guide = Guide(model_file)
    Notebook(model_file, guide)
    advice = guide.start("new").view().advice
    assert (advice.text, advice.picture) == ("Two cups ☕", name)
    assert client.delete("/api/picture?step=fill").json() == {
        "text": "Two cups ☕",
        "picture": None,
    }


def test_only_real_pictures_of_real_steps_are_taken(client, model_file):
    assert client.put("/api/picture?step=fill", content=b"<svg/>").status_code == 400
    assert client.put("/api/picture?step=../x", content=GIF).status_code == 400
    assert client.put("/api/picture?step=fill", content=GIF + bytes(16 << 20)).status_code == 413
    assert {path.name for path in model_file.parent.iterdir()} == {"task.json", "task.study"}


@pytest.mark.parametrize("image", PICTURES.values(), ids=PICTURES)
def test_a_picture_cut_anywhere_is_refused(image):
    check_whole(image)
    check_whole(image + b"what a phone adds")
    for size in range(len(image)):
        with pytest.raises(InputError):
            check_whole(image[:size])


def test_a_stale_edit_is_refused_and_told_what_is_there(client, model_file):
    def write(text, replaces):
        return client.put("/api/text?step=fill", json={"text": text, "replaces": replaces})

    assert write("First.", "How to fill.").status_code == 200
    assert write("First.", "How to fill.").status_code == 200
    late = write("Second.", "How to fill.")
    assert (late.status_code, late.json()["text"]) == (409, "First.")
    notes = model_file.with_name("task.notes.json")
    notes.write_text(notes.read_text().replace("First.", "By hand."))
    assert write("Second.", "First.").json()["text"] == "By hand."

    unseen = "/api/picture?step=fill&replaces="
    assert client.put(unseen, content=GIF).status_code == 200
    assert client.put(unseen, content=PICTURES["png"]).status_code == 409
    assert client.delete(unseen).status_code == 409
    assert client.get(unseen).content == GIF


def test_only_pictures_in_the_models_folder_are_served(model_file):
    outside = model_file.parent.parent / "outside.gif"
    outside.write_bytes(GIF)
    model_file.with_name("inside.gif").write_bytes(GIF)
    model_file.with_name("link.gif").symlink_to(outside)
    guide = Guide(model_file)
    notebook = Notebook(model_file, guide)
    for name in ("../outside.gif", str(outside), "link.gif", "task.json", "none.gif", "a\0", ""):
        guide.attach("tea", "fill", picture=name)
        with pytest.raises(InputError):
            notebook.picture("tea", "fill")
    guide.attach("tea", "fill", picture="inside.gif")
    assert notebook.picture("tea", "fill") == (GIF, "image/gif")


def test_what_is_typed_into_the_file_is_never_lost(model_file):
    notebook = Notebook(model_file, Guide(model_file))
    typed = {"coffee": {"grind": {"text": "Finely."}}}
    notebook.file.write_text(
        json.dumps({"format": "praxigram-notes", "version": 1, "tasks": typed})
    )
    notebook.note("tea", "fill", Note(text="Cold."))
    tasks = json.loads(notebook.file.read_text())["tasks"]
    assert tasks == {**typed, "tea": {"fill": {"text": "Cold."}}}

    notebook.file.write_text("{broken")
    with pytest.raises(InputError, match=r"task\.notes\.json"):
        notebook.note("tea", "fill", Note(text="Hot."))
    assert notebook.file.read_text() == "{broken"


def test_notes_of_version_1_open():
    model = Path(__file__).parents[1] / "formats" / "task-1.json"
    Notebook(model, guide := Guide(model))
    assert guide.step("t", "a").text == "Take care: it is hot."
