// The page's controls, and its calls to the API.

import { Card, element } from "./card.js";

const AT_ONCE = 4;
const TAGS = 20;
const byId = (id) => document.getElementById(id);
const threshold = byId("threshold");

const cards = new Set();
const waiting = new Set();
const latest = new WeakMap(); // each card's newest request, so that an older answer is dropped
let running = 0;
let labels = "";

async function call(method, path, fields) {
  const body = fields && new FormData();
  for (const [name, value] of fields ?? []) body.append(name, value);
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const answer = await fetch(path, { method, body, headers }).catch(() => {
    throw new Error("Cannot reach Sightword. Is it still running?");
  });
  if (answer.status === 503) {
    await new Promise((resume) => setTimeout(resume, 1000 * answer.headers.get("Retry-After")));
    return call(method, path, fields);
  }
  if (answer.status === 401) {
    byId("unlock").hidden = false;
    throw new Error(token ? "That token is wrong." : "Enter the token first.");
  }
  const content = await answer.json().catch(() => null);
  if (answer.ok) return content;
  const cause = content?.error ?? `the server answered ${answer.status}`;
  throw new Error(cause[0].toUpperCase() + cause.slice(1));
}

// Runs a form's or a button's action, and shows what goes wrong.
const attempt = (action) => async (event) => {
  event?.preventDefault();
  const button = event?.submitter ?? {};
  byId("notice").hidden = button.disabled = true;
  try {
    await action();
  } catch (error) {
    Object.assign(byId("notice"), { hidden: false, textContent: error.message });
    byId("notice").scrollIntoView({ block: "nearest" });
  }
  button.disabled = false;
};

function describe(some) {
  for (const card of some) {
    card.say("working", "Looking…");
    latest.delete(card);
    waiting.add(card);
  }
  advance();
}

function advance() {
  for (const card of waiting) {
    if (running >= AT_ONCE) break;
    waiting.delete(card);
    running += 1;
    ask(card).finally(() => {
      running -= 1;
      advance();
    });
  }
  const left = waiting.size + running;
  byId("progress").textContent = left ? `Describing ${left} photo${left > 1 ? "s" : ""}…` : "";
  byId("download").disabled = ![...cards].some((card) => card.result);
}

async function ask(card) {
  // All that the slider can show comes at once, so moving it asks nothing more.
  const options = { image: card.file, boxes: true, preview: true, min_score: threshold.min };
  const request = Object.entries({ ...options, ...(labels ? { labels } : { top_k: TAGS }) });
  latest.set(card, request);
  const result = await call("POST", "describe", request).catch((error) => error);
  if (latest.get(card) !== request) return;
  if (result instanceof Error) card.say("failed", result.message);
  else card.show(result, threshold.valueAsNumber);
}

function add(files) {
  const added = [...files].map((file) => new Card(file));
  for (const card of added) {
    cards.add(card);
    card.part(".retry").onclick = () => describe([card]);
    card.part(".remove").onclick = () => {
      cards.delete(card);
      waiting.delete(card);
      card.node.remove();
      byId("pick").focus({ preventScroll: true });
      advance();
    };
  }
  byId("cards").prepend(...added.map((card) => card.node));
  describe(added);
}

async function listWords() {
  const rows = (await call("GET", "words")).map(({ name, photos }) => {
    const forget = element("button", { type: "button", ariaLabel: `Forget ${name}` }, "Forget");
    forget.onclick = attempt(async () => {
      if (!confirm(`Forget “${name}”?`)) return;
      await call("DELETE", `words?${new URLSearchParams({ name })}`);
      await wordsChanged();
    });
    return element("li", {}, element("span", {}, `${name} (${photos})`), forget);
  });
  byId("words").replaceChildren(...rows);
}

async function wordsChanged() {
  await listWords();
  describe(cards);
}

byId("pick").onclick = () => byId("files").click();
byId("files").onchange = ({ target }) => {
  add(target.files);
  target.value = "";
};
document.onpaste = (event) => add(event.clipboardData.files);
document.ondragover = document.ondragleave = document.ondrop = (event) => {
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.target === byId("examples") || !event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  if (event.type === "drop") add(event.dataTransfer.files);
};

threshold.oninput = () => {
  byId("level").value = threshold.valueAsNumber.toFixed(2);
  for (const card of cards) card.filter(threshold.valueAsNumber);
};

byId("own").onsubmit = attempt(() => {
  labels = byId("labels").value.trim();
  describe(cards);
});

byId("teach").onsubmit = attempt(async () => {
  const name = byId("name").value;
  const photos = [...byId("examples").files].map((file) => ["images", file]);
  byId("taught").textContent = "Learning…";
  const results = await call("POST", "words", [["name", name], ...photos]).finally(() => {
    byId("taught").textContent = "";
  });
  const faults = results.filter((x) => x.error).map((x) => ` Left out ${x.path}: ${x.error}.`);
  byId("taught").textContent = `Taught “${name}”.${faults.join("")}`;
  byId("teach").reset();
  await wordsChanged();
});

byId("unlock").onsubmit = attempt(async () => {
  sessionStorage.setItem("token", byId("token").value.trim());
  await wordsChanged();
  byId("unlock").hidden = true;
});

byId("download").onclick = () => {
  const done = [...cards].filter((card) => card.result);
  const lines = done.map((card) => `${JSON.stringify(card.shown)}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  element("a", { href, download: "sightword.jsonl" }).click();
  URL.revokeObjectURL(href);
};

threshold.oninput();
attempt(listWords)();
