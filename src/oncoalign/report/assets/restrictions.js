// What a ranking can be restricted to: each value that models have in an annotation, and each driver event.

import { annotations, events, models } from "./samples.js";

export const restrictions = [...events, ...annotations].flatMap((column) => {
  const counts = Map.groupBy(column.levels ? models : [], (model) => column.values[model]);
  return (column.levels ?? [])
    .map((name, level) => ({
      column,
      level,
      title: `${column.name}: ${name}`,
      text: name,
      size: counts.get(level)?.length ?? 0,
    }))
    .filter(({ size }) => size > 0 && size < models.length);
});

/** A model needs one of the chosen values in each column that has any. */
export function allowedBy(only) {
  const byColumn = [...Map.groupBy(only, ({ column }) => column).values()];
  return (model) => byColumn.every((chosen) => chosen.some(({ column, level }) => column.values[model] === level));
}
