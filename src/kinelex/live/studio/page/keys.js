// The keyboard. A button with `data-key` is pressed by that key, while it can be seen.

import { $ } from "./dom.js";

const TYPING = "input:not([type=checkbox], [type=radio], [type=range]), select";
const TAKES_SPACE = "input, select, summary, button:not(.take)";

const buttonsFor = (key) => [...document.querySelectorAll("[data-key]")].filter(({ dataset }) => dataset.key === key);
const isOffered = (button) => button.checkVisibility() && !button.closest("[inert]");

for (const button of document.querySelectorAll("[data-key]")) {
  button.ariaKeyShortcuts = button.dataset.key.trim() || "Space";
}

addEventListener("keydown", (press) => {
  const key = press.key?.length === 1 ? press.key.toLowerCase() : press.key;
  if (press.ctrlKey || press.metaKey || press.altKey || $("keys").open) return;
  if (key === "Escape") press.target.blur();
  else if (press.target.matches(key === " " ? TAKES_SPACE : TYPING)) return;
  const button = buttonsFor(key).find(isOffered);
  if (!button) return;
  if (button.matches("input")) button.select();
  else button.click();
  press.preventDefault();
});

$("show-keys").onclick = () => $("keys").showModal();
