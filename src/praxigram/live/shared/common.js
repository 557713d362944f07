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
  const headers = sessionStorage.token ? { Authorization: `Bearer ${sessionStorage.token}` } : {};
  const response = await fetch(`/api/${path}`, { method, headers, body: payload }).catch(() => {
    throw new Error("The server does not answer. Is praxigram still running?");
  });
  const answer = response.status === 204 ? null : await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status, answer });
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

// The Back button may bring a page back as it was left: on a flight that has ended, or with the
// results of someone who has since signed out.
addEventListener("pagehide", (event) => event.persisted && document.body.replaceChildren());
addEventListener("pageshow", (event) => event.persisted && location.reload());
