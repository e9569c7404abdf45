// The panels that list things: the groups of tumors, the models' calls, and the user's own samples.

import { content, range, remembered, unpack } from "./arrays.js";
import { annotationColumns, described, groupLink, nameColumns, NO_SIMILARITY, similarityMenu, VERDICT } from "./columns.js";
import { element, note } from "./dom.js";
import { groupRanking } from "./rankings.js";
import { callOf, groupings, isTumor, labels, ownSamples, tumors, valueAt } from "./samples.js";
import { byColumn, table } from "./table.js";

/** For each group, count the good and fair models, and take the best ranked of those with the best verdict. */
const groupRows = remembered(async (similarity) => {
  const rows = [];
  for (const [i, grouping] of similarity.groupings.entries()) {
    const column = groupings[i];
    const members = Map.groupBy(tumors, (tumor) => valueAt(column, tumor));
    for (const [number, group] of (grouping?.groups ?? []).entries()) {
      const ranked = await groupRanking(grouping, number);
      const [good, fair] = ["good", "fair"].map((verdict) => ranked.filter((row) => row.verdict === verdict));
      const counts = ranked.some((row) => row.verdict) ? { n_good: good.length, n_fair: fair.length } : {};
      const best = good[0] ?? fair[0] ?? ranked[0];
      rows.push({ ...best, ...counts, column, group, grouped_by: column.name, n_tumors: members.get(group).length });
    }
  }
  return described(rows, "model", []);
});

export async function groupsPanel({ similarity }) {
  if (!content.similarities.length) return [note(NO_SIMILARITY)];
  const columns = [
    { name: "group", cell: (row) => groupLink(row.column, row.group) },
    { name: "grouped_by", title: "of", exportOnly: groupings.length < 2 },
    { name: "n_tumors", title: "tumors", digits: 0 },
    ...nameColumns("model"),
    VERDICT,
    { name: "n_good", title: "good", help: "The number of good models.", digits: 0 },
    { name: "n_fair", title: "fair", help: "The number of fair models.", digits: 0 },
  ];
  const hint = note("The best model for each group of tumors. Click a group to rank all, or draw your own on the map.");
  return [
    element("div", { className: "controls" }, hint, similarityMenu(similarity)),
    table("best models", columns, await groupRows(content.similarities[similarity])),
  ];
}

const CALL_COLUMNS = [{ name: "call" }, { name: "confidence", digits: 2 }, { name: "remark" }];

function callRow(index) {
  const { call, confidence, differs, unmatched } = callOf(index);
  const remark = unmatched ? "unmatched" : differs ? "differs" : undefined;
  return { index, call, confidence, remark };
}

export const calledSamples = () => range(isTumor.length).filter((sample) => callOf(sample).call);

export function callsPanel() {
  const columns = [...nameColumns("sample"), ...annotationColumns([labels]), ...CALL_COLUMNS];
  const rows = calledSamples().map(callRow).sort(byColumn("confidence", -1));
  return [
    note(`Each sample's ${labels.name}, called without reading its own. Filter by "differs" or "unmatched".`),
    table("calls", columns, described(rows, "sample")),
  ];
}

export async function ownPanel() {
  const { query } = content;
  const [remoteness, coverage] = await Promise.all([query.remoteness, query.coverage].map(unpack));
  const rows = ownSamples.map((index, i) => ({ ...callRow(index), remoteness: remoteness[i], coverage: coverage[i] }));
  const columns = [
    nameColumns("sample")[0],
    ...(rows.some((row) => row.call) ? CALL_COLUMNS : []),
    { name: "remoteness", digits: 1, help: "About 1 for a typical sample; above 2 for another platform." },
    { name: "coverage", title: "genes", digits: 2, help: "The share of the reference's genes that were measured." },
  ];
  return [
    note("Your samples are the stars on the map, and did not move it. Click one for its nearest tumors and models."),
    table("your samples", columns, described(rows, "sample")),
  ];
}
