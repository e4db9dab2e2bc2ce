// The image's zoom, and the boxes that cards and facts draw on it. It runs once, beside link.js.
const find = (selector) => document.querySelector(selector);
let zoom = 1;
let typing = null; // A correction that has not been sent.
let pinned = null; // The card or the fact that was last clicked.

function setZoom(next) {
  const stage = find(".stepcot-stage");
  const middle = [stage.scrollLeft + stage.clientWidth / 2, stage.scrollTop + stage.clientHeight / 2];
  const factor = Math.min(8, Math.max(1, next)) / zoom;
  zoom *= factor;
  stage.style.setProperty("--zoom", zoom);
  stage.scrollTo(middle[0] * factor - stage.clientWidth / 2, middle[1] * factor - stage.clientHeight / 2);
}

const edges = (row) => row.dataset.box.split(" ").map(Number);

function show(source) {
  const layer = find(".stepcot-stage .stepcot-boxes");
  if (!layer) return;
  if (!source) source = pinned?.isConnected ? pinned : null;
  source ??= find('#cards .stepcot-step[data-verdict="contradicted"]:has(.stepcot-boxes)');
  source ??= [...document.querySelectorAll("#cards .stepcot-step:has(.stepcot-boxes)")][0];
  layer.parentElement.dataset.verdict = source?.dataset.verdict ?? "";
  layer.innerHTML = source?.querySelector(".stepcot-boxes")?.innerHTML ?? "";
  for (const row of document.querySelectorAll("[data-fact].stepcot-pointed")) row.classList.remove("stepcot-pointed");
  if (source?.dataset.box) {
    const [left, top, right, bottom] = edges(source);
    layer.appendChild(document.createElement("i")).style.inset = [top, 1 - right, 1 - bottom, left].map((edge) => `${100 * edge}%`).join(" ");
    source.classList.add("stepcot-pointed");
  }
}

function bringIntoView() {
  const stage = find(".stepcot-stage");
  const box = stage?.querySelector(".stepcot-boxes i");
  if (box && zoom > 1) stage.scrollTo(box.offsetLeft - stage.clientWidth / 2, box.offsetTop - stage.clientHeight / 2);
}

// The smallest fact whose box is under the pointer.
function factAt(event) {
  const frame = event.target.getBoundingClientRect();
  const [x, y] = [(event.clientX - frame.left) / frame.width, (event.clientY - frame.top) / frame.height];
  const area = (row) => (([left, top, right, bottom]) => (right - left) * (bottom - top))(edges(row));
  const holds = (row) => (([left, top, right, bottom]) => x > left - 0.01 && x < right + 0.01 && y > top - 0.01 && y < bottom + 0.01)(edges(row));
  return [...document.querySelectorAll("#facts [data-fact]")].filter(holds).sort((a, b) => area(a) - area(b))[0];
}

function watchStage(send) {
  const source = (event) => event.target.closest?.("#cards .stepcot-step, #facts [data-fact]");
  const onImage = (event) => event.target.matches?.(".stepcot-stage img");
  for (const name of ["pointerover", "focusin"]) document.addEventListener(name, (event) => onImage(event) || show(source(event)));
  document.addEventListener("pointermove", (event) => {
    if (!onImage(event)) return;
    if (event.buttons && event.pointerType === "mouse") return find(".stepcot-stage").scrollBy(-event.movementX, -event.movementY);
    const row = factAt(event);
    event.target.title = row ? [...row.querySelectorAll("input")].map((box) => box.value).join(" · ") : "";
    show(row);
  });
  document.addEventListener("click", (event) => {
    if (event.target.dataset?.zoom) setZoom(zoom * event.target.dataset.zoom);
    const row = onImage(event) && factAt(event);
    if (!row && !source(event)) return;
    show((pinned = row || source(event)));
    if (!row) return bringIntoView();
    find("#lens [role=tablist] [role=tab]").click();
    requestAnimationFrame(() => row.scrollIntoView({ block: "center" }));
  });
  document.addEventListener("dblclick", (event) => onImage(event) && setZoom(zoom > 1 ? 1 : 2.5));
  document.addEventListener("change", ({ target }) => {
    if (!target.closest?.("#facts [data-fact]")) return;
    const changed = [...document.querySelectorAll("#facts input")].filter((box) => box.value !== box.getAttribute("value"));
    const edits = changed.map((box) => ({ fact: Number(box.closest("[data-fact]").dataset.fact), [box.name]: box.value }));
    typing = null;
    send("correct", { result: target.closest("[data-result]").dataset.result, edits });
  });
  document.addEventListener("input", ({ target }) => (typing = { box: target, text: target.value }));
  document.addEventListener("submit", (event) => {
    if (!event.target.matches(".stepcot form")) return;
    event.preventDefault();
    const data = Object.fromEntries(new FormData(event.target, event.submitter));
    if (event.target.closest("#image")) return send("page", { ...data, value: Number(data.value) });
    send("connect", data);
    event.target.elements.key.value = "";
  });
}

// After the page was drawn. Gradio patches elements in place, and leaves what was typed in them.
function restage(parts) {
  if ("image" in parts) {
    zoom = 1;
    find(".stepcot-stage")?.style.removeProperty("--zoom");
    const page = find("#image input[name=value]");
    if (page) page.value = page.getAttribute("value");
  }
  if ("facts" in parts) for (const box of document.querySelectorAll("#facts input")) {
    const text = box === typing?.box ? typing.text : box.getAttribute("value");
    if (box.value !== text) box.value = text;
  }
  if ("lead" in parts || "image" in parts) show((pinned = null));
}
