// The Export button, which downloads the model as a web page.

import { ask } from "./commands.js";
import { $, element, write } from "./dom.js";
import { notify } from "./notices.js";
import { state, watch } from "./state.js";

const FILE = "kinelex-web.zip";

async function download() {
  const began = Date.now();
  const showProgress = () => {
    const seconds = Math.round((Date.now() - began) / 1000);
    tell(`Exporting, ${seconds} s so far. The first time compiles the detector, which takes about a minute.`);
  };
  const timer = setInterval(showProgress, 1000);
  setBusy(true);
  try {
    const href = URL.createObjectURL(await (await ask("export", {})).blob());
    element("a", { href, download: FILE }).click();
    URL.revokeObjectURL(href);
    tell(`Exported as ${FILE}. Unpack it and serve its folder, such as with: python -m http.server`);
  } catch (error) {
    tell("");
    notify(error.message);
  }
  clearInterval(timer);
  setBusy(false);
}

function setBusy(busy) {
  $("export").disabled = busy;
  $("export").classList.toggle("busy", busy);
  $("export-status").ariaBusy = busy; // or a screen reader would count the seconds aloud
}

function tell(text) {
  write($("export-status"), text);
  $("export-status").hidden = !text;
}

$("export").onclick = download;
watch(["model"], () => {
  const training = state.model.phase === "training";
  $("export").hidden = !state.model.ready || training;
  if (training) tell("");
});
