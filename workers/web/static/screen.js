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

// Makes `old` look like `fresh`, and leaves focus, typing and open menus as they are.
export function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.dataset?.post !== fresh.dataset?.post) {
    old.replaceWith(fresh);
  } else if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else {
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === old.getAttribute(name)) continue;
      if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
    const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
    freshes.forEach((child, n) => (olds[n] ? morph(olds[n], child) : old.append(child)));
    olds.slice(freshes.length).forEach((child) => child.remove());
  }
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
