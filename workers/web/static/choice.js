// The files that are chosen for upload, each under a path of its own.

import { post } from "./server.js";

const BLOCK = 4 << 20;
const PATHS_AT_ONCE = 500;

// By path: { file, renamed, error, place }. `place` is where it belongs in a batch that is open.
export class Choice extends Map {
  hidden = 0;

  constructor(hiddenName) {
    super();
    this.hiddenName = new RegExp(`^(?:${hiddenName})$`, "s");
  }

  get files() {
    return [...this.values()].map(({ file }) => file);
  }

  // The paths of the folders' images, scripts and the like, and of what the settings leave out.
  async leftOut(settings) {
    const inFolders = [...this.keys()].filter((path) => path.includes("/"));
    const found = new Set();
    for (let start = 0; start < inFolders.length; start += PATHS_AT_ONCE) {
      const some = inFolders.slice(start, start + PATHS_AT_ONCE);
      const paths = some.map((path) => path.slice(path.indexOf("/") + 1, 1000));
      (await post("/upload/left-out", { settings, paths })).forEach((isOut, n) => isOut && found.add(some[n]));
    }
    if (found.size === this.size) throw new Error("All the chosen files are images, scripts or the like, or are not included.");
    return found;
  }

  // A browser does not tell a file's folder, so 2023/data.jsonl and 2024/data.jsonl have one name.
  async add(name, file) {
    const inside = name.split("/").slice(1); // What the user chose by name is never hidden.
    if (inside.some((each) => this.hiddenName.test(each))) return void (this.hidden += 1);
    let path = name;
    for (let n = 2; this.has(path) && !(await isSame(this.get(path).file, file)); n += 1) {
      path = name.replace(/(\.?[^./]*)([^/]*)$/, `$1-${n}$2`);
    }
    this.set(path, { file, renamed: path !== name, place: this.get(path)?.place });
  }
}

// A file that has been changed since it was chosen cannot be read, so its new version takes its place.
async function isSame(old, file) {
  if (!(await old.slice(0, 1).arrayBuffer().catch(() => false))) return true;
  if (old.size !== file.size) return false;
  for (let start = 0; start < file.size; start += BLOCK) {
    const read = async (each) => new Uint8Array(await each.slice(start, start + BLOCK).arrayBuffer());
    const [ours, theirs] = await Promise.all([old, file].map(read));
    if (ours.some((byte, n) => byte !== theirs[n])) return false;
  }
  return true;
}

// The files of a drop, each with its path.
export async function dropped({ items }) {
  const found = [];
  async function walk(entry) {
    if (entry.isFile) return found.push([entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]);
    const reader = entry.createReader();
    for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
      await Promise.all(some.map(walk));
    }
  }
  await Promise.all([...items].filter(({ kind }) => kind === "file").map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? walk(entry) : found.push([file.name, file]);
  }));
  return found;
}
