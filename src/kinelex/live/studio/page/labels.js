// What a label means, and its colour.

export const IDLE = "#c9d6ea"; // of a body that does none of the actions
const NO_ACTION = "#66728a";
const indices = new Map();

export const isBackground = (label) => label.trim().toLowerCase() === "background";
export const isIgnored = (label) => label.trim().toLowerCase() === "ignore";

/** A label's colour, which stays the same while the page is open. Background has no label. */
export function colourOf(label) {
  if (label === undefined || isIgnored(label)) return NO_ACTION;
  if (!indices.has(label)) indices.set(label, new Set(indices.values()).size);
  return Kinelex.colour(indices.get(label));
}

/** Let an action keep its colour under another name. */
export function passColour(label, name) {
  if (!indices.has(name)) indices.set(name, indices.get(label));
}
