import { go } from "./pages.js";
import { busy } from "./screen.js";
import { post, session } from "./server.js";

export function signin(page) {
  const form = page.querySelector("form");
  const refusal = page.querySelector(".refusal");
  const { next = "/", reason = "" } = history.state ?? {};
  refusal.textContent = reason;

  async function enter(byLink) {
    try {
      session.keep(await post("/session", { key: form.elements.key.value, by_link: byLink }));
      await go(byLink ? "/upload" : next, { replace: true });
    } catch (error) {
      refusal.textContent = error.message;
    }
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    busy(event.submitter, () => enter(false));
  };
  const linked = new URLSearchParams(location.hash.slice(1)).get("key");
  if (linked) {
    history.replaceState(null, "", "/signin");
    form.elements.key.value = linked;
    enter(true);
  }
}
