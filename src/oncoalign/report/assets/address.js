// Read a view from the page's address. It names things, so that a link is legible and survives a rewritten report.

import { content, range } from "./arrays.js";
import { restrictions } from "./restrictions.js";
import { annotationNamed, isOwn, isTumor, kinds, labels, membersOf, names, ownSamples } from "./samples.js";

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/** Write a set of samples as one bit each, after a fingerprint of the list that the bits refer to. */
export function writeSamples(samples) {
  const digits = new Uint8Array(Math.ceil(names.length / 6));
  for (const sample of samples) digits[Math.floor(sample / 6)] |= 1 << (sample % 6);
  return `${content.samples.fingerprint}.${Array.from(digits, (digit) => DIGITS[digit]).join("")}`;
}

function readSamples(text) {
  const [fingerprint, digits = ""] = text.split(".");
  if (fingerprint !== content.samples.fingerprint || digits.length !== Math.ceil(names.length / 6)) return undefined;
  return range(names.length).filter((sample) => DIGITS.indexOf(digits[Math.floor(sample / 6)]) & (1 << (sample % 6)));
}

/** One of the user's samples may share its name with one of the cohort's. */
export const sampleKeys = (sample) => ({ sample: null, own: null, [isOwn(sample) ? "own" : "sample"]: names[sample] });

const numberOf = (list, test) => (list.some(test) ? list.findIndex(test) : undefined);

function readZoom(text) {
  const numbers = text.split("_").map(Number);
  const [x, y] = [numbers.slice(0, 2), numbers.slice(2)];
  return numbers.length === 4 && numbers.every(Number.isFinite) && x[0] < x[1] && y[0] < y[1] ? [x, y] : undefined;
}

/** Return the view, with what the address names and this report lacks under `lacking`. */
export function readView(address) {
  const lacking = [];
  function read(key, find, text = address.get(key)) {
    const found = text === null ? undefined : find(text);
    if (text !== null && found === undefined) lacking.push(key === "drawn" ? "a drawn selection" : `“${text}”`);
    return found;
  }

  const column = read("by", annotationNamed);
  const level = read("group", (name) => numberOf(column?.levels ?? [], (other) => other === name));
  const samples = level === undefined ? read("drawn", readSamples) : membersOf(column, level);
  const chosen = level === undefined ? { title: "your selection" } : { title: column.levels[level], column, level };
  const named = (own) => (name) => numberOf(names, (other, sample) => other === name && isOwn(sample) === own);
  const titled = (list) => (title) => numberOf(list, (entry) => entry.title === title);
  const restriction = (text) => read("only", (title) => restrictions.find((entry) => entry.title === title), text);
  return {
    tab: address.get("tab") ?? (ownSamples.length ? "own" : "groups"),
    color: read("color", annotationNamed) ?? labels ?? kinds,
    layout: read("map", titled(content.samples.maps)) ?? 0,
    zoom: read("zoom", readZoom),
    similarity: read("score", titled(content.similarities)) ?? 0,
    // The samples that stand out on the map. Models are ranked for the tumors among them.
    selection: samples && { ...chosen, samples, tumors: samples.filter((sample) => isTumor[sample]) },
    sample: read("sample", named(false)) ?? read("own", named(true)) ?? null,
    only: address.getAll("only").map(restriction).filter(Boolean),
    lacking,
  };
}
