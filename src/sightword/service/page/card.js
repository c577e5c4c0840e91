// One photo and what was said of it. All text goes in as text, never as markup.

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

const percent = (share) => `${100 * share}%`;

export class Card {
  result = null;
  #pinned = null;
  #threshold = 0;

  constructor(file) {
    this.file = file;
    this.node = document.getElementById("card").content.firstElementChild.cloneNode(true);
    this.part("h3").textContent = file.name;
    // The browser's own reading, if it has one, stands in until the server's arrives.
    const image = this.part("img");
    const url = (image.src = URL.createObjectURL(file));
    image.onload = image.onerror = ({ type }) => {
      image.hidden = type === "error";
      URL.revokeObjectURL(url);
    };
    this.part(".copy").onclick = (event) => this.#copy(event.target);
  }

  part(selector) {
    return this.node.querySelector(selector);
  }

  // For the states "working" and "failed".
  say(state, text) {
    this.result = this.#pinned = null;
    this.node.dataset.state = state;
    this.node.ariaBusy = state === "working";
    this.part(".caption").textContent = text;
    this.part(".tags").replaceChildren();
    this.#outline(null);
  }

  show({ preview, ...result }, threshold) {
    this.say("done", "");
    this.result = result;
    Object.assign(this.part("img"), { src: preview, alt: result.caption });
    this.filter(threshold);
  }

  // The result as it is shown: a tag keeps its best box, and any others that reach the threshold.
  get shown() {
    const enough = ({ score }) => score >= this.#threshold;
    const tags = this.result.tags.filter(enough).map((tag) => (
      { ...tag, boxes: tag.boxes.filter((box, i) => i === 0 || enough(box)) }
    ));
    return { ...this.result, tags };
  }

  filter(threshold) {
    this.#threshold = threshold;
    if (!this.result) return;
    const { tags, caption } = this.shown;
    this.#pinned = tags.find((tag) => tag.label === this.#pinned?.label);
    const rows = tags.map((tag) => element("li", {}, this.#row(tag)));
    const none = element("li", {}, "No tag reaches the threshold.");
    this.part(".tags").replaceChildren(...(rows.length ? rows : [none]));
    this.part(".caption").replaceChildren(...this.#linked(caption, tags));
    this.#outline(this.#pinned);
  }

  #row(tag) {
    const bar = element("span", { className: "bar" });
    bar.style.setProperty("--score", percent(tag.score));
    const parts = [element("span", {}, tag.label), bar, tag.score.toFixed(2)];
    const title = tag.boxes.length ? "" : "It has no box";
    const row = this.#pointing(element("button", { title }, ...parts), tag);
    row.onclick = () => {
      this.#pinned = this.#pinned === tag ? null : tag;
      this.#outline(this.#pinned);
    };
    return row;
  }

  // The caption in pieces, where each that names a tag with boxes points at them.
  #linked(caption, tags) {
    const boxed = tags.filter((tag) => tag.boxes.length);
    if (!boxed.length) return [caption];
    boxed.sort((a, b) => b.label.length - a.label.length);
    const names = boxed.map(({ label }) => {
      const literal = label.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
      return `(${literal.replace(/man$/, "m[ae]n").replace(/y$/, "(?:y|ie)")}(?:e?s)?)`;
    });
    const pattern = new RegExp(`(?<!\\p{L})(?:${names.join("|")})(?!\\p{L})`, "giu");
    const pieces = [];
    let end = 0;
    for (const match of caption.matchAll(pattern)) {
      const tag = boxed[match.slice(1).findIndex(Boolean)];
      const word = this.#pointing(element("span", { tabIndex: 0 }, match[0]), tag);
      pieces.push(caption.slice(end, match.index), word);
      end = match.index + match[0].length;
    }
    return [...pieces, caption.slice(end)];
  }

  #pointing(node, tag) {
    node.dataset.label = tag.label;
    node.onpointerenter = node.onfocus = () => this.#outline(tag);
    node.onpointerleave = node.onblur = () => this.#outline(this.#pinned);
    return node;
  }

  #outline(tag) {
    for (const node of this.node.querySelectorAll("[data-label]")) {
      node.classList.toggle("shown", node.dataset.label === tag?.label);
      if (node.matches("button")) node.ariaPressed = node.dataset.label === this.#pinned?.label;
    }
    const outlines = (tag?.boxes ?? []).map(({ box: [x1, y1, x2, y2], score }) => {
      const { width, height } = this.result;
      const outline = element("div", {}, element("span", {}, `${tag.label} ${score.toFixed(2)}`));
      const sides = [y1 / height, 1 - x2 / width, 1 - y2 / height, x1 / width];
      outline.style.inset = sides.map(percent).join(" ");
      return outline;
    });
    this.part(".boxes").replaceChildren(...outlines);
  }

  async #copy(button) {
    try {
      await navigator.clipboard.writeText(this.result.caption);
      button.textContent = "Copied";
    } catch {
      // Browsers withhold the clipboard from a plain HTTP page on another machine.
      getSelection().selectAllChildren(this.part(".caption"));
      button.textContent = "Selected: now copy it";
    }
    setTimeout(() => (button.textContent = "Copy alt text"), 2000);
  }
}
