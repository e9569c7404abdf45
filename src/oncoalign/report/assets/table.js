// A table that sorts, filters and exports.
// A column has a `name`, which is its key in each row and its heading in the export, and may have a `title`, a `help`,
// a number of `digits`, a `cell` function that draws it, and `exportOnly`.

import { isMissing } from "./arrays.js";
import { button, counted, element } from "./dom.js";

const ROWS_AT_A_TIME = 50;
export const filePrefix = document.body.dataset.simulated === "true" ? "simulated_" : "";

function csvField(value) {
  if (isMissing(value)) return "";
  if (typeof value === "number") return String(Number.isInteger(value) ? value : Number(value.toPrecision(5)));
  // A spreadsheet runs a cell with such a start as a formula.
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

export function exportTable(name, columns, rows) {
  const names = columns.map((column) => column.name);
  const lines = [names, ...rows.map((row) => names.map((key) => row[key]))];
  const text = lines.map((line) => `${line.map(csvField).join(",")}\r\n`).join("");
  // The byte order mark tells spreadsheets that this is UTF-8.
  const href = URL.createObjectURL(new Blob(["\uFEFF", text], { type: "text/csv" }));
  element("a", { href, download: `${filePrefix}${name.replace(/[^\p{L}\p{N}]+/gu, "_")}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function tableCell(column, row) {
  const value = row[column.name];
  const text = isMissing(value) ? "" : column.digits === undefined ? String(value) : value.toFixed(column.digits);
  const className = column.digits === undefined ? "" : "number";
  return element("td", { className, title: text }, text && column.cell ? column.cell(row) : text);
}

/** Order rows by one column, with missing values last. */
export function byColumn(name, direction) {
  const compare = (a, b) => (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  return ({ [name]: a }, { [name]: b }) =>
    isMissing(a) || isMissing(b) ? isMissing(a) - isMissing(b) : direction * compare(a, b);
}

export function table(name, columns, rows) {
  const visible = columns.filter((column) => !column.exportOnly);
  const body = element("tbody");
  let [sorted, limit] = [rows, ROWS_AT_A_TIME];

  function kept() {
    const wanted = filter.value.trim().toLowerCase();
    const matches = (value) => typeof value === "string" && value.toLowerCase().includes(wanted);
    return wanted ? sorted.filter((row) => columns.some((column) => matches(row[column.name]))) : sorted;
  }

  function draw() {
    const all = kept();
    const line = (row) => element("tr", {}, visible.map((column) => tableCell(column, row)));
    body.replaceChildren(...all.slice(0, limit).map(line));
    count.textContent = counted(all.length, "row");
    more.hidden = all.length <= limit;
  }

  const headings = visible.map((column, i) => {
    const sort = () => {
      const direction = headings[i].ariaSort === "ascending" ? -1 : 1;
      for (const heading of headings) heading.ariaSort = null;
      headings[i].ariaSort = direction > 0 ? "ascending" : "descending";
      sorted = rows.toSorted(byColumn(column.name, direction));
      draw();
    };
    const className = column.digits === undefined ? "" : "number";
    return element("th", { className }, button(column.title ?? column.name, sort, { title: column.help ?? "" }));
  });
  const filter = element("input", { type: "search", placeholder: "Filter rows", ariaLabel: "Filter", oninput: draw });
  const count = element("span", { className: "note" });
  const more = button("Show more", () => {
    limit *= 4;
    draw();
  });
  draw();
  const save = button("Export CSV", () => exportTable(name, columns, kept()));
  const grid = element("table", {}, element("thead", {}, element("tr", {}, headings)), body);
  return element(
    "div",
    { className: "table" },
    element("div", { className: "controls" }, filter, count, save),
    element("div", { className: "scroller" }, grid, more),
  );
}
