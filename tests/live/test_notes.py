import json
from pathlib import Path

import pytest

from praxigram.errors import InputError
from praxigram.live.guidance.notes import Note, Notebook
from praxigram.tasks.guidance import Guide

GIF = b"GIF89a" + bytes(20)


def test_notes_are_saved_beside_the_model_and_come_back(client, model_file, tea_json):
    client.put("/api/text?step=fill", json={"text": "Two cups ☕"})
    name = client.put("/api/picture?task=tea&step=fill", content=GIF).json()["picture"]
    served = client.get("/api/picture?step=fill")
    assert (served.content, served.headers["content-type"]) == (GIF, "image/gif")
    assert model_file.read_text() == tea_json
    saved = {path.name for path in model_file.parent.iterdir()}
    assert saved == {"task.json", "task.notes.json", "task.pictures"}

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
    assert list(model_file.parent.iterdir()) == [model_file]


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
