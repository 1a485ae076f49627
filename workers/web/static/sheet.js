// The lines on the review page: the cursor, the selection, folds, and loading more.

import { parse, unfold } from "./screen.js";
import { request } from "./server.js";

const WINDOW = 300;

// A fold has the number of its first line.
export const numberOf = (row) => Number(row.id.slice(1));

export class Sheet {
  cursor = null;
  anchor = null;
  #loading = Promise.resolve();

  constructor(page, onSelect) {
    this.page = page;
    this.list = page.querySelector(".lines");
    this.onSelect = onSelect;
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

  step(direction, { extend = false, fits = () => true } = {}) {
    const rows = [...this.list.children].filter((row) => row === this.cursor || isStop(row));
    const top = this.page.querySelector("header").getBoundingClientRect().bottom;
    const from = this.cursor ? rows.indexOf(this.cursor) + direction
      : rows.findIndex((row) => row.getBoundingClientRect().top >= top);
    for (let n = from; rows[n]; n += direction) {
      if (fits(rows[n], rows[n - 1])) return this.select(rows[n], { extend });
    }
  }

  open(fold) {
    const first = unfold(fold);
    if (this.cursor === fold) this.cursor = first;
    if (this.anchor === fold) this.anchor = first;
    this.#paint();
  }

  // Puts lines that have changed in place of the old ones.
  update(html) {
    const fresh = [...parse(html).children].filter((line) => this.line(numberOf(line)));
    for (const line of fresh) {
      let old = this.line(numberOf(line));
      if (old.hidden) {
        while (old.hidden) old = old.previousElementSibling;
        this.open(old);
        old = this.line(numberOf(line));
      }
      if (this.cursor === old) this.cursor = line;
      if (this.anchor === old) this.anchor = line;
      old.replaceWith(line);
    }
    this.#paint();
  }

  // One at a time, since each starts where the last ended.
  load(side) {
    const loaded = this.#loading.then(() => this.#load(side));
    this.#loading = loaded.catch(() => {});
    return loaded;
  }

  async #load(side) {
    const { list, page } = this;
    const button = page.querySelector(`[data-do=${side}]`);
    if (button.hidden) return;
    const [start, end] = [numberOf(list.firstElementChild), numberOf(list.lastElementChild)];
    const [first, last] = side === "later" ? [end + 1, end + WINDOW] : [Math.max(start - WINDOW, 1), start - 1];
    const response = await request(`${page.dataset.address}/lines?first=${first}&last=${last}`);
    list[side === "later" ? "append" : "prepend"](parse(await response.text()));
    button.hidden = side === "later" ? last >= page.dataset.lines : first === 1;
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
