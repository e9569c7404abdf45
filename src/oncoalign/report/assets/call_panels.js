// The panels that list calls: those of the cohort's models, and those of the user's own samples.

import { range } from "./arrays.js";
import { calledLabels } from "./calls.js";
import { annotationColumns, described, nameColumns } from "./columns.js";
import { controls, menu, note } from "./dom.js";
import { isTumor, labels, ownSamples, placementOf } from "./samples.js";
import { address, update } from "./state.js";
import { table } from "./table.js";

const CALL_COLUMNS = [
  { name: "call", filtered: true, className: "wraps" },
  { name: "confidence", digits: 2 },
];
const REMARK = { name: "remark", filtered: true, className: "wraps" };

/** Return the calls for the label that the address names, and a menu of the others. */
function chosenLabel(offered) {
  const names = offered.map(({ column }) => column.name);
  const chosen = Math.max(0, names.indexOf(address.get("label")));
  return [
    offered[chosen],
    names.length > 1 && menu("label", "Label", names, chosen, (i) => update({ label: names[i] })),
  ];
}

export function callsPanel() {
  const [{ column, suspects, callOf }, labelMenu] = chosenLabel(calledLabels.filter(({ inCohort }) => inCohort));
  const all = range(isTumor.length)
    .map(callOf)
    .filter(({ call }) => call)
    .sort((a, b) => b.confidence - a.confidence);
  const lists = [
    [
      "suspects",
      suspects.map(callOf),
      `Models whose confident call contradicts their ${column.name}: mislabelled lines, or metastases.`,
    ],
    [
      "unmatched",
      all.filter(({ unmatched }) => unmatched),
      "These resemble none of the labelled samples, so the call is only the least bad.",
    ],
    ["all", all, `Each sample's ${column.name}, called without reading its own.`],
  ];
  const chosen = Math.max(
    0,
    lists.findIndex(([name]) => name === address.get("calls")),
  );
  const [name, rows, meaning] = lists[chosen];
  const titles = lists.map(([each, { length }]) => `${each} (${length.toLocaleString("en")})`);
  const about = [...new Set([labels ?? column, column])];
  const columns = [...nameColumns("sample", about), ...annotationColumns(about), ...CALL_COLUMNS, REMARK];
  return [
    controls(
      labelMenu,
      menu("calls", "Show", titles, chosen, (i) => update({ calls: lists[i][0] })),
    ),
    note(meaning),
    table({ id: "calls", name: `${column.name} calls ${name}`, columns, rows: described(rows, "sample") }),
  ];
}

export function ownPanel() {
  const [calls, labelMenu] = chosenLabel(
    calledLabels.filter(({ callOf }) => ownSamples.some((sample) => callOf(sample).call)),
  );
  const rows = ownSamples.map((index) => {
    const [called, placed] = [calls?.callOf(index), placementOf(index)];
    return { index, ...called, ...placed, remark: placed.remote ? "remote" : called?.remark };
  });
  const columns = [
    nameColumns("sample")[0],
    ...(calls ? CALL_COLUMNS : []),
    { name: "remoteness", digits: 1 },
    { name: "correction", title: "corrected as" },
    REMARK,
    { name: "coverage", title: "genes", digits: 2, help: "The share of the reference's genes that were measured." },
  ];
  const hint = note(
    "Your samples are the stars on the map, and did not move it. Click one for its nearest tumors and models.",
  );
  return [
    controls(hint, labelMenu),
    note(
      "Remoteness is how much of a sample the reference cannot explain: about 1 for its own samples, up to 2 for another platform.",
    ),
    table({ id: "own", name: "your samples", columns, rows: described(rows, "sample") }),
  ];
}
