// The lines on the review page: the cursor, the selection, folds, and loading more.

import { parse, unfold } from "./screen.js";
import { get, request } from "./server.js";

const WINDOW = 300;
const LEAD = 30;

// A fold has the number of its first line.
export const numberOf = (row) => Number(row.id.slice(1));

// Only some of a long document's lines are loaded. A method that may load more must have ended
// before the next is called.
export class Sheet {
  cursor = null;
  anchor = null;

  // `saved` waits for the changes that still need the loaded lines.
  constructor(page, onSelect, saved) {
    this.page = page;
    this.list = page.querySelector(".lines");
    this.onSelect = onSelect;
    this.saved = saved;
  }

  line(number) {
    return this.list.querySelector(`#L${number}`);
  }

  // The selected lines, with the folded and blank ones among them.
  get selection() {
    if (!this.cursor) return [];
    const [top, bottom] = [this.anchor, this.cursor].sort((a, b) => numberOf(a) - numberOf(b));
    let last = numberOf(bottom);
    while (bottom.matches(".fold") && this.line(last + 1)?.hidden) last += 1;
    return Array.from({ length: last - numberOf(top) + 1 }, (_, n) => this.line(numberOf(top) + n));
  }

  select(row, { extend = false, block = "nearest" } = {}) {
    this.cursor = row;
    if (!extend || !this.anchor || !row) this.anchor = row;
    this.#paint();
    if (!row) return;
    this.list.focus({ preventScroll: true });
    row.scrollIntoView({ block });
  }

  async step(side, extend) {
    const row = this.#seek(side, () => true) ?? (await this.load(side) && this.#seek(side, () => true));
    if (row) this.select(row, { extend });
  }

  // False if the whole document has none on that side.
  async toDeletion(side) {
    for (let from = this.cursor; ;) {
      const row = this.#seek(side, startsDeletion, from);
      if (row) {
        this.select(row, { block: "center" });
        return true;
      }
      if (this.#more(side).hidden) return false;
      const { line } = await get(`${this.page.dataset.address}/deletion?side=${side}&line=${this.#edge(side)}`);
      if (!line) return false;
      await this.#bring(line);
      from = this.line(side === "later" ? line - 1 : line + 1);
    }
  }

  async goTo(number) {
    await this.#bring(number);
    this.select(this.#reveal(number), { block: "center" });
  }

  open(fold) {
    const first = unfold(fold);
    if (this.cursor === fold) this.cursor = first;
    if (this.anchor === fold) this.anchor = first;
    this.#paint();
  }

  // Puts the lines that differ from those shown in their place.
  update(fresh) {
    const looks = (line) => [line.matches(".gone"), line.matches(".corrected"), line.querySelector(".text").innerHTML].join();
    for (const line of fresh.querySelectorAll(".line")) {
      const shown = this.line(numberOf(line));
      if (!shown || looks(shown) === looks(line)) continue;
      const old = this.#reveal(numberOf(line));
      line.hidden = false;
      if (this.cursor === old) this.cursor = line;
      if (this.anchor === old) this.anchor = line;
      old.replaceWith(line);
    }
    this.#paint();
  }

  // Asks the service for all the loaded lines again.
  async catchUp() {
    for (let first = this.#edge("earlier"); first <= this.#edge("later"); first += WINDOW) {
      this.update(await this.#fetch(first, first + WINDOW - 1));
    }
  }

  // False if there are no more lines on that side.
  async load(side) {
    if (this.#more(side).hidden) return false;
    const edge = this.#edge(side);
    if (side === "later") this.list.append(await this.#fetch(edge + 1, edge + WINDOW));
    else this.list.prepend(await this.#fetch(Math.max(edge - WINDOW, 1), edge - 1));
    this.#offerMore();
    return true;
  }

  // Loads this line with those around it. Lines that are far from it give way.
  async #bring(number) {
    if (this.line(number)) return;
    const side = number > this.#edge("later") ? "later" : "earlier";
    if (Math.abs(number - this.#edge(side)) < WINDOW) return this.load(side);
    await this.saved();
    const first = Math.max(number - (side === "later" ? LEAD : WINDOW - LEAD), 1);
    this.list.replaceChildren(await this.#fetch(first, first + WINDOW - 1));
    this.select(null);
    this.#offerMore();
  }

  async #fetch(first, last) {
    return parse(await (await request(`${this.page.dataset.address}/lines?first=${first}&last=${last}`)).text());
  }

  #more(side) {
    return this.page.querySelector(`[data-do=${side}]`);
  }

  #offerMore() {
    this.#more("earlier").hidden = this.#edge("earlier") === 1;
    this.#more("later").hidden = this.#edge("later") >= this.page.dataset.lines;
  }

  #edge(side) {
    return numberOf(side === "later" ? this.list.lastElementChild : this.list.firstElementChild);
  }

  // The nearest loaded row that fits, beyond `from`, or else from the top of the screen.
  #seek(side, fits, from = this.cursor) {
    const direction = side === "later" ? 1 : -1;
    const rows = [...this.list.children];
    const top = this.page.querySelector("header").getBoundingClientRect().bottom;
    let n = from ? rows.indexOf(from) + direction : rows.findIndex((row) => row.getBoundingClientRect().top >= top);
    for (; rows[n]; n += direction) if (isStop(rows[n]) && fits(rows[n])) return rows[n];
  }

  #reveal(number) {
    let row = this.line(number);
    if (!row.hidden) return row;
    while (row.hidden) row = row.previousElementSibling;
    this.open(row);
    return this.line(number);
  }

  #paint() {
    for (const row of this.list.querySelectorAll("[aria-selected=true]")) row.ariaSelected = "false";
    const { selection } = this;
    for (const line of selection) {
      line.ariaSelected = "true";
      if (line.previousElementSibling?.matches(".fold")) line.previousElementSibling.ariaSelected = "true";
    }
    if (this.cursor) this.list.setAttribute("aria-activedescendant", this.cursor.id);
    else this.list.removeAttribute("aria-activedescendant");
    this.onSelect(selection);
  }
}

const isStop = (row) => !row.hidden && (!row.matches(".blank") || row.matches(".corrected.gone"));

function startsDeletion(row) {
  if (!row.matches(".gone")) return row.matches(".cut");
  let before = row.previousElementSibling;
  while (before && !isStop(before)) before = before.previousElementSibling;
  return !before?.matches(".gone");
}
