// The events in view, as elements to drag and to nudge.

import { $, element, keepChildren, paint, write } from "../dom.js";
import { colourOf, isIgnored } from "../labels.js";
import { clock, percent } from "../words.js";
import { clamp } from "./annotation.js";

const STEP = 0.05; // seconds that an arrow key moves an edge
const STEPS = { ArrowLeft: -STEP, ArrowDown: -STEP, ArrowRight: STEP, ArrowUp: STEP };
const LEAST_DRAG = 3; // px; a click that slips less changes nothing

export function showSegments(events, annotation, track) {
  const { lanes, count } = annotation.lanes();
  // An hour's state, zoomed to a second, would be wider than a browser can lay out.
  const place = (time) => 100 * clamp(track.viewport.share(time), -1, 2);
  keepChildren($("segments"), events, (event) => newSegment(event, track)).forEach((node, event) => {
    const { label, start, end, score } = event;
    const lane = lanes.get(event) ?? 0;
    const sureness = score === undefined ? "" : ` ${percent(score)}`;
    Object.assign(node.style, {
      left: `${place(start)}%`,
      width: `${place(end) - place(start)}%`,
      top: `${(100 * lane) / count}%`,
      height: `${100 / count}%`,
      textIndent: `${(Math.max(0, -place(start)) / 100) * $("track").clientWidth}px`,
    });
    write(node.firstElementChild, label + sureness);
    paint(node, colourOf(label));
    node.classList.toggle("ignored", isIgnored(label));
    node.ariaLabel = node.title = `${label}${sureness}, ${clock(start, 2)} to ${clock(end, 2)}`;
    node.ariaCurrent = event === annotation.selected;
  });
}

/** Give the keyboard's focus to an event's element. */
export function focusSegment(event) {
  [...$("segments").children].find(({ key }) => key === event)?.focus({ preventScroll: true });
}

function newSegment(event, track) {
  const edges = ["start", "end"].map((edge) => element("i", { className: edge }));
  const node = element("div", { className: "segment", tabIndex: 0, role: "group" }, element("span"), ...edges);
  node.onfocus = () => track.editor.select(event, { seek: node.matches(":focus-visible") });
  node.onpointerdown = (down) => drag(down, node, event, track);
  node.onkeydown = (press) => {
    if (press.key in STEPS) nudge(press, event, track.editor);
    else if (press.key === "Delete" || press.key === "Backspace") track.editor.remove();
    else if (press.key === "Enter") $("segment-label").select();
    else return;
    press.preventDefault();
  };
  return node;
}

function nudge({ key, shiftKey }, event, editor) {
  const edge = /Up|Down/.test(key) ? "start" : shiftKey ? "end" : undefined;
  editor.move(event, edge, STEPS[key]);
  editor.commit();
}

function drag(down, node, event, track) {
  const { editor } = track;
  const edge = down.target.matches("i") ? down.target.className : undefined;
  const grip = track.timeAt(down.clientX) - event[edge ?? "start"];
  // An edge that only comes to touch another action stops there, instead of pushing into it.
  const alone = down.altKey || !edge || !editor.annotation.neighbourAt(event, edge);
  let dragged = false;
  node.focus({ preventScroll: true }); // first, so that a label that was being typed goes to its own event
  editor.player.pause();
  node.setPointerCapture(down.pointerId);
  node.onpointermove = ({ clientX }) => {
    dragged ||= Math.abs(clientX - down.clientX) >= LEAST_DRAG;
    if (dragged) editor.move(event, edge, track.timeAt(clientX) - grip - event[edge ?? "start"], { alone });
  };
  node.onlostpointercapture = () => {
    node.onpointermove = null;
    if (dragged) editor.commit();
    else editor.player.seek(track.timeAt(down.clientX));
  };
}
