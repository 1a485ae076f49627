// Talks to the service, with the session in a header.

export const session = {
  get secret() { return localStorage.getItem("purify.secret") ?? ""; },
  get owner() { return localStorage.getItem("purify.owner") ?? ""; },
  keep({ secret, owner }) {
    localStorage.setItem("purify.secret", secret);
    localStorage.setItem("purify.owner", owner);
  },
  forget() {
    localStorage.removeItem("purify.secret");
    localStorage.removeItem("purify.owner");
  },
};

export class Refusal extends Error {
  constructor(status, body) {
    let reason = status ? `The service answered with error ${status}. Its log has the cause.`
      : "The service does not answer. Check that it is running.";
    try {
      reason = JSON.parse(body).detail.replace(/^body\.?(settings\.)?:? ?/, "");
    } catch { /* It is not one of the service's own refusals. */ }
    super(reason.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()));
    this.status = status;
  }
}

export async function request(path, { body, method = body ? "POST" : "GET", signal } = {}) {
  const headers = { "Purify-Session": session.secret };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  let response;
  try {
    response = await fetch(`/ui${path}`, { method, headers, body, signal, credentials: "same-origin" });
  } catch (error) {
    throw signal?.aborted ? error : new Refusal(0);
  }
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

export const post = async (path, body = {}) => (await request(path, { body })).json();

// Only XMLHttpRequest tells how much of a body has been sent.
export function send(path, form, onProgress) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("POST", `/ui${path}`);
    call.setRequestHeader("Purify-Session", session.secret);
    call.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    call.onloadend = () => call.status === 200
      ? resolve(JSON.parse(call.responseText))
      : reject(new Refusal(call.status, call.responseText));
    call.send(form);
  });
}

export async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let held = "";
  for (let read; !(read = await reader.read()).done;) {
    const rows = (held + read.value).split("\n");
    held = rows.pop();
    for (const row of rows) if (row.startsWith("data:")) yield JSON.parse(row.slice(5));
  }
}
