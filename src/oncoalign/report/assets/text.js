// Compare names as people type them.

/** Drop case, accents, spaces and punctuation, so that "mcf7" finds "MCF–7". A plus tells ER+ from ER-. */
export const simplified = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}+]/gu, "") || text.trim();

/** Split text into the longest runs of words that `occurs` accepts: "good luminal B" gives "good" and "luminalb". */
export function phrases(text, occurs) {
  const found = [];
  for (const word of text.split(/[\s,;]+/).filter(Boolean)) {
    if (found.length && occurs(simplified(found.at(-1) + word))) found[found.length - 1] += word;
    else found.push(word);
  }
  return found.map(simplified);
}
