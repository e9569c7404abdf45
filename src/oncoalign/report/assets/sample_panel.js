// The panel on one sample: what is known of it, and its best matches on the other side.

import { content, isMissing } from "./arrays.js";
import { annotationColumns, described, nameColumns, NO_SIMILARITY, SIMILARITY, similarityMenu } from "./columns.js";
import { element, note } from "./dom.js";
import { rankingTable } from "./rank_panel.js";
import { annotations, callOf, describing, isTumor, kinds, names, nearestOf, nearestTumors, shownName, textOf } from "./samples.js";
import { table } from "./table.js";

function callSummary(sample) {
  const { call, confidence, annotated, differs, unmatched } = callOf(sample);
  if (!call) return null;
  const sure = isMissing(confidence) ? "" : `, with ${Math.round(100 * confidence)}% confidence`;
  const [grade, text] = unmatched
    ? ["poor", `It resembles none of the labelled samples; ${call} is only the least bad call.`]
    : [differs ? "fair" : "", `Called as ${call}${sure}${differs ? `, though annotated as ${annotated}` : ""}.`];
  return element("p", { className: `summary ${grade}` }, text);
}

function matchTable(sample, title, matches) {
  const about = annotationColumns(title === "model" ? [kinds, ...describing] : describing);
  const columns = [{ name: "rank", digits: 0 }, ...nameColumns(title), SIMILARITY, ...about];
  const name = `${title}s nearest to ${shownName(sample)}`;
  const body = matches.length ? table(name, columns, described(matches, title)) : note("It has no such score.");
  return [element("h3", {}, `Nearest ${title}s`), body];
}

async function matchTables(sample, similarity) {
  if (sample >= isTumor.length) {
    const nearModels = content.query.models ? await nearestOf(content.query.models, sample - isTumor.length) : [];
    const nearTumors = await nearestTumors(sample, similarity);
    return [...matchTable(sample, "tumor", nearTumors), ...matchTable(sample, "model", nearModels)];
  }
  if (!content.similarities.length) return [note(NO_SIMILARITY)];
  if (!isTumor[sample]) return matchTable(sample, "tumor", await nearestTumors(sample, similarity));
  return rankingTable({ title: names[sample], tumors: [sample] }, similarity);
}

export async function samplePanel({ sample, similarity }) {
  if (sample === null) return [note("Click a point on the map or a name in a table, or search for a sample.")];
  const inSummary = ["call", "confidence", "unmatched"].map((role) => content.roles[role]);
  const facts = annotations
    .filter((column) => textOf(column, sample) && !inSummary.includes(column.name))
    .map((column) => element("div", {}, element("dt", {}, column.name), element("dd", {}, textOf(column, sample))));
  const accession = shownName(sample) !== names[sample] && element("span", { className: "note" }, ` ${names[sample]}`);
  const heading = element("h2", {}, shownName(sample), accession);
  return [
    element("div", { className: "controls" }, heading, sample < isTumor.length && similarityMenu(similarity)),
    element("dl", {}, facts),
    callSummary(sample),
    ...(await matchTables(sample, similarity)),
  ];
}
