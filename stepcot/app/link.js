// The page's one line to the server. Gradio provides `element`, `props` and `trigger`.
// Actions go out one at a time and in order, and are sent again until the server has taken them.
const root = window.gradio_config.root.replace(/\/$/, "");
const randomId = () =>
  [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

// A browser may forbid storage. The visitor is then known only until a reload.
function stored(area, name, value) {
  try {
    if (value !== undefined) window[area].setItem(name, JSON.stringify(value));
    return JSON.parse(window[area].getItem(name));
  } catch {
    return value;
  }
}

const key = stored("localStorage", "stepcot-key") || stored("localStorage", "stepcot-key", randomId());
let tab = stored("sessionStorage", "stepcot-tab") || stored("sessionStorage", "stepcot-tab", randomId());
const outbox = stored("sessionStorage", "stepcot-outbox") || [];
const known = setup.fields; // What each field holds, so that drawing one is not taken for typing.
let served = {};
let have = {};
let scrolls = null;
let drawing = null;
let stale = false;
let wake = () => {};

function keepOutbox() {
  stored("sessionStorage", "stepcot-outbox", outbox.filter((action) => !action.sending && action.do !== "connect"));
}

function send(name, data = {}) {
  outbox.push({ ...data, do: name, id: randomId() });
  keepOutbox();
  wake();
}

function fill(name, value) {
  if (value === known[name]) return;
  known[name] = value;
  if (typeof value === "string") value = value.slice(0, setup.textChars + 1); // Enough to be refused.
  if (outbox.length > 1 && outbox.at(-1).do === "fill" && outbox.at(-1).name === name) outbox.pop();
  send("fill", { name, value });
}

// On a Space, the page around this one vouches for the visitor, whose GPU quota a job spends.
function vouched() {
  if (!window.supports_zerogpu_headers) return {};
  return new Promise((resolve) => {
    const channel = new MessageChannel();
    channel.port1.onmessage = ({ data }) => resolve(data);
    window.parent.postMessage("zerogpu-headers", "https://huggingface.co", [channel.port2]);
    setTimeout(() => resolve({}), 3000);
  });
}

async function exchange(action) {
  if (action?.sending) {
    say("Uploading…");
    action.files = await sendFiles(root, action.sending);
    delete action.sending;
  }
  const slow = ["ask", "audit", "branch", "mask", "roll", "correct"].includes(action?.do);
  const response = await fetch(root + setup.route, {
    method: "POST",
    headers: { "Content-Type": "application/json", "x-gradio-user": "app", ...(slow && (await vouched())) },
    body: JSON.stringify({ key, tab, have, action }),
    signal: AbortSignal.timeout(action ? 120_000 : 30_000),
  });
  // Sending the same again would fail again.
  if (action && [400, 413, 500].includes(response.status)) return null;
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

// Gradio calls this for the new value of every part.
function take() {
  const { page, done } = drawing || { page: { parts: {}, fields: {} }, done() {} };
  drawing = null;
  setTimeout(done);
  return setup.parts.map((name) => {
    const part = page.parts[name];
    const update = part?.__type__ ? part : { __type__: "update", ...(name in page.parts && { value: part }) };
    const typing = outbox.some((action) => action.do === "fill" && action.name === name);
    const emptied = known[name] === null && page.fields[name] === served[name]; // A number, being retyped.
    if (name in page.fields && !typing && !emptied && page.fields[name] !== known[name]) {
      update.value = known[name] = page.fields[name];
    }
    return update;
  });
}

async function draw(page) {
  const moved = Object.keys(known).some((name) => name in page.fields && page.fields[name] !== known[name]);
  if (moved || Object.keys(page.parts).length) {
    const again = setInterval(() => trigger("apply"), 200); // Gradio may not be listening yet.
    await new Promise((done) => {
      drawing = { page, done };
      trigger("apply");
    });
    clearInterval(again);
    setTimeout(() => restage(page.parts), 60);
  }
  have = page.have;
  served = page.fields;
  if (scrolls !== null && page.scrolls > scrolls) setTimeout(showCards, 50);
  scrolls = page.scrolls;
}

function showCards() {
  const cards = document.querySelector("#cards");
  const top = cards.getBoundingClientRect().top;
  const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
  if (top < 0 || top > innerHeight / 3) cards.scrollIntoView({ behavior: calm ? "instant" : "smooth" });
}

function say(text) {
  const html = text && `<div class="stepcot"><div class="stepcot-message" role="status">${text}</div></div>`;
  if (props.value !== html) props.value = html;
}

// A duplicated tab comes with the name of the first, which holds a lock on it for as long as it lives.
function claim(name) {
  return new Promise((resolve) => {
    if (!navigator.locks) return resolve(true);
    const hold = () => (resolve(true), new Promise(() => {}));
    navigator.locks.request(`stepcot-${name}`, { signal: AbortSignal.timeout(700) }, hold).catch((error) => resolve(error.name !== "TimeoutError"));
  });
}

async function run() {
  if (!(await claim(tab))) await claim((tab = stored("sessionStorage", "stepcot-tab", randomId())));
  for (;;) {
    const action = outbox[0];
    let pause = 1000;
    stale = false;
    element.dataset.state = "sending";
    try {
      const page = await exchange(action);
      if (action) outbox.shift();
      keepOutbox();
      say("");
      if (page?.file) download(action.value, page.file);
      if (page) await draw(page);
      if (outbox.length || stale || !page) continue;
      pause = page.again;
      element.dataset.state = pause ? "working" : "idle";
    } catch {
      say("The app is out of reach. Your work is kept, and the page will go on when it is back.");
    }
    await new Promise((resolve) => {
      wake = () => resolve((element.dataset.state = "sending"));
      if (pause) setTimeout(resolve, pause);
    });
  }
}

// Another tab may have marked a step, or this page may be back from the browser's history.
for (const name of ["focus", "online", "pageshow", "visibilitychange"]) {
  addEventListener(name, () => {
    stale = true;
    wake();
  });
}

document.addEventListener("click", (event) => {
  const button = event.target.closest?.("button[data-send]");
  if (!button || event.detail > 1) return; // A list may have moved under a second click.
  const { send: name, value, confirm: question } = button.dataset;
  if (!question || confirm(question)) send(name, { value: JSON.parse(value) });
});

// Gradio would reset this slider to whatever it held when it was first drawn. The server caps the number.
document.addEventListener(
  "click",
  (event) => {
    if (!event.target.closest?.("#voters .reset-button")) return;
    event.stopPropagation();
    send("fill", { name: "voters", value: Number.MAX_SAFE_INTEGER });
  },
  true,
);

window.stepcot = { send, fill, take, stored, key };
watchStage(send);
watchFiles(send, setup.fileBytes);
run();
