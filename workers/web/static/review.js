import { complain, go } from "./pages.js";
import { element, parse, speak, toast } from "./screen.js";
import { get, post, request } from "./server.js";
import { Sheet, numberOf } from "./sheet.js";
import { queue } from "./turns.js";
import { Undos } from "./undos.js";

const KEYS = {
  r: "restore", d: "delete", x: "reset", u: "undo", e: "unfold", a: "check", n: "next", p: "prev", "?": "help",
  j: "down", k: "up", "]": "nextDeletion", "[": "previousDeletion", escape: "deselect",
};
const ARROWS = { arrowdown: "down", arrowup: "up" };
const KEYS_IN_THE_LIST = { ...ARROWS, " ": "flip", enter: "flip" };
const DONE = { restore: "Restored", delete: "Deleted", reset: "Reset" };
// Nobody reads a document in so few milliseconds: a check that comes sooner was meant for the last one.
const GLANCE = 500;
let isGoingOn = false;

export function review(page, signal) {
  const { address, link } = page.dataset;
  const button = (name) => page.querySelector(`[data-do=${name}]`);
  const hint = page.querySelector("#hint");
  const usualHint = hint?.textContent;
  const mayWrite = page.matches(".writable");
  const undos = new Undos(page.dataset.queue);
  // What to do with each line, from when it is asked for until the service has confirmed it.
  const unsaved = new Map();
  // A command waits for the lines that the one before it is loading, but not for a save.
  const [commanding, saving] = [queue(), queue()];
  const saved = () => saving(() => {});
  const inTurn = (work) => commanding(() => signal.aborted || work());
  const sheet = hint && new Sheet(page, describe, saved);

  function describe(lines) {
    const [first, last] = [lines[0], lines.at(-1)].map((line) => line && numberOf(line).toLocaleString("en"));
    hint.textContent = !lines.length ? usualHint : first === last ? `Line ${first}` : `Lines ${first}–${last}`;
    if (mayWrite) for (const name in DONE) button(name).disabled = !lines.length;
  }

  function showFlag(flag) {
    const tag = page.querySelector(".listed [aria-current] .tag");
    Object.assign(tag, { className: `tag ${flag.toLowerCase()}`, textContent: flag, hidden: !flag });
  }

  function showChecked(checked) {
    if (!mayWrite) return;
    button("check").classList.toggle("checked", checked);
    button("check").lastElementChild.textContent = checked ? "Checked" : "Looks right";
    button("uncheck").hidden = !checked;
  }

  function offerUndo() {
    if (button("undo")) button("undo").disabled = !undos.last;
  }

  // Sends these wishes, with any that failed before. They can be sent twice, if an answer was lost.
  async function save(wishes = []) {
    for (const [number, wish] of wishes) unsaved.set(number, wish);
    if (!unsaved.size) return;
    const notice = page.querySelector(".unsaved");
    try {
      const { html, flag, revision } = await post(`${address}/corrections`, toEdit(unsaved));
      // If the revision rose by more than one, someone else has changed the file too.
      if (revision === Number(page.dataset.revision) + 1) page.dataset.revision = revision;
      unsaved.clear();
      sheet.update(parse(html));
      showFlag(flag);
    } catch (error) {
      notice.firstElementChild.textContent = `Your change to ${named([...unsaved.keys()])} may not be saved. ${error.message}`;
      if (error.status === 401) throw error;
    } finally {
      notice.hidden = !unsaved.size;
    }
  }

  // Nothing else is done to a document while a change to it is unsaved.
  async function allSaved() {
    await saving(save);
    return !unsaved.size;
  }

  // Another tab or person may have changed the document, and a save that failed may have arrived.
  async function catchUp() {
    const { flag, checked, revision } = await get(`${address}/state`);
    if (revision !== Number(page.dataset.revision)) await sheet?.catchUp();
    page.dataset.revision = revision;
    showFlag(flag);
    showChecked(checked);
  }

  async function apply(wish, marks) {
    undos.push({ address, link, line: marks[0][0], edit: toEdit(marks) });
    offerUndo();
    await save(marks.map(([number]) => [number, wish]));
  }

  function change(lines, wishFor) {
    const numbers = lines.map(numberOf);
    if (!mayWrite || !numbers.length) return;
    // Each starts from the state that the save before it left.
    saving(async () => {
      const now = numbers.map((number) => sheet.line(number));
      const wish = wishFor(now);
      // Toggling one corrected line back undoes the correction, so the judge's verdict applies
      // again.
      const isSlip = now.length === 1 && markOf(now[0]) !== "reset" && markOf(now[0]) !== wish
        && (wish === "delete") === ("junk" in now[0].dataset);
      await apply(isSlip ? "reset" : wish, now.map((line) => [numberOf(line), markOf(line)]));
      if (!unsaved.size) speak(`${DONE[wish]} ${named(numbers)}`);
    });
  }

  async function resetAll() {
    if (!(await allSaved())) return;
    const marks = await get(`${address}/corrections`);
    if (marks.length) await apply("reset", marks);
    if (!unsaved.size) toast(marks.length ? `Reset ${named(marks.map(([number]) => number))}. Undo takes that back.` : "This document has no corrections.");
  }

  async function undo() {
    if (!mayWrite || !(await allSaved()) || !undos.last) return;
    const { edit, line, checked, ...document } = undos.last;
    await (edit ? post(`${document.address}/corrections`, edit) : mark(document.address, checked));
    undos.pop();
    offerUndo();
    speak("Undone");
    if (signal.aborted) return;
    if (document.address !== address) {
      const there = new URL(document.link, location);
      if (line) there.searchParams.set("line", line);
      return go(there);
    }
    page.querySelector(".ending").replaceChildren();
    await catchUp();
    if (line && !sheet.selection.includes(sheet.line(line))) await sheet.goTo(line);
  }

  function mark(document, checked) {
    return post(`${document}/check`, { checked, batch: new URLSearchParams(location.search).has("batch") });
  }

  async function check(checked) {
    if (!(await allSaved())) return;
    const { flag, ending } = await mark(address, checked);
    if (checked !== button("check").matches(".checked")) undos.push({ address, link, checked: !checked });
    if (checked && page.querySelector("[rel=next]")) {
      isGoingOn = true;
      return follow("next").finally(() => (isGoingOn = false));
    }
    offerUndo();
    showChecked(checked);
    showFlag(flag);
    page.querySelector(".ending").replaceChildren(parse(ending));
    if (ending) scrollTo(0, 0);
  }

  async function follow(rel) {
    if (!(await allSaved())) return;
    const other = page.querySelector(`[rel=${rel}]`);
    if (!other) toast(`This is the ${rel === "next" ? "last" : "first"} document of the queue.`);
    else if (!signal.aborted) await go(other.href);
  }

  async function preview() {
    await saved();
    const dialog = page.querySelector("#preview");
    dialog.querySelector(".previewed").replaceChildren(parse(await (await request(`${address}/preview`)).text()));
    dialog.showModal();
  }

  async function toDeletion(side) {
    if (!(await sheet.toDeletion(side))) toast(`There is no ${side} deletion in this document.`);
  }

  const opposite = ([first]) => (first.matches(".gone, .cut") ? "restore" : "delete");

  const commands = {
    next: () => follow("next"),
    prev: () => follow("prev"),
    help: () => page.querySelector("#help").showModal(),
    preview,
    undo,
    resetAll,
    uncheck: () => check(false),
    check: ({ repeat }) => mayWrite && !repeat && !button("check").disabled && check(true),
    ...(sheet && {
      restore: () => change(sheet.selection, () => "restore"),
      delete: () => change(sheet.selection, () => "delete"),
      flip: () => (sheet.cursor?.matches(".fold") && sheet.cursor === sheet.anchor
        ? sheet.open(sheet.cursor) : change(sheet.selection, opposite)),
      reset: () => change(sheet.selection, () => "reset"),
      retry: allSaved,
      discard: () => saving(() => {
        unsaved.clear();
        page.querySelector(".unsaved").hidden = true;
        return catchUp();
      }),
      down: ({ shiftKey }) => sheet.step("later", shiftKey),
      up: ({ shiftKey }) => sheet.step("earlier", shiftKey),
      nextDeletion: () => toDeletion("later"),
      previousDeletion: () => toDeletion("earlier"),
      deselect: () => sheet.select(null),
      unfold: () => sheet.list.querySelectorAll(".fold").forEach((fold) => sheet.open(fold)),
      earlier: () => sheet.load("earlier"),
      later: () => sheet.load("later"),
    }),
  };

  page.onclick = (event) => {
    const name = event.target.closest("[data-do]")?.dataset.do;
    if (!name) return;
    // Or the button would keep the focus, and take the keys that are meant for the lines.
    if (name !== "help") sheet?.list.focus({ preventScroll: true });
    inTurn(() => commands[name](event));
  };
  document.addEventListener("keydown", (event) => {
    if (event.altKey || event.target.closest("input, dialog")) return;
    let key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey) key = key === "z" && !event.shiftKey ? "u" : "";
    const more = event.target === sheet?.list ? KEYS_IN_THE_LIST : sheet?.cursor ? ARROWS : {};
    const command = commands[more[key] ?? KEYS[key]];
    if (!command) return;
    event.preventDefault();
    inTurn(() => command(event));
  }, { signal });
  const finder = page.querySelector("[data-find]");
  if (finder) Object.assign(finder, { onsubmit: find, oninput: () => showMatches("") });
  if (sheet) listen();
  offerUndo();
  // On focus, catch up with changes made elsewhere. If that fails, the next save will say why.
  addEventListener("focus", () => get(`${address}/state`).then(({ flag, revision }) => {
    const shown = page.querySelector(".listed [aria-current] .tag").textContent;
    if (flag !== shown || revision !== Number(page.dataset.revision)) inTurn(() => saving(catchUp));
  }, () => {}), { signal });
  addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault(), { signal });
  signal.addEventListener("abort", () => saved().then(() => {
    if (unsaved.size) toast(`Your change to ${named([...unsaved.keys()])} of “${page.dataset.title}” may not be saved.`);
  }));
  if (isGoingOn && mayWrite) {
    button("check").disabled = true;
    setTimeout(() => (button("check").disabled = false), GLANCE);
  }

  function showMatches(html) {
    finder.lastElementChild.textContent = "";
    page.querySelector(".matches").replaceChildren(parse(html));
    page.querySelector(".matches").hidden = !html;
    page.querySelector(".listed").hidden = Boolean(html);
  }

  function find(event) {
    event.preventDefault();
    inTurn(async () => {
      try {
        const next = await get(`${finder.dataset.find}?${new URLSearchParams(new FormData(finder))}`);
        if (next.html) showMatches(next.html);
        else if ((await allSaved()) && !signal.aborted) await go(next.go);
      } catch (error) {
        if (error.status === 404) finder.lastElementChild.textContent = error.message;
        else complain(error);
      }
    });
  }

  function listen() {
    // One chip follows the pointer. The keys and the bar below do the same for everyone else.
    const chip = Object.assign(element("span", "chip", ""), { ariaHidden: "true", lang: "en" });
    sheet.list.onpointerover = ({ target, pointerType }) => {
      const line = target.closest(".line:not(.blank)");
      if (!mayWrite || !line || pointerType === "touch" || line === chip.parentNode) return;
      chip.textContent = line.matches(".gone, .cut") ? "Restore" : "Delete";
      line.append(chip);
    };
    sheet.list.onmousedown = (event) => event.shiftKey && event.preventDefault();
    sheet.list.onclick = ({ target, shiftKey }) => {
      const clicked = target.closest("[role=option]");
      if (!clicked) return;
      const isChip = target === chip;
      inTurn(() => {
        const row = sheet.list.querySelector(`#${clicked.id}`); // A save may have replaced it.
        if (!row) return;
        if (isChip) change(row.ariaSelected === "true" ? sheet.selection : [row], () => opposite([clicked]));
        else if (row.matches(".fold") && !shiftKey) sheet.open(row);
        else if (shiftKey || getSelection().isCollapsed) sheet.select(row, { extend: shiftKey });
      });
    };
    page.querySelector("[data-jump]").onsubmit = (event) => {
      event.preventDefault();
      const line = event.target.elements.line.valueAsNumber;
      const query = new URLSearchParams(location.search);
      query.delete("to");
      query.set("line", line);
      history.replaceState(null, "", `?${query}`);
      event.target.reset();
      sheet.list.focus({ preventScroll: true });
      inTurn(() => sheet.goTo(line));
    };
    const watcher = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && inTurn(commands.later));
    watcher.observe(button("later"));
    signal.addEventListener("abort", () => watcher.disconnect());
    const found = page.querySelector(".found");
    if (found) sheet.select(found, { block: "center" });
    else sheet.list.focus({ preventScroll: true });
  }
}

function markOf(line) {
  if (!line.matches(".corrected")) return "reset";
  return line.matches(".gone") ? "delete" : "restore";
}

function named(numbers) {
  return numbers.length === 1 ? `line ${numbers[0]}` : `${numbers.length} lines`;
}

function toEdit(wishes) {
  const edit = { restore: [], delete: [], reset: [] };
  for (const [number, wish] of wishes) {
    const last = edit[wish].at(-1);
    if (last?.[1] === number - 1) last[1] = number;
    else edit[wish].push([number, number]);
  }
  return edit;
}
