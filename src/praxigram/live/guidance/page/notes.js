// The instructor's screen: words and a picture for each step.
import { $, api, element, write } from "/shared/common.js";
import { draft, keepDraft } from "./drafts.js";
import { showPicture } from "./picture.js";

function noteForm(file, task, note) {
  const form = $("note").content.firstElementChild.cloneNode(true);
  const { text, upload, choose, remove, mine, theirs } = form.elements;
  const [status, image, conflict] = ["output", "img", ".conflict"].map((part) => form.querySelector(part));
  const place = { task, step: note.step };
  const key = JSON.stringify([file, task, note.step]);
  // The saved text from which the typing began. The server replaces no other.
  let replaces = draft(key)?.replaces ?? note.text;
  let saving = Promise.resolve();

  function drawText() {
    // A text box holds every line break as \n.
    const saved = text.value === note.text.replace(/\r\n?/g, "\n");
    if (saved) replaces = note.text;
    keepDraft(key, saved ? null : { text: text.value, replaces });
    conflict.hidden = replaces === note.text;
    conflict.querySelector("blockquote").textContent = note.text || "(no text)";
    return saved;
  }

  function drawPicture() {
    showPicture(image, task, note.step, note.picture);
    remove.hidden = !note.picture;
  }

  // One request at a time, so that each knows what the last one left.
  function inTurn(request) {
    saving = saving.then(request).then(() => "Saved.", (error) => `Not saved. ${error.message}`).then((words) => { status.value = words; });
    return saving;
  }

  const saveText = () => inTurn(async () => {
    try {
      const answer = await api("PUT", `text?${new URLSearchParams(place)}`, { text: text.value, replaces });
      replaces = note.text = answer.text;
    } catch (error) {
      if (error.status === 409) note.text = error.answer.text;
      throw error;
    } finally {
      if (form.isConnected || draft(key)?.text === text.value) drawText();
    }
  });

  const savePicture = (method, body) => inTurn(async () => {
    try {
      note.picture = (await api(method, `picture?${new URLSearchParams({ ...place, replaces: note.picture ?? "" })}`, body)).picture;
    } catch (error) {
      if (error.status === 409) note.picture = error.answer.picture;
      throw error;
    } finally {
      drawPicture();
    }
  });

  const marks = [note.hard && "hard", !note.essential && "optional"].filter(Boolean);
  form.querySelector("h2").append(note.step, ...marks.map((mark) => element("small", mark)));
  text.value = draft(key)?.text ?? note.text;
  text.oninput = () => { status.value = drawText() ? "" : "Not saved yet."; };
  // Leaving the box saves too, unless there is a choice to be made.
  text.onchange = () => conflict.hidden && saveText();
  form.onsubmit = (event) => {
    event.preventDefault();
    saveText();
  };
  mine.onclick = () => {
    replaces = note.text;
    saveText();
  };
  theirs.onclick = () => {
    text.value = note.text;
    text.oninput();
  };
  choose.onclick = () => upload.click();
  upload.onchange = async () => {
    if (upload.files.length) await savePicture("PUT", upload.files[0]);
    upload.value = "";
  };
  remove.onclick = () => savePicture("DELETE");
  image.onerror = () => { status.value = `${note.picture} cannot be shown. It must be a PNG, JPEG, GIF or WebP file in the model's folder.`; };
  text.oninput();
  drawPicture();
  return form;
}

export function openNotes(model) {
  const picker = $("notes-task");
  write("notes-file", model.notes);
  picker.replaceChildren(...model.tasks.map(({ task }) => new Option(task, task, false, task === draft("notes task"))));
  picker.onchange = () => {
    const { task, steps } = model.tasks[picker.selectedIndex];
    keepDraft("notes task", task);
    $("note-list").replaceChildren(...steps.map((note) => noteForm(model.notes, task, note)));
  };
  picker.onchange();
}
