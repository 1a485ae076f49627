// What can be undone in one review queue. It lasts for as long as the tab.

const MOST = 200;

export class Undos {
  constructor(queue) {
    this.key = `purify.undos${queue}`;
  }

  // Read anew each time, since a page that has been left may still be saving.
  get all() {
    return JSON.parse(sessionStorage.getItem(this.key) ?? "[]");
  }

  get last() {
    return this.all.at(-1);
  }

  push(undo) {
    this.#keep([...this.all, undo].slice(-MOST));
  }

  pop() {
    this.#keep(this.all.slice(0, -1));
  }

  #keep(all) {
    sessionStorage.setItem(this.key, JSON.stringify(all));
  }
}
