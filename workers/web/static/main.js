// What works on every page: links, buttons that post, the theme and signing out.

import { chat } from "./chat.js";
import { complain, go, refresh, scripts, show } from "./pages.js";
import { review } from "./review.js";
import { busy, confirmed, values } from "./screen.js";
import { post, request, session } from "./server.js";
import { signin } from "./signin.js";
import { upload } from "./upload.js";

Object.assign(scripts, { chat, review, signin, upload });

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.firstElementChild.contains(event.target)) menu.open = false;
  }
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
  if ("save" in form.dataset) {
    form.elements.secret.value = session.secret;
  } else if (form.dataset.post) {
    event.preventDefault();
    busy(event.submitter, () => act(form)).catch(complain);
  } else if (form.hasAttribute("action")) {
    event.preventDefault();
    go(`${form.action}?${new URLSearchParams(new FormData(form))}`);
  }
});

async function act(form) {
  if (form.dataset.confirm && !(await confirmed(form.dataset.confirm))) return;
  const next = await post(form.dataset.post, values(form));
  if (next.save) Object.assign(document.createElement("a"), { href: next.save, download: "" }).click();
  else await (next.go ? go(next.go) : refresh());
}

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("purify.theme") ?? "";
document.getElementById("theme").onclick = () => {
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (root.dataset.theme || usual) === "dark" ? "light" : "dark";
  localStorage.setItem("purify.theme", (root.dataset.theme = other === usual ? "" : other));
};

document.getElementById("signout").onclick = async () => {
  await request("/session", { method: "DELETE" }).catch(complain);
  session.forget();
  go("/signin");
};

// A file that is dropped beside the target must not replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
addEventListener("popstate", show);
show();
