// Read the page's content, and the arrays that _arrays.py packed into it. Each is decoded when first needed.

export const content = JSON.parse(document.getElementById("content").textContent);

/** Remember a function's result for each object that it is given. */
export function remembered(compute) {
  const results = new WeakMap();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key);
  };
}

export async function unpackCodes({ text, type }) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const types = { i1: Int8Array, i2: Int16Array, i4: Int32Array, f4: Float32Array };
  return new types[type](await new Response(stream).arrayBuffer());
}

export const unpack = remembered(async (packed) => {
  const values = new Float64Array(await unpackCodes(packed));
  for (let i = 0; i < values.length; i++) values[i] = values[i] === packed.missing ? NaN : values[i] * packed.step;
  return values;
});

export const range = (n) => Array.from({ length: n }, (_, i) => i);
export const rowOf = (values, row, width) => values.subarray(row * width, (row + 1) * width);
export const isMissing = (value) => value === undefined || value === null || Number.isNaN(value);

export function median(values) {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
