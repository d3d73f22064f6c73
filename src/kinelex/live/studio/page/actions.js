// A card for each action: its examples, live score and count, kind, sensitivity, name, and deleting it.

import { command } from "./commands.js";
import { $, keepChildren, paint, write } from "./dom.js";
import { colourOf, isIgnored, passColour } from "./labels.js";
import { showExamples } from "./recordings.js";
import { kindOf, own, state, watch, watchView } from "./state.js";
import { counted } from "./words.js";

const USUAL_SENSITIVITY = 0.5;
let cards = new Map();

/** For each action, how many examples it has and in how many takes. A model made elsewhere may know others. */
function census() {
  const found = new Map();
  for (const { labels } of state.takes) {
    for (const [label, { length }] of Map.groupBy(labels, (each) => each)) {
      const { examples = 0, takes = 0 } = found.get(label) ?? {};
      if (!isIgnored(label)) found.set(label, { examples: examples + length, takes: takes + 1 });
    }
  }
  const learnt = state.model.stale && found.size ? [] : Object.keys(state.learnt.sensitivity);
  for (const label of learnt) if (!found.has(label)) found.set(label, { examples: 0, takes: 0 });
  return found;
}

function newCard(label) {
  const card = $("action-card").content.firstElementChild.cloneNode(true);
  const form = card.querySelector("form");
  const choose = (setting, value) => command("choose", { label, setting, value });
  paint(card, colourOf(label));
  Object.assign(card.querySelector(".name"), { textContent: label, title: label });
  card.querySelector("progress").ariaLabel = `Score of ${label}`;
  form.rename.defaultValue = label;
  form.rename.onchange = () => rename(label, form.rename);
  form.onsubmit = (submit) => submit.preventDefault();
  form.kind.onchange = () => choose("kinds", form.kind.value || null);
  form.sensitivity.oninput = () => (form.level.value = form.sensitivity.valueAsNumber.toFixed(2));
  form.sensitivity.onchange = () => choose("sensitivity", form.sensitivity.valueAsNumber);
  form.examples.onclick = () => showExamples(label);
  form.erase.onclick = () => command("delete-action", { label });
  return card;
}

async function rename(label, box) {
  const name = box.value.trim().replace(/\s+/g, " ");
  const merger = `Make the examples of “${label}” examples of “${name}”? They cannot be told apart afterwards.`;
  if (name && name !== label && (!cards.has(name) || confirm(merger))) {
    passColour(label, name);
    await command("rename-action", { label, name });
  }
  box.value = label; // a card that is still there was not renamed
}

function showCard(card, label, { examples, takes }) {
  const form = card.querySelector("form");
  const learntKind = own(state.learnt.kinds, label);
  const chosenKind = own(state.chosen.kinds, label);
  const [right, tested] = own(state.report?.by_label ?? {}, label) ?? [];
  const sensitivity = own(state.chosen.sensitivity, label) ?? own(state.learnt.sensitivity, label) ?? USUAL_SENSITIVITY;
  const facts = [counted(examples, "example"), kindOf(label), tested && `${right}/${tested} right`];
  write(card.querySelector(".facts"), facts.filter(Boolean).join(" · "));
  write(card.querySelector(".count"), `${own(state.counts, label) ?? 0}`);
  card.classList.toggle("learnt", Object.hasOwn(state.learnt.sensitivity, label));
  write(form.kind.options[0], learntKind && !chosenKind ? `Automatic: ${learntKind}` : "Automatic");
  form.kind.value = chosenKind ?? "";
  if (!form.sensitivity.matches(":active")) {
    form.sensitivity.value = sensitivity;
    form.level.value = sensitivity.toFixed(2);
  }
  form.kind.parentElement.hidden = !state.settings.includes("kinds");
  form.sensitivity.parentElement.hidden = !state.settings.includes("sensitivity");
  write(form.examples, `Show ${counted(takes, "take")}`);
  form.examples.disabled = form.rename.disabled = form.erase.disabled = !takes;
}

watch(["takes", "model", "report", "settings", "chosen", "learnt", "counts"], () => {
  const actions = census();
  cards = keepChildren(
    $("actions"),
    [...actions.keys()].sort((a, b) => a.localeCompare(b)),
    newCard,
  );
  cards.forEach((card, label) => showCard(card, label, actions.get(label)));
});

watchView(({ scores }) =>
  cards.forEach((card, label) => (card.querySelector("progress").value = own(scores, label) ?? 0)),
);
