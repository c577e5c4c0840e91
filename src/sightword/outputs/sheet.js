// Only the photos that have been scrolled to are laid out, so that thousands stay quick.
const BATCH = 120;
const byId = (id) => document.getElementById(id);
const folded = (text) => text.normalize().trim().toLowerCase();
const main = document.querySelector("main");
const photos = [...main.children].map((node) => (
  { node, labels: [...node.querySelectorAll("button")].map((tag) => folded(tag.textContent)) }
));
const [grid, end] = ["section", "footer"].map((name) => document.createElement(name));
main.replaceChildren(grid, end);

const counts = new Map();
for (const label of photos.flatMap((x) => x.labels)) counts.set(label, 1 + (counts.get(label) ?? 0));
for (const [label, count] of [...counts].sort((a, b) => b[1] - a[1])) {
  byId("labels").append(new Option(`${count} photo${count > 1 ? "s" : ""}`, label));
}

let chosen = [];
const nearEnd = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && more(), {
  rootMargin: "1500px",
});

function more() {
  grid.append(...chosen.splice(0, BATCH).map((photo) => photo.node));
  nearEnd.disconnect();
  if (chosen.length) nearEnd.observe(end);
}

// A whole tag matches only itself, so "cat" does not bring "cathedral".
function filter() {
  const text = folded(byId("filter").value);
  const fits = counts.has(text) ? (label) => label === text : (label) => label.includes(text);
  chosen = photos.filter(({ node, labels }) => (
    byId("failed").checked ? node.matches(".failed") : !text || labels.some(fits)
  ));
  byId("count").value = `${chosen.length} of ${photos.length} photos`;
  grid.replaceChildren();
  more();
  scrollTo(0, 0);
}

function outline({ target }) {
  grid.querySelectorAll("i").forEach((box) => box.remove());
  for (const [x1, y1, x2, y2] of JSON.parse(target.dataset.boxes ?? "[]")) {
    const box = document.createElement("i");
    box.style.inset = `${y1}% ${100 - x2}% ${100 - y2}% ${x1}%`;
    target.closest("figure").querySelector("span")?.append(box);
  }
}

byId("filter").oninput = byId("failed").oninput = filter;
grid.addEventListener("pointerover", outline);
grid.addEventListener("focusin", outline);
grid.onclick = ({ target }) => {
  if (!target.matches("button")) return;
  byId("filter").value = target.textContent;
  filter();
  byId("filter").focus();
};
filter();
