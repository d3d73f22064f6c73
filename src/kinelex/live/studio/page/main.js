// The page's wiring. Each module draws its own part whenever the state that it watches changes.

import "./actions.js";
import "./events.js";
import "./export.js";
import "./keys.js";
import "./live.js";
import "./record.js";
import "./recordings.js";
import "./source.js";
import "./take-progress.js";
import "./training.js";
import { command } from "./commands.js";
import { $, write } from "./dom.js";
import { notify } from "./notices.js";
import { connect, state, watch } from "./state.js";

const withdrawals = new Map(); // for each of the server's notices that is shown, by its id

watch(["folder"], () => {
  write($("folder"), state.folder.split(/[\\/]/).pop());
  $("folder").title = state.folder;
});

watch(["notices", "connected"], () => {
  const standing = state.connected ? state.notices : [];
  for (const [id, withdraw] of withdrawals) {
    if (standing.some((notice) => notice.id === id)) continue;
    withdraw();
    withdrawals.delete(id);
  }
  for (const { id, text } of standing) {
    if (!withdrawals.has(id))
      withdrawals.set(
        id,
        notify(text, () => command("acknowledge", { id })),
      );
  }
});

connect();
