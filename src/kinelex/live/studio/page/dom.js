// Making and updating elements. Text from the project only ever enters the page as text nodes.

export const $ = (id) => document.getElementById(id);

/** A new element. `colour` sets the CSS variable of that name, and the other properties are the element's own. */
export function element(tag, { colour, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  if (colour) paint(node, colour);
  node.append(...children);
  return node;
}

export const paint = (node, colour) => node.style.setProperty("--colour", colour);

/** Replace the rows of a list, and keep the keyboard's focus on the same row. */
export function fill(list, rows) {
  const focused = [...list.children].findIndex((row) => row.contains(document.activeElement));
  list.replaceChildren(...rows);
  const row = rows[Math.min(focused, rows.length - 1)];
  (row?.querySelector("button") ?? row)?.focus();
}

/**
 * Give `parent` one child for each key, in order, and return them by key. Only new keys get a child from `make`,
 * so a child that is being clicked, dragged or typed in outlives any update.
 */
export function keepChildren(parent, keys, make) {
  const before = new Map([...parent.children].map((child) => [child.key, child]));
  const children = new Map(keys.map((key) => [key, before.get(key) ?? Object.assign(make(key), { key })]));
  before.forEach((child, key) => children.has(key) || child.remove());
  const focused = document.activeElement;
  [...children.values()].forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index]);
  });
  if (parent.contains(focused)) focused.focus({ preventScroll: true }); // moving an element drops its focus
  return children;
}

/** Set an element's text only if it differs, since screen readers announce each change. */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
