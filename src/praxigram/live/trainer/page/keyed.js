// Updates in place. An element that is rebuilt under the pointer loses its click, drag and focus.

export function svg(tag, attributes = {}, ...children) {
  const node = set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  node.append(...children);
  return node;
}

export function holding(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
  }
  return node;
}

export function say(node, text) {
  if (node.textContent !== String(text)) node.textContent = text;
}

// Gives a function that keeps one child of `parent` for each item, known by the item's `key`.
export function keyed(parent, create, update) {
  let nodes = new Map();
  return (items) => {
    const kept = new Map();
    for (const item of items) {
      let key = String(item.key);
      while (kept.has(key)) key += "\n";
      kept.set(key, nodes.get(key) ?? parent.appendChild(create(item)));
      update(kept.get(key), item);
    }
    for (const [key, node] of nodes) if (!kept.has(key)) node.remove();
    nodes = kept;
  };
}
