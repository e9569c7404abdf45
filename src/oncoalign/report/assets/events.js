// The models' driver events, and those that are common in each group of tumors. See `driver_events` in _reasons.py.

import { content, rowOf, unpack } from "./arrays.js";
import { models, numberInSide } from "./samples.js";

const carried = content.events && (await unpack(content.events.carried));
const common = new Map(Object.entries(content.events?.common ?? {}));

/** Map each event's name, such as "KRAS mutated", to what says of a model: 1, 0, or NaN if it was not measured. */
export const events = new Map(
  content.events?.names.map((name, i) => [name, (model) => rowOf(carried, i, models.length)[numberInSide[model]]]),
);

/** List a group's common events as `[name, share]`, the commonest first. A drawn selection has no such list. */
export function commonEvents({ column, level }) {
  return new Map(common.get(column?.name)).get(column?.levels[level]) ?? [];
}
