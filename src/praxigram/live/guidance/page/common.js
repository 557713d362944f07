// Users' words only ever reach the page as text nodes.

export const $ = (id) => document.getElementById(id);

export function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

// Leaves unchanged text alone, so that a screen reader does not say it again.
export function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
  $(id).hidden = !text;
}

export function listed(names, most = 6) {
  const shown = names.length > most ? [...names.slice(0, most), `${names.length - most} more`] : names;
  return new Intl.ListFormat("en-GB").format(shown);
}

export async function api(method, path, body) {
  const payload = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`/api/${path}`, { method, body: payload }).catch(() => {
    throw new Error("The guide does not answer. Is praxigram guide still running?");
  });
  const answer = response.status === 204 ? null : await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

// Makes an event handler that shows its failure at the top of the page.
export function handler(action) {
  return async (event) => {
    event?.preventDefault();
    try {
      write("problem", "");
      await action(event);
    } catch (error) {
      write("problem", error.message);
    }
  };
}

export function showPicture(image, task, step, picture) {
  const address = picture ? `/api/picture?${new URLSearchParams({ task, step, picture })}` : "";
  if (image.dataset.address === address) return;
  image.dataset.address = address;
  image.hidden = true;
  image.onload = () => { image.hidden = !image.dataset.address; };
  if (address) image.src = address;
}
