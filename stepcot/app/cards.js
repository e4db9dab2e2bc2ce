// Runs once for a block of cards. Gradio provides `element` and `watch`.
// What is open and what is typed are kept in the tab's storage, and so outlast a reload.
let kept = null;
const memory = () => (kept ??= window.stepcot.stored("sessionStorage", "stepcot-cards") || { opened: {}, drafts: {} });

function remember(part, card, value) {
  memory()[part] = Object.fromEntries([...Object.entries(memory()[part]).slice(-200), [name(card), value]]);
  window.stepcot.stored("sessionStorage", "stepcot-cards", kept);
}

function place(card) {
  return {
    result: card.closest("[data-result]")?.dataset.result,
    node: Number(card.dataset.node),
    leaf: Number(card.closest("[data-leaf]").dataset.leaf),
  };
}

const name = (card) => JSON.stringify(place(card));

element.addEventListener("click", (event) => {
  const card = event.target.closest(".stepcot-step");
  if (!card || !card.querySelector(".stepcot-tools")) return;
  const button = event.target.closest("button");
  if (event.target.closest("summary")) {
    remember("opened", card, !card.open);
    window.stepcot.send("select", place(card));
  } else if (!button) {
    window.stepcot.send("select", place(card));
  } else if (event.detail > 1) {
    return; // The second click of a double click asks for nothing more.
  } else if (button.dataset.mark) {
    const pressed = button.getAttribute("aria-pressed") === "true";
    window.stepcot.send("mark", { ...place(card), right: pressed ? null : button.dataset.mark === "right" });
  } else {
    const text = button.dataset.act === "edit" ? card.querySelector("textarea").value : null;
    window.stepcot.send("branch", { ...place(card), text });
  }
});

element.addEventListener("input", (event) => remember("drafts", event.target.closest(".stepcot-step"), event.target.value));

element.addEventListener("keydown", (event) => {
  if (event.target.matches("textarea") && event.key === "Enter" && !event.isComposing) {
    event.preventDefault();
    if (!event.repeat) event.target.parentElement.querySelector("[data-act=edit]").click();
  }
});

// An update closes every card, and may leave typed text in a box that is now another step's.
watch("value", () => {
  for (const card of element.querySelectorAll(".stepcot-step")) {
    const box = card.querySelector("textarea");
    if (!box) continue;
    card.open = Boolean(memory().opened[name(card)]);
    box.value = memory().drafts[name(card)] ?? box.dataset.text;
    if (card.open) card.closest(".stepcot-fold")?.setAttribute("open", "");
  }
});
