import { Choice, dropped } from "./choice.js";
import { complain, go } from "./pages.js";
import { sampleOf } from "./sampling.js";
import { busy, element, parse, toast, values } from "./screen.js";
import { post, request, send } from "./server.js";

const AT_ONCE = 3;
const LISTED = 6;

export function upload(page, signal) {
  const form = page.querySelector("form");
  const [drop, refusal, trial] = [".drop", ".refusal", "#trial"].map((s) => page.querySelector(s));
  const chosen = new Choice(page.dataset.hiddenName);
  let choosing = Promise.resolve();
  let trying = new AbortController();
  let triedWith = null;
  let sending = false;

  function choose(found) {
    refusal.textContent = "";
    choosing = choosing.then(async () => {
      for (const [path, file] of await found) await chosen.add(path, file);
    }).catch(refuse).then(list);
  }

  function refuse(error) {
    if (error.status === 401) complain(error);
    else if (error.name !== "AbortError") refusal.textContent = error.message;
  }

  function list() {
    const box = page.querySelector(".chosen");
    const oddFirst = [...chosen].sort(([, a], [, b]) => !a.error - !b.error || b.renamed - a.renamed);
    const rows = oddFirst.slice(0, LISTED).map(([path, { file, error, renamed }]) => {
      const row = page.querySelector("template").content.firstElementChild.cloneNode(true);
      const note = error ?? `${renamed ? "Renamed · " : ""}${size(file.size)}`;
      row.querySelector("bdi").textContent = path;
      Object.assign(row.querySelector("small"), { textContent: note, className: error ? "bad" : "" });
      if (renamed) row.title = "Another chosen file has the same name";
      Object.assign(row.querySelector("button"), { ariaLabel: `Remove ${path}`, onclick: () => remove([path]) });
      return row;
    });
    if (chosen.size > LISTED) rows.push(element("li", "muted", `and ${count(chosen.size - LISTED, "more file")}`));
    box.querySelector("ul").replaceChildren(...rows);
    box.querySelector("[role=status]").textContent = `${count(chosen.size, "file")}, ${size(total(chosen.files))}`
      + (chosen.hidden ? ` (${count(chosen.hidden, "hidden file")} left out)` : "");
    box.hidden = !chosen.size && !chosen.hidden;
    dropTrial();
  }

  function remove(paths) {
    for (const path of paths) chosen.delete(path);
    if (!chosen.size) [chosen.hidden, refusal.textContent] = [0, ""];
    list();
    page.querySelector("[data-pick]").focus();
  }

  async function attempt(button, work) {
    await choosing;
    refusal.textContent = chosen.size ? "" : "Choose a file or a folder first.";
    if (chosen.size) busy(button, work).catch(refuse);
  }

  function dropTrial() {
    trying.abort();
    trying = new AbortController();
    trial.hidden = true;
    trial.replaceChildren();
  }

  function markStaleTrial() {
    trial.querySelector("[data-stale]")?.toggleAttribute("hidden", JSON.stringify(values(form)) === triedWith);
  }

  async function tryOut() {
    dropTrial();
    const settings = values(form);
    const leftOut = await chosen.leftOut(settings);
    const taken = [...chosen].filter(([path]) => !leftOut.has(path));
    const body = await sampleOf(taken, settings, page.dataset.mostSampleBytes);
    trial.replaceChildren(parse(await (await request("/sample", { body, signal: trying.signal })).text()));
    triedWith = JSON.stringify(settings);
    markStaleTrial();
    trial.hidden = false;
    trial.focus({ preventScroll: true });
    trial.scrollIntoView({ block: "start" });
  }

  // A file that is sent again keeps its batch. Those chosen since then are a corpus of their own.
  async function openBatch(settings) {
    const fresh = [...chosen].filter(([, { place }]) => !place);
    const paths = fresh.map(([path]) => path);
    const top = paths[0]?.split("/")[0];
    const isFolder = paths.every((path) => path.startsWith(`${top}/`));
    const joined = page.dataset.batch;
    if (!joined && paths.length < (isFolder ? 1 : 2)) return null;
    const name = isFolder ? top : `${paths[0]} and ${count(paths.length - 1, "more file")}`;
    const { batch_id } = joined ? { batch_id: joined } : await post("/batches", { name, files: paths.length, settings });
    for (const [path, entry] of fresh) entry.place = { batch_id, path: isFolder ? path.slice(top.length + 1) : path };
    return joined ? null : batch_id;
  }

  async function sendOne(path, { file, place }, settings, onProgress) {
    if (file.size > page.dataset.mostBytes) throw new Error(`Larger than the limit of ${size(page.dataset.mostBytes)}`);
    const body = new FormData();
    for (const [name, value] of Object.entries({ ...settings, ...place })) {
      for (const each of [value].flat()) body.append(name, each);
    }
    body.append("file", file, path.split("/").at(-1));
    const { job_id } = await send("/upload", body, onProgress);
    return place ? `/batches/${place.batch_id}` : `/jobs/${job_id}`;
  }

  async function start() {
    const settings = values(form);
    const leftOut = await chosen.leftOut(settings);
    for (const path of leftOut) chosen.delete(path);
    if (leftOut.size) toast(`${count(leftOut.size, "file")} left out: images, scripts and the like, or not included.`);
    const opened = await openBatch(settings);
    const entries = [...chosen];
    const bar = page.querySelector("progress");
    Object.assign(bar, { max: total(chosen.files) + chosen.size, value: 0, hidden: false });
    const reached = new Set(); // The pages of the batches and jobs that got a file.
    let signedOut;

    async function one([path, entry]) {
      let sent = 0;
      try {
        reached.add(await sendOne(path, entry, settings, (share) => {
          bar.value += (share - sent) * (entry.file.size + 1);
          sent = share;
        }));
        chosen.delete(path);
      } catch (error) {
        entry.error = error.message;
        if (error.status === 401) signedOut = error;
        if (error.status === 404) entry.place = null; // Its batch has been deleted.
      }
    }

    const waiting = entries.values();
    sending = true;
    await Promise.all(Array.from({ length: AT_ONCE }, async () => {
      for (const each of waiting) if (chosen.has(each[0]) && !signedOut) await one(each);
    }));
    sending = false;
    bar.hidden = true;
    if (opened && !reached.has(`/batches/${opened}`)) {
      for (const [, entry] of entries) if (entry.place?.batch_id === opened) entry.place = null;
      // If this fails too, the service deletes the empty batch later.
      await post(`/batches/${opened}/delete`).catch(() => {});
    }
    const left = entries.filter(([path]) => chosen.has(path)).length;
    const failed = `${count(left, "file")} could not be uploaded.`;
    if (signal.aborted || signedOut) toast(left ? failed : "The upload is complete.");
    if (signedOut) throw signedOut;
    if (signal.aborted) return;
    if (!chosen.size) return go(reached.size === 1 ? [...reached][0] : "/jobs");
    list();
    if (!left) return toast("The upload is complete. The files that you chose meanwhile are still to be sent.");
    throw new Error(`${failed} Press Purify to try again.${reached.size ? " The others are under Jobs." : ""}`);
  }

  for (const button of page.querySelectorAll("[data-pick]")) {
    const input = page.querySelector(`#${button.dataset.pick}`);
    button.onclick = () => input.click();
    input.onchange = () => {
      choose([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
      input.value = "";
    };
  }
  page.ondragover = () => drop.classList.add("over");
  page.ondragleave = () => drop.classList.remove("over");
  page.ondrop = ({ dataTransfer }) => {
    drop.classList.remove("over");
    choose(dropped(dataTransfer));
  };
  page.querySelector("[data-clear]").onclick = () => remove([...chosen.keys()]);
  page.querySelector("[data-try]").onclick = ({ currentTarget }) => attempt(currentTarget, tryOut);
  form.oninput = markStaleTrial;
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(event.submitter, start);
  };
  onbeforeunload = (event) => { if (sending) event.preventDefault(); };
}

const total = (files) => files.reduce((sum, file) => sum + file.size, 0);
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}
