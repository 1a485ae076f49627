// Puts things on the screen. `parse` is the one place where a string becomes HTML, and it is given
// only what the service rendered. All other text goes in through `textContent`.

const rules = { createHTML: (html) => html };
const policy = globalThis.trustedTypes?.createPolicy("purify", rules) ?? rules;

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = policy.createHTML(html);
  return template.content;
}

export function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// The forms that the user has changed, and what they show. A refresh leaves them alone.
export const touched = new WeakSet();

// Makes `old` look like `fresh`, and leaves focus, typing and open menus as they are.
export function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.dataset?.post !== fresh.dataset?.post) {
    old.replaceWith(fresh);
  } else if (touched.has(old)) {
    return;
  } else if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else {
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === old.getAttribute(name)) continue;
      if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
    morphChildren(old, fresh);
  }
}

// A child with an id keeps its element, whatever comes or goes before it.
function morphChildren(old, fresh) {
  const stays = (node) => node.id && [...fresh.children].some(({ id }) => id === node.id);
  const lasting = new Map([...old.children].filter(stays).map((child) => [child.id, child]));
  let at = old.firstChild;
  const advance = () => ([at] = [at.nextSibling, at])[1];
  for (const child of [...fresh.childNodes]) {
    if (lasting.has(child.id)) while (at && at.id !== child.id) advance().remove();
    if (at && (at.id === child.id || !lasting.has(at.id))) morph(advance(), child);
    else old.insertBefore(child, at);
  }
  while (at) advance().remove();
}

let fading;
export function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => box.replaceChildren(), 8000);
}

export function speak(text) {
  document.getElementById("spoken").textContent = text;
}

export function confirmed(question) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

// Not `disabled`, which would take the focus away.
export async function busy(button, work) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true";
  try {
    await work();
  } finally {
    button.ariaDisabled = null;
  }
}

// A form's filled fields. A checkbox with no value of its own gives true or false.
export function values(form) {
  const fields = Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));
  for (const box of form.querySelectorAll("[type=checkbox]:not([value])")) fields[box.name] = box.checked;
  for (const list of form.querySelectorAll("[data-lines]")) fields[list.name] = list.value.split("\n").filter((line) => line.trim());
  return fields;
}

// Returns the first of the lines that the fold stood for.
export function unfold(fold) {
  const first = fold.nextElementSibling;
  for (let line = first; line?.hidden; line = line.nextElementSibling) line.hidden = false;
  fold.remove();
  return first;
}
