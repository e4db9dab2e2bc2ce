// Draws the rows in #run into #browser. A row's texts only ever become text nodes; its body is HTML
// that Python has escaped. The filters are kept in the address, so that a view can be passed on.
"use strict";
const { rows, views, pictures, colours } = JSON.parse(document.getElementById("run").textContent);
const PAGE = 60;
const LAST = Number.MAX_SAFE_INTEGER;
const alphabet = new Intl.Collator(undefined, { numeric: true }).compare;
const ORDERS = {
  "file order": () => 0,
  "weakest step first": (a, b) => (a.score ?? LAST) - (b.score ?? LAST),
  "soundest first": (a, b) => (b.score ?? -1) - (a.score ?? -1),
  "earliest wrong step": (a, b) => (a.wrong?.number ?? LAST) - (b.wrong?.number ?? LAST),
  "most steps": (a, b) => b.steps - a.steps,
  id: (a, b) => alphabet(a.id, b.id),
  question: (a, b) => alphabet(a.question, b.question),
};
const FACETS = {
  model: ["Model", (row) => row.model],
  kind: ["Kind of first wrong step", (row) => row.wrong?.kind],
  type: ["Type of question", (row) => row.type],
};

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

function menu(name, label, values, first) {
  const options = values.map((value) => new Option(value, value));
  const select = make("select", { id: name, name }, first && new Option(first, ""), ...options);
  return make("label", {}, make("small", {}, label), select);
}

function facet([name, [label, valueOf]]) {
  const values = [...new Set(rows.map(valueOf))].filter(Boolean).sort(alphabet);
  const narrows = values.some((value) => rows.some((row) => valueOf(row) !== value));
  return narrows && menu(name, label, values, "any");
}

function chip(value) {
  const radio = make("input", { type: "radio", name: "view", value, defaultChecked: !value });
  return make("label", { className: "chip" }, radio, value || "all", " ", make("small"));
}

const chips = ["", ...views.filter((view) => rows.some((row) => row.views.includes(view)))].map(chip);
const search = make("input", { type: "search", id: "search", name: "search" });
search.placeholder = "id, question, answer or step";
const form = make(
  "form",
  { id: "filters", autocomplete: "off" },
  make("div", {}, ...chips),
  make(
    "div",
    {},
    make("label", { className: "wide" }, make("small", {}, "Search"), search),
    ...Object.entries(FACETS).map(facet),
    menu("sort", "Sort by", Object.keys(ORDERS).slice(1), "file order"),
  ),
);
const count = make("p", { id: "count", role: "status" });
const list = make("div", { id: "rows" });
const more = make("button", { id: "more", type: "button" }, "Show more");
document.getElementById("browser").append(form, count, list, more);

function line(row) {
  const picture = pictures[row.image];
  const about = [row.id, row.model, row.type].filter(Boolean).join(" · ");
  const { wrong } = row;
  const step = make("div", { className: "fault" });
  if (wrong) {
    step.style.setProperty("--kind", colours[wrong.kind]);
    const place = `first wrong: step ${wrong.number} of ${row.steps}, ${wrong.kind}`;
    step.append(make("small", {}, place), make("p", {}, wrong.text));
  } else if (row.steps) {
    step.append(make("small", {}, `${row.steps} step${row.steps > 1 ? "s" : ""}, none flagged`));
  }
  const badge = row.status && make("span", { className: `badge ${row.status}` }, row.status);
  const summary = make(
    "summary",
    {},
    picture ? make("img", { src: picture.small, alt: "", loading: "lazy" }) : make("span"),
    make("div", {}, make("small", {}, about), make("p", {}, row.question)),
    make("div", {}, make("p", {}, badge, row.answer), row.truth && make("small", {}, `true: ${row.truth}`)),
    step,
  );
  const details = make("details", { className: "row" }, summary);
  details.addEventListener("toggle", () => fill(details, row), { once: true });
  return details;
}

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

// A page that was moved away from its folder of images still has their thumbnails.
async function address({ small, large }) {
  if (!large) return small;
  const src = large.split("/").map(encodeURIComponent).join("/");
  return make("img", { src }).decode().then(() => src, () => small);
}

async function fill(details, row) {
  const template = make("template", { innerHTML: await unpack(row.body) });
  const body = template.content.firstElementChild;
  const picture = pictures[row.image];
  if (picture) body.style.setProperty("--picture", `url("${await address(picture)}")`);
  body.querySelector(`[data-node="${row.wrong?.node}"]`)?.setAttribute("open", "");
  details.append(body);
}

let shown = [];

function extend() {
  list.append(...shown.slice(list.childElementCount, list.childElementCount + PAGE).map(line));
  more.hidden = list.childElementCount === shown.length;
}

function holds(row, words) {
  row.words ??= [row.id, row.model, row.type, row.question, row.answer, row.truth, row.text]
    .join("\n")
    .toLowerCase();
  return words.every((word) => row.words.includes(word));
}

function draw() {
  const chosen = Object.fromEntries(new FormData(form));
  const words = chosen.search.toLowerCase().split(/\s+/).filter(Boolean);
  const facets = Object.entries(FACETS).filter(([name]) => chosen[name]);
  const found = rows.filter(
    (row) => facets.every(([name, [, valueOf]]) => valueOf(row) === chosen[name]) && holds(row, words),
  );
  const within = (view) => found.filter((row) => !view || row.views.includes(view));
  for (const { firstChild, lastChild } of chips) lastChild.textContent = within(firstChild.value).length;
  shown = within(chosen.view).sort(ORDERS[chosen.sort || "file order"]);
  count.textContent = shown.length ? `${shown.length} of ${rows.length} rows` : "No row fits these filters.";
  list.replaceChildren();
  extend();
}

function restore() {
  form.reset();
  for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
    const control = form.elements.namedItem(name);
    if (control) control.value = value;
  }
  draw();
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  draw();
  const chosen = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
});
more.addEventListener("click", extend);
addEventListener("hashchange", restore);
restore();
new IntersectionObserver(([seen]) => seen.isIntersecting && extend(), { rootMargin: "600px" }).observe(more);
