import { post } from "./server.js";

const NEEDED_WHOLE = /\.(zip|parquet|pq|pdf|do[ct][xm]|pp[ts][xm]|epub|x?html?|mht|mhtml|eml)$/i;
const LINES = /\.(jsonl|ndjson|jsonlines)$/i;
const STRETCHES = 64;
const BLOCK = 1 << 16;
const MOST_SIZES = 50_000;

// The form for "Try on a sample". The service says which files it wants, and how much of each.
export async function sampleOf(chosen, settings, room) {
  const step = Math.ceil(chosen.length / MOST_SIZES);
  const listed = chosen.filter((_, index) => index % step === 0);
  const body = new FormData();
  const files = [];
  for (const [index, chance, size] of await post("/sample/files", listed.map(([, { file }]) => file.size))) {
    const [path, { file }] = listed[index];
    const part = await partOf(file, size);
    room -= part.size;
    // Leaving this file out would give the price of the other files alone.
    if (room < 0) throw new Error(`“${path}” is too large to be sampled here. Use “purify upload --dry-run”.`);
    body.append("file", part, part.name ?? file.name);
    files.push({ size: file.size, chance: chance / step });
  }
  body.append("plan", JSON.stringify({ settings, files }));
  return body;
}

// Rows may be sorted, so they are taken from all over the file where its format allows that.
async function partOf(file, size) {
  if (file.size <= size || NEEDED_WHOLE.test(file.name)) return file;
  const isWide = (await bytesOf(file, 0)).includes(0); // In UTF-16, a line's end is two bytes.
  if (!LINES.test(file.name) || isWide) return file.slice(0, size);
  const parts = [];
  for (let n = 0; n < STRETCHES; n += 1) {
    const start = Math.floor((n * file.size) / STRETCHES);
    const end = await nextLine(file, start + Math.floor(size / STRETCHES));
    parts.push(file.slice(n && await nextLine(file, start), end));
  }
  return new File(parts, `parts of ${file.name}`); // Its rows have other numbers.
}

async function nextLine(file, from) {
  for (let at = from; at < file.size; at += BLOCK) {
    const found = (await bytesOf(file, at)).indexOf(10);
    if (found >= 0) return at + found + 1;
  }
  return file.size;
}

const bytesOf = async (file, at) => new Uint8Array(await file.slice(at, at + BLOCK).arrayBuffer());
