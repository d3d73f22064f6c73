// What the parts of the page share. Text from the project only ever enters the page as text nodes.

export const $ = (id) => document.getElementById(id);

/** A new element. `colour` sets the CSS variable of that name, and the other properties are the element's own. */
export function element(tag, { colour, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  if (colour) node.style.setProperty("--colour", colour);
  node.append(...children);
  return node;
}

/** Replace the rows of a list, and keep the keyboard's focus on the same row. */
export function fill(list, rows) {
  const focused = [...list.children].findIndex((row) => row.contains(document.activeElement));
  list.replaceChildren(...rows);
  const row = rows[Math.min(focused, rows.length - 1)];
  (row?.querySelector("button") ?? row)?.focus();
}

/** Set an element's text only if it differs, since screen readers announce each change. */
export function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

const known = [];

/** A label's colour, which stays the same while the page is open. Background has no label. */
export function colourOf(label) {
  if (label === undefined) return "#66728a";
  if (!known.includes(label)) known.push(label);
  return Kinelex.colour(known.indexOf(label));
}

let noticeTimer;

export function notify(text) {
  Object.assign($("notice"), { textContent: text, hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => ($("notice").hidden = true), 4000 + 50 * text.length);
}

let queue = Promise.resolve();

/**
 * Run one of the studio's commands, after those asked for before it. A failure is shown, and gives undefined.
 * `values` may be a function, for values that depend on the answers to those earlier commands.
 */
export function command(name, values = {}, onAnswer = (answer) => answer) {
  return (queue = queue.then(async () => {
    const body = JSON.stringify(typeof values === "function" ? values() : values);
    try {
      const response = await fetch(`api/${name}`, { method: "POST", headers: { "content-type": "application/json" }, body });
      if (response.ok) return onAnswer(await response.json());
      notify(await response.text());
    } catch {
      notify("The studio is not running. Start it again with: kinelex studio");
    }
  }));
}
