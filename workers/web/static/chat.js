import { complain } from "./pages.js";
import { confirmed, element, morph, parse } from "./screen.js";
import { events, post, request, session } from "./server.js";

export function chat(page, left) {
  const [thread, form] = [".thread", ".composer"].map((selector) => page.querySelector(selector));
  const [send, stop] = ["[data-send]", "[data-stop]"].map((selector) => form.querySelector(selector));
  const { message, model } = form.elements;
  let { id } = page.dataset;
  let turn = null;
  let looking = new AbortController();

  // A draft outlasts the page, and a session that ends.
  const { owner } = session;
  const draft = () => `purify.draft/${owner}/${id}`;
  const keepDraft = () => (message.value ? sessionStorage.setItem(draft(), message.value) : sessionStorage.removeItem(draft()));
  message.value = sessionStorage.getItem(draft()) ?? "";
  message.oninput = keepDraft;

  async function begin() {
    const made = await post("/chat", { model: model?.value });
    left.throwIfAborted();
    sessionStorage.removeItem(draft());
    ({ id } = made);
    keepDraft();
    history.replaceState(null, "", `/chat/${id}`);
  }

  // On a narrow screen the conversations are listed below, so this is not the end of the page.
  const toGo = () => thread.parentNode.getBoundingClientRect().bottom - innerHeight;
  const toEnd = () => scrollBy(0, toGo());
  const clear = (selector) => thread.querySelectorAll(selector).forEach((node) => node.remove());

  function show({ type, html }, previous) {
    const node = parse(html).firstElementChild;
    const isAtEnd = Math.abs(toGo()) < 80;
    if (type === "meter") return form.querySelector(".meter").replaceWith(node);
    clear(".working");
    if (type === "text" && previous === "text") thread.lastElementChild.replaceWith(node);
    else if (node) thread.append(node);
    if (type === "approval") node.focus();
    if (isAtEnd) toEnd();
  }

  // `begun` runs once the service has taken the turn, so that a refusal loses nothing.
  async function run(path, body, begun) {
    if (turn) return;
    looking.abort();
    turn = new AbortController();
    let previous;
    [send.hidden, stop.hidden, thread.ariaBusy] = [true, false, "true"];
    try {
      if (!id) await begin();
      const signal = AbortSignal.any([turn.signal, left]);
      const response = await request(`/chat/${id}/${path}`, { body, signal });
      clear(".empty, .working, .approval .actions");
      begun();
      toEnd();
      for await (const event of events(response)) {
        show(event, previous);
        previous = event.type;
      }
    } catch (error) {
      complain(error);
    } finally {
      clear(".working");
      [turn, send.hidden, stop.hidden, thread.ariaBusy] = [null, false, true, null];
    }
    // It stays if the service cannot be reached to tell how the turn ended.
    if (previous && previous !== "end") thread.append(element("p", "notice", "This turn was cut off."));
    if (id) catchUp({ onlyAtEnd: true });
  }

  // Shows the thread as the service has stored it, which is what a reload would show.
  // A turn that was stopped, or that runs in another tab, is followed until it has ended.
  async function catchUp({ onlyAtEnd = false } = {}) {
    const signal = AbortSignal.any([(looking = new AbortController()).signal, left]);
    try {
      for (let wait = 200; ; wait = Math.min(2 * wait, 2000)) {
        const fresh = parse(await (await request(`/chat/${id}`, { signal })).text());
        const hasEnded = !fresh.querySelector(".thread > .working");
        if (hasEnded || !onlyAtEnd) showStored(fresh);
        if (hasEnded) return;
        await new Promise((wake) => setTimeout(wake, wait));
      }
    } catch (error) {
      complain(error);
    }
  }

  function showStored(fresh) {
    const isAtEnd = Math.abs(toGo()) < 80;
    const [olds, freshes] = [thread, fresh.querySelector(".thread")].map(({ children }) => [...children]);
    freshes.forEach((node, n) => (olds[n] ? morph(olds[n], node) : thread.append(node)));
    olds.slice(freshes.length).forEach((node) => node.remove());
    for (const part of ["aside", ".meter"]) page.querySelector(part).replaceWith(fresh.querySelector(part));
    if (isAtEnd) toEnd();
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    const text = message.value.trim();
    if (!text) return;
    run("messages", { message: text }, () => {
      thread.append(Object.assign(element("div", "said", text), { dir: "auto" }));
      if (message.value.trim() === text) message.value = "";
      keepDraft();
    });
  };
  message.onkeydown = (event) => {
    // With an input method, as for Chinese, Enter chooses a word.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    form.requestSubmit();
  };
  thread.onclick = ({ target }) => {
    if ("idea" in target.dataset) {
      message.value = target.textContent;
      form.requestSubmit();
    } else if (target.dataset.approved) {
      const approved = target.dataset.approved === "true";
      run(`approvals/${target.closest(".approval").dataset.id}`, { approved }, () => message.focus());
    }
  };
  // Deleting another conversation leaves this page, and its turn, as they are.
  page.addEventListener("submit", async (event) => {
    const item = event.target.closest("aside li:not(:has([aria-current]))");
    if (!item) return;
    event.preventDefault();
    event.stopPropagation();
    const { post: address, confirm } = event.target.dataset;
    if (await confirmed(confirm)) post(address).then(() => item.remove(), complain);
  });
  stop.onclick = () => {
    turn?.abort();
    message.focus();
  };
  model?.addEventListener("change", () => id && post(`/chat/${id}/model`, { model: model.value }).catch(complain));
  toEnd();
  if (thread.querySelector(".working")) catchUp();
}
