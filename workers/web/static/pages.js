// Moves between pages: fetches each from the service, and starts its script.

import { get, request, session, stored } from "./server.js";
import { morph, parse, speak, toast } from "./screen.js";

export const scripts = {};
const main = document.getElementById("main");
const SECTIONS = { batches: "jobs", files: "jobs", teachings: "students" };
let described = ""; // The session whose access the header shows.
let visit = new AbortController();

export function go(address, { replace = new URL(address, location).href === location.href, state = null } = {}) {
  history[replace ? "replaceState" : "pushState"](state, "", address);
  return show();
}

export async function show() {
  if (location.pathname === "/") return go("/jobs", { replace: true });
  if (!session.secret && location.pathname !== "/signin") return signIn();
  visit.abort();
  const { signal } = (visit = new AbortController());
  main.ariaBusy = "true";
  try {
    const page = await load(signal);
    if (page.go) return go(page.go, { replace: true });
    put(page, signal);
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 401) return signIn(error.message);
    put(problem(error), signal);
  }
}

export async function refresh() {
  const { signal } = visit;
  const page = await load(signal);
  const { status } = main.firstElementChild.dataset;
  if (page.dataset.status !== status) speak(`Now ${page.dataset.status}`);
  morph(main.firstElementChild, page);
}

export function complain(error) {
  if (error.status === 401) signIn(error.message);
  else if (error.name !== "AbortError") toast(error.message);
}

function signIn(reason, owner = session.owner) {
  session.forget();
  if (location.pathname === "/signin") return;
  return go("/signin", { replace: true, state: { next: location.pathname + location.search, reason, owner } });
}

// Signing in or out in another tab has ended this tab's session.
export function followOtherTabs() {
  const { secret, owner } = stored();
  const was = session.owner;
  const isSame = secret && owner === session.owner;
  if (isSame) session.secret = secret;
  else if (secret !== session.secret) session.forget();
  if (isSame) showAccount();
  if (location.pathname === "/signin") show();
  else if (!isSame) signIn(secret ? `Another tab has signed in as ${owner}.` : "Another tab has signed out.", was);
}

async function load(signal) {
  const response = await request(location.pathname + location.search, { signal });
  if (response.headers.get("Content-Type").includes("json")) return response.json();
  return parse(await response.text()).firstElementChild;
}

function put(page, signal) {
  const isFirst = !main.querySelector("[data-title]");
  main.replaceChildren(page);
  main.ariaBusy = null;
  document.title = `${page.dataset.title} · Purify`;
  showAccount();
  scrollTo(0, 0);
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
  (page.querySelector("[autofocus]") ?? (isFirst ? null : main))?.focus({ preventScroll: true });
  scripts[page.dataset.page]?.(page, signal);
  keepFresh(signal);
}

function showAccount() {
  const section = location.pathname.split("/")[1];
  const nav = document.querySelector(".top nav");
  nav.hidden = document.getElementById("signout").hidden = !session.secret;
  document.getElementById("owner").textContent = session.owner;
  document.querySelector(".whose").hidden = !session.secret;
  if (session.secret && session.secret !== described) showAccess();
  for (const link of nav.children) {
    link.ariaCurrent = link.pathname === `/${SECTIONS[section] ?? section}` ? "page" : null;
  }
}

async function showAccess() {
  const tag = document.getElementById("access");
  [described, tag.textContent] = [session.secret, ""];
  await get("/session").then(({ access }) => (tag.textContent = access), () => (described = ""));
}

// A button can start a job again, so this goes on for as long as the page is shown.
async function keepFresh(signal) {
  const seconds = () => main.firstElementChild.dataset.refresh;
  for (let took = 0; !signal.aborted;) {
    await new Promise((wake) => setTimeout(wake, Math.max(1000 * (seconds() ?? 1), 3 * took)));
    if (signal.aborted || document.hidden || !seconds()) continue;
    const started = performance.now();
    await refresh().catch((error) => (error.status === 404 ? show() : complain(error)));
    took = performance.now() - started;
  }
}

function problem(error) {
  const page = document.getElementById("problem").content.firstElementChild.cloneNode(true);
  const titles = { 404: "Not found", 409: "Not ready", 422: "This address is not valid" };
  page.querySelector("h1").textContent = page.dataset.title = titles[error.status] ?? page.dataset.title;
  page.querySelector("p").textContent = error.message;
  page.querySelector("[data-reload]").onclick = show;
  return page;
}
