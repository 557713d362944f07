// What has been typed and not yet sent. It outlives a reload, but not the tab.

export function draft(key) {
  return JSON.parse(sessionStorage.getItem(`draft ${key}`));
}

// Null forgets it.
export function keepDraft(key, value) {
  if (value === null) sessionStorage.removeItem(`draft ${key}`);
  else sessionStorage.setItem(`draft ${key}`, JSON.stringify(value));
}
