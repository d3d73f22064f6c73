// What the server says of the studio. It holds all state, and sends each part when it changes.

const RETRY = 1000; // ms

export const state = {};
const watchers = [];
const viewers = [];

/** Call `show` whenever one of these keys of `state` changes. It gets the values that the state had before. */
export const watch = (keys, show) => watchers.push({ keys, show });

/** Call `show` with each view: the poses, scores and take of the moment. */
export const watchView = (show) => viewers.push(show);

/** Whether a label is a gesture or a state: as the user chose, or else as the model learnt, or else undefined. */
export const kindOf = (label) => own(state.chosen.kinds, label) ?? own(state.learnt.kinds, label);

/** The value for a label, which may be "constructor". */
export const own = (values, label) => (Object.hasOwn(values, label) ? values[label] : undefined);

export const socketAt = (path) => new WebSocket(new URL(path, location.href.replace(/^http/, "ws")));

export function connect() {
  const socket = socketAt("view");
  socket.onmessage = ({ data }) => {
    const { type, ...content } = JSON.parse(data);
    if (type === "view") viewers.forEach((show) => show(content));
    else update(state.connected ? content : { ...content, connected: true });
  };
  socket.onclose = () => {
    if (state.connected) update({ connected: false, tracker: null, repertoire: null, recording: false });
    viewers.forEach((show) => show({ time: 0, people: [], scores: {} }));
    setTimeout(connect, RETRY);
  };
}

function update(changes) {
  const before = { ...state };
  Object.assign(state, changes);
  for (const { keys, show } of watchers) if (keys.some((key) => key in changes)) show(before);
}
