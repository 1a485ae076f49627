// What works on every page: links, buttons that post, the theme and signing out.

import { chat } from "./chat.js";
import { complain, followOtherTabs, go, refresh, scripts, show } from "./pages.js";
import { review } from "./review.js";
import { busy, confirmed, parse, toast, touched, unfold, values } from "./screen.js";
import { post, request, session } from "./server.js";
import { signin } from "./signin.js";
import { settled } from "./turns.js";
import { upload } from "./upload.js";

Object.assign(scripts, { chat, review, signin, upload });

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.firstElementChild.contains(event.target)) menu.open = false;
  }
  if (event.target.matches("#trial .fold")) unfold(event.target);
  const trier = event.target.closest("[data-sample]");
  if (trier?.form.reportValidity()) busy(trier, () => tryOut(trier)).catch(complain);
  const link = event.target.closest("a[href]:not([target], [download])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.matches(".skip")) document.getElementById("main").focus();
  else go(link.href);
});

document.addEventListener("keydown", ({ key }) => {
  const menu = key === "Escape" && document.querySelector(".menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.firstElementChild.focus();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.post || form.dataset.save) {
    event.preventDefault();
    busy(event.submitter, () => settled().then(() => (form.dataset.post ? act : save)(form))).catch(complain);
  } else if (form.hasAttribute("action")) {
    event.preventDefault();
    go(Object.assign(new URL(form.action), { search: new URLSearchParams(new FormData(form)) }));
  }
});

// A setting that the chosen judge has no use for is neither shown nor sent.
document.addEventListener("input", ({ target }) => {
  if (target.form) touched.add(target.form);
  if (target.closest(".again")) document.querySelector("#trial [data-stale]")?.removeAttribute("hidden");
  if (target.name !== "judge") return;
  for (const field of target.form.querySelectorAll("[data-judges]")) {
    field.hidden = field.querySelector("[name]").disabled = !field.dataset.judges.split(" ").includes(target.value);
  }
}, true);

// A field in a closed section cannot show what is wrong with it.
document.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);

// A browser shows a refused form's answer in place of the page, so the script asks first.
async function save(form) {
  await request(form.dataset.save);
  form.elements.secret.value = session.secret;
  form.submit();
}

async function tryOut({ form, dataset }) {
  const html = await (await request(dataset.sample, { body: values(form) })).text();
  const trial = form.nextElementSibling;
  touched.add(trial);
  trial.replaceChildren(parse(html));
  trial.hidden = false;
  trial.focus({ preventScroll: true });
  trial.scrollIntoView({ block: "start" });
}

async function act(form) {
  if (form.dataset.confirm && !(await confirmed(form.dataset.confirm))) return;
  let next = await post(form.dataset.post, values(form));
  while (next.wait) {
    toast(next.wait);
    await new Promise((wake) => setTimeout(wake, 400));
    if (!(next = await post(form.dataset.post, values(form))).wait) toast("");
  }
  touched.delete(form);
  if (next.save) Object.assign(document.createElement("a"), { href: next.save, download: "" }).click();
  else await (next.go ? go(next.go) : refresh());
}

document.addEventListener("pointerover", ({ target }) => {
  if (target.matches("time")) target.title = new Date(target.dateTime).toLocaleString();
});

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("purify.theme") ?? "";
document.getElementById("theme").onclick = () => {
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (root.dataset.theme || usual) === "dark" ? "light" : "dark";
  localStorage.setItem("purify.theme", (root.dataset.theme = other === usual ? "" : other));
};

document.getElementById("signout").onclick = async () => {
  await settled();
  try {
    await request("/session", { method: "DELETE" });
  } catch (error) {
    return toast(`You are still signed in. ${error.message}`);
  }
  session.forget();
  sessionStorage.clear();
  go("/signin");
};
addEventListener("storage", ({ key }) => (key ?? "purify.secret") === "purify.secret" && followOtherTabs());

// A file that is dropped beside the target must not replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
addEventListener("popstate", show);
show();
