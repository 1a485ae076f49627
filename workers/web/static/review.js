import { complain, go, show } from "./pages.js";
import { element, speak } from "./screen.js";
import { post } from "./server.js";
import { Sheet, numberOf } from "./sheet.js";

const KEYS = {
  r: "restore", d: "delete", u: "undo", e: "unfold", a: "check", n: "next", p: "prev", "?": "help",
  j: "down", k: "up", "]": "nextDeletion", "[": "previousDeletion", escape: "deselect",
};
const KEYS_IN_THE_LIST = { arrowdown: "down", arrowup: "up", " ": "flip", enter: "flip" };

export function review(page, signal) {
  const { address } = page.dataset;
  const button = (name) => page.querySelector(`[data-do=${name}]`);
  const hint = page.querySelector("#hint");
  const usualHint = hint?.textContent;
  const mayWrite = page.matches(".writable");
  const sheet = hint && new Sheet(page, describe);
  const undos = [];
  let saving = Promise.resolve();

  function describe(lines) {
    const [first, last] = [lines[0], lines.at(-1)].map((line) => line && numberOf(line).toLocaleString("en"));
    hint.textContent = !lines.length ? usualHint : first === last ? `Line ${first}` : `Lines ${first}–${last}`;
    if (mayWrite) button("restore").disabled = button("delete").disabled = !lines.length;
  }

  // In the order they were asked for, each from the state that the one before it left.
  const inTurn = (work) => (saving = saving.then(work).catch(complain));

  async function save(wishes) {
    const { html } = await post(`${address}/corrections`, toEdit(wishes));
    sheet.update(html);
  }

  function change(lines, wishFor) {
    const numbers = lines.map(numberOf);
    if (!mayWrite || !numbers.length) return;
    inTurn(async () => {
      const now = numbers.map((number) => sheet.line(number));
      const wish = wishFor(now);
      // One line that is flipped back was a slip, and is the judge's again.
      const isSlip = now.length === 1 && markOf(now[0]) !== "reset" && markOf(now[0]) !== wish
        && (wish === "delete") === ("junk" in now[0].dataset);
      await save(numbers.map((number) => [number, isSlip ? "reset" : wish]));
      undos.push(now.map((line) => [numberOf(line), markOf(line)]));
      button("undo").disabled = false;
      const tag = page.querySelector("aside [aria-current] .tag");
      Object.assign(tag, { className: "tag corrected", textContent: "Corrected", hidden: false });
      const what = numbers.length === 1 ? `line ${numbers[0]}` : `${numbers.length} lines`;
      speak(`${wish === "delete" ? "Deleted" : "Restored"} ${what}`);
    });
  }

  const opposite = ([first]) => (first.matches(".gone") ? "restore" : "delete");
  const startsDeletion = (row, before) => row.matches(".gone") && !before?.matches(".gone");
  const follow = (rel) => inTurn(() => {
    const link = page.querySelector(`[rel=${rel}]`);
    return link && !signal.aborted && go(link.href);
  });

  const commands = {
    next: () => follow("next"),
    prev: () => follow("prev"),
    help: () => page.querySelector("dialog").showModal(),
    check: ({ repeat }) => mayWrite && !repeat && inTurn(async () => {
      if (signal.aborted) return;
      const checked = button("check").ariaPressed !== "true";
      await post(`${address}/check`, { checked });
      const next = checked && page.querySelector("[rel=next]");
      await (next ? go(next.href) : show());
    }),
    ...(sheet && {
      restore: () => change(sheet.selection, () => "restore"),
      delete: () => change(sheet.selection, () => "delete"),
      flip: () => (sheet.cursor?.matches(".fold") && sheet.cursor === sheet.anchor
        ? sheet.open(sheet.cursor) : change(sheet.selection, opposite)),
      undo: () => inTurn(async () => {
        if (!undos.length) return;
        await save(undos.at(-1));
        undos.pop();
        button("undo").disabled = !undos.length;
        speak("Undone");
      }),
      down: ({ shiftKey }) => sheet.step(1, { extend: shiftKey }),
      up: ({ shiftKey }) => sheet.step(-1, { extend: shiftKey }),
      nextDeletion: () => sheet.step(1, { fits: startsDeletion }),
      previousDeletion: () => sheet.step(-1, { fits: startsDeletion }),
      deselect: () => sheet.select(null),
      unfold: () => sheet.list.querySelectorAll(".fold").forEach((fold) => sheet.open(fold)),
      earlier: () => sheet.load("earlier").catch(complain),
      later: () => sheet.load("later").catch(complain),
    }),
  };

  page.onclick = (event) => commands[event.target.closest("[data-do]")?.dataset.do]?.(event);
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, dialog")) return;
    const key = event.key.toLowerCase();
    const command = commands[(event.target === sheet?.list && KEYS_IN_THE_LIST[key]) || KEYS[key]];
    if (!command) return;
    event.preventDefault();
    command(event);
  }, { signal });
  if (sheet) listen();

  function listen() {
    // One chip follows the pointer. The keys and the bar below do the same for everyone else.
    const chip = Object.assign(element("span", "chip", ""), { ariaHidden: "true", lang: "en" });
    sheet.list.onpointerover = ({ target, pointerType }) => {
      const line = target.closest(".line:not(.blank)");
      if (!mayWrite || !line || pointerType === "touch" || line === chip.parentNode) return;
      chip.textContent = line.matches(".gone") ? "Restore" : "Delete";
      line.append(chip);
    };
    sheet.list.onmousedown = (event) => event.shiftKey && event.preventDefault();
    sheet.list.onclick = ({ target, shiftKey }) => {
      const row = target.closest("[role=option]");
      if (target === chip) change(row.ariaSelected === "true" ? sheet.selection : [row], () => opposite([row]));
      else if (row?.matches(".fold") && !shiftKey) sheet.open(row);
      else if (row && (shiftKey || getSelection().isCollapsed)) sheet.select(row, { extend: shiftKey });
    };
    page.querySelector("[data-jump]").onsubmit = (event) => {
      event.preventDefault();
      const query = new URLSearchParams(location.search);
      query.delete("to");
      query.set("line", event.target.elements.line.valueAsNumber);
      go(`?${query}`);
    };
    const watcher = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && commands.later());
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

function toEdit(wishes) {
  const edit = { restore: [], delete: [], reset: [] };
  for (const [number, wish] of wishes) {
    const last = edit[wish].at(-1);
    if (last?.[1] === number - 1) last[1] = number;
    else edit[wish].push([number, number]);
  }
  return edit;
}
