// What the reader has chosen. It lives in the address, so that Back, a reload and a link all work.

import { readView, sampleKeys, writeSamples } from "./address.js";
import { byId } from "./dom.js";

export let address = new URLSearchParams(location.hash.slice(1));
export let state = readView(address);

const views = [];
let drawn = Promise.resolve();

/** Have `draw` called with the state whenever one of these keys of the address changes. */
export const watch = (keys, draw) => views.push({ keys, draw });

/** Views decode data as they go, so work is queued, lest an earlier drawing finish last. */
export function enqueue(work) {
  document.body.ariaBusy = "true";
  const mine = drawn
    .then(work)
    .catch((error) => {
      Object.assign(byId("error"), { hidden: false, textContent: `The page could not be drawn: ${error}` });
      reportError(error);
    })
    .then(() => (document.body.ariaBusy = String(drawn !== mine)));
  drawn = mine;
}

export function redraw(everything = false) {
  const now = readView(address);
  state = now;
  const due = views.filter((view) => {
    const before = view.shown;
    view.shown = JSON.stringify(view.keys.map((key) => address.getAll(key)));
    return everything || view.shown !== before;
  });
  enqueue(() => Promise.all(due.map(({ draw }) => draw(now))));
}

function change(changes, method) {
  const before = String(address);
  for (const [key, values] of Object.entries(changes)) {
    address.delete(key);
    for (const value of [values].flat().filter(Boolean)) address.append(key, value);
  }
  address.sort();
  // A notebook's frame has no address of its own.
  if (String(address) !== before && location.protocol !== "about:") history[method](null, "", `#${address}`);
  redraw();
}

/** Go to another view, from which Back returns. */
export const update = (changes) => change(changes, "pushState");
/** Change this view, for steps too small to go back through: a letter in a filter, a turn of the wheel. */
export const adjust = (changes) => change(changes, "replaceState");

addEventListener("popstate", () => {
  address = new URLSearchParams(location.hash.slice(1));
  redraw(true);
});

const NOTHING = { by: null, group: null, drawn: null, sample: null, own: null };

/** On a small screen the tables may have been scrolled away. */
function answer(changes) {
  update(changes);
  enqueue(() => byId("side").getBoundingClientRect().top < 0 && byId("side").scrollIntoView());
}

export const select = (samples) => answer({ ...NOTHING, drawn: writeSamples(samples), tab: "rank" });
export const addToSelection = (samples) => select([...(state.selection?.samples ?? []), ...samples]);
export const selectGroup = (column, level, more) =>
  answer({ ...NOTHING, by: column.name, group: column.levels[level], tab: "rank", ...more });
export const openSample = (sample, more) => answer({ ...sampleKeys(sample), tab: "sample", ...more });
export const clearChoice = () => update({ ...NOTHING, tab: null, zoom: null });
