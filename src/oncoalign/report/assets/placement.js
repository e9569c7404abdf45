// How each of the user's own samples was placed on the map. See _query.py.

import { content } from "./arrays.js";
import { isTumor } from "./samples.js";

/** Give a sample's `correction`, `remoteness` and `coverage`, and whether it is too `remote` to be believed. */
export const placementOf = (sample) => content.query.placements[sample - isTumor.length];
