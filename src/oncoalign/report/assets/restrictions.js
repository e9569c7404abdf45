// What a ranking can be restricted to: each value that models have in an annotation, and each driver event.

import { events } from "./events.js";
import { annotations, models } from "./samples.js";

const ofAnnotations = annotations.flatMap(({ name: key, levels = [], values }) =>
  levels.map((text, level) => {
    return { key, heading: key, text, title: `${key}: ${text}`, allows: (model) => values[model] === level };
  }),
);

/** A model that was not measured neither has an event nor lacks it. */
const ofEvents = [...events].flatMap(([name, stateOf]) =>
  [name, name.replace(/ (?=\w+$)/, " not ")].map((text, lacks) => {
    const key = name.replace(/ \w+$/, "");
    return { key, heading: "driver events", text, title: text, allows: (model) => stateOf(model) === 1 - lacks };
  }),
);

export const restrictions = [...ofAnnotations, ...ofEvents]
  .map((entry) => ({ ...entry, size: models.filter(entry.allows).length }))
  .filter(({ size }) => size > 0 && size < models.length);

/** A model needs one of the chosen values of each column or gene, as with `models=` in Python. */
export function allowedBy(only) {
  const byKey = [...Map.groupBy(only, ({ key }) => key).values()];
  return (model) => byKey.every((chosen) => chosen.some(({ allows }) => allows(model)));
}
