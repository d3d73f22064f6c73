// Messages, which stay until they are dismissed.

import { $, element, keepChildren } from "./dom.js";

const MOST = 4;
let notices = []; // { text, onDismiss? }, oldest first

/** Show a message, and give the function that takes it away again. */
export function notify(text, onDismiss) {
  const notice = { text, onDismiss };
  show([...notices.filter((other) => other.text !== text), notice]);
  return () => show(notices.filter((other) => other !== notice));
}

function show(next) {
  notices = next;
  keepChildren($("notices"), notices.slice(-MOST), row);
}

function row(notice) {
  const onclick = () => {
    show(notices.filter((other) => other !== notice));
    notice.onDismiss?.();
  };
  const close = element("button", { className: "quiet", ariaLabel: "Dismiss", onclick }, "✕");
  return element("li", { role: "alert" }, element("p", {}, notice.text), close);
}
