// What the reader has chosen. Every change goes through `update`, and the views then redraw.

import { byId } from "./dom.js";
import { isTumor, kinds, labels, membersOf } from "./samples.js";

export const state = {
  color: labels ?? kinds,
  layout: 0,
  similarity: 0,
  // The samples that stand out on the map: { title, samples, tumors, column }. Models are ranked for its tumors.
  selection: null,
  sample: null,
  tab: "groups",
};

export const views = [];
let drawn = Promise.resolve();

export function update(changes = {}) {
  Object.assign(state, changes);
  document.body.ariaBusy = "true";
  // Views decode data as they go, so drawings are queued, lest an earlier one finish last.
  const mine = drawn
    .then(() => Promise.all(views.map((draw) => draw({ ...state }))))
    .catch((error) => {
      Object.assign(byId("error"), { hidden: false, textContent: `The page could not be drawn: ${error}` });
      reportError(error);
    })
    .then(() => (document.body.ariaBusy = String(drawn !== mine)));
  drawn = mine;
}

export function select(title, samples, column) {
  const selection = { title, samples, column, tumors: samples.filter((sample) => isTumor[sample]) };
  update({ selection, sample: null, tab: "rank" });
}

export const selectGroup = (column, level) => select(column.levels[level], membersOf(column, level), column);
export const openSample = (sample) => update({ sample, tab: "sample" });
export const clearChoice = () => update({ selection: null, sample: null, tab: "groups" });
