// The panel that ranks the models for the selected tumors.

import { content, isMissing } from "./arrays.js";
import {
  annotationColumns, described, DISTANCE, INTERVAL, link, nameColumns, NO_SIMILARITY, RANK, sampleLink,
  severalModelKinds, SIMILARITY, similarityMenu, VERDICT,
} from "./columns.js";
import { counted, element, menu, note } from "./dom.js";
import { ranking } from "./rankings.js";
import { annotations, describing, groupings, kinds, tumors } from "./samples.js";
import { selectGroup } from "./state.js";
import { exportTable, table } from "./table.js";

/** Say in one sentence whether any model will do. */
function rankingSummary(rows) {
  const [good, fair] = ["good", "fair"].map((verdict) => rows.filter((row) => row.verdict === verdict));
  const say = (grade, ...words) => element("p", { className: `summary ${grade}` }, ...words);
  const named = (row) => [sampleLink(row.index), row.rank > 1 ? `, at rank ${row.rank}.` : "."];
  if (!rows.some((row) => row.verdict)) return null;
  if (good.length) {
    const count = `${counted(good.length, "model")} of ${rows.length.toLocaleString("en")}`;
    const verb = good.length === 1 ? "is a good stand-in" : "are good stand-ins";
    return say("good", `${count} ${verb}. The best ranked is `, named(good[0]));
  }
  if (fair.length) return say("fair", "No model is good. The best ranked fair one is ", named(fair[0]));
  return say("poor", "No model is a stand-in, not even the first. If the tumors are a mixed group, try a narrower one.");
}

/** Rank by one similarity, and set each model's rank by the other beside it. */
export async function rankingTable(selection, chosen) {
  const similarity = content.similarities[chosen];
  const { rows, grouping } = await ranking(similarity, selection);
  if (!rows) return [note("This cohort is too large for the page to hold every score. Use oa.get.rank_models.")];
  if (!rows.length) return [note(`These tumors have no ${similarity.title} score.`)];
  const extra = (grouping?.parts ?? []).map((name) => ({ name, digits: 2, help: "The mean correlation in it." }));
  for (const other of content.similarities.filter((each) => each !== similarity)) {
    const ranks = new Map((await ranking(other, selection)).rows?.map((row) => [row.index, row.rank]));
    const name = `${other.title} rank`;
    for (const row of rows) row[name] = ranks.get(row.index);
    extra.push({ name, digits: 0, help: `The model's rank by the ${other.title} score.` });
  }
  if (grouping?.rivals.length) {
    const help = "The similarity, less that to the rival: the other group that it resembles most.";
    extra.push({ name: "specificity", digits: 2, help }, { name: "rival" });
  }
  const about = annotationColumns(severalModelKinds ? [kinds, ...describing] : describing);
  const columns = [RANK, ...INTERVAL, ...nameColumns("model"), VERDICT, ...about, SIMILARITY, DISTANCE, ...extra];
  const error = grouping ? 0 : similarity.pairs.remainder.step / 2;
  return [
    rankingSummary(rows),
    table(`models for ${selection.title}`, columns, described(rows, "model")),
    error > 1e-4 && note(`Ranked in this page, from scores that are rounded by ${error.toPrecision(2)} at most.`),
  ];
}

/** Offer every group that was ranked beforehand. */
function groupMenu(selection) {
  const groups = groupings.flatMap((column) => {
    const levels = [...new Set(tumors.map((tumor) => column.values[tumor]))].filter((level) => !isMissing(level));
    return levels.sort((a, b) => a - b).map((level) => ({ column, level, name: column.levels[level] }));
  });
  const titles = groups.map(({ column, name }) => (column === kinds ? "all" : `${column.name}: ${name}`));
  let chosen = groups.findIndex(({ column, name }) => column === selection?.column && name === selection.title);
  if (chosen < 0) chosen = titles.push(selection?.title ?? "choose a group") - 1;
  return menu("group", "Tumors", titles, chosen, (i) => groups[i] && selectGroup(groups[i].column, groups[i].level));
}

function exportSamples({ title, samples }) {
  const rows = described(samples.map((index) => ({ index })), "sample", annotations);
  exportTable(`samples in ${title}`, [...nameColumns("sample"), ...annotationColumns(annotations)], rows);
}

export async function rankPanel({ selection, similarity }) {
  const controls = element("div", { className: "controls" }, groupMenu(selection), similarityMenu(similarity));
  if (!selection) return [controls, note("Choose a group, click one in the legend, or draw around tumors on the map.")];
  const others = selection.samples.length - selection.tumors.length;
  const size = note(
    `${counted(selection.tumors.length, "tumor")} and ${counted(others, "other sample")} selected. `,
    link("Export samples", () => exportSamples(selection)),
  );
  if (!content.similarities.length) return [controls, size, note(NO_SIMILARITY)];
  if (!selection.tumors.length) return [controls, size, note("Select some tumors to rank the models for them.")];
  return [controls, size, ...(await rankingTable(selection, similarity))];
}
