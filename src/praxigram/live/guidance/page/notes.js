// The instructor's screen: words and a picture for each step.
import { $, api, element, write } from "/shared/common.js";
import { showPicture } from "./picture.js";

function noteForm(task, note) {
  const form = $("note").content.firstElementChild.cloneNode(true);
  const { text, file, choose, remove } = form.elements;
  const status = form.querySelector("output");
  const image = form.querySelector("img");
  const place = new URLSearchParams({ task, step: note.step });

  function drawPicture() {
    showPicture(image, task, note.step, note.picture);
    remove.hidden = !note.picture;
  }

  async function save(method, what, body) {
    try {
      Object.assign(note, await api(method, `${what}?${place}`, body));
      status.value = "Saved.";
      drawPicture();
    } catch (error) {
      status.value = `Not saved. ${error.message}`;
    }
  }

  const marks = [note.hard && "hard", !note.essential && "optional"].filter(Boolean);
  form.querySelector("h2").append(note.step, ...marks.map((mark) => element("small", mark)));
  text.value = note.text;
  text.oninput = () => { status.value = ""; };
  // Leaving the box saves too, so that no typing is lost.
  text.onchange = form.onsubmit = (event) => {
    event.preventDefault();
    save("PUT", "text", { text: text.value });
  };
  choose.onclick = () => file.click();
  file.onchange = async () => {
    if (file.files.length) await save("PUT", "picture", file.files[0]);
    file.value = "";
  };
  remove.onclick = () => save("DELETE", "picture");
  image.onerror = () => { status.value = `${note.picture} cannot be shown. It must be a PNG, JPEG, GIF or WebP file in the model's folder.`; };
  drawPicture();
  return form;
}

export function openNotes(model) {
  const picker = $("notes-task");
  write("notes-file", model.notes);
  picker.replaceChildren(...model.tasks.map(({ task }) => new Option(task)));
  picker.onchange = () => {
    const { task, steps } = model.tasks[picker.selectedIndex];
    $("note-list").replaceChildren(...steps.map((note) => noteForm(task, note)));
  };
  picker.onchange();
}
