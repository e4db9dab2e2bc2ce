// Runs once for a block of cards. Gradio provides `element`, `trigger` and `watch`.
let marked = null;

function place(card) {
  return { node: Number(card.dataset.node), leaf: Number(card.closest("[data-leaf]").dataset.leaf) };
}

element.addEventListener("click", (event) => {
  const card = event.target.closest(".stepcot-step");
  if (!card || !card.querySelector(".stepcot-tools")) return;
  const button = event.target.closest("button");
  if (!button) {
    if (event.target.closest("summary") && !card.open) trigger("select", place(card));
  } else if (button.dataset.mark) {
    const pressed = button.getAttribute("aria-pressed") === "true";
    marked = [...element.querySelectorAll("details[open]")].map(place);
    trigger("like", { ...place(card), right: pressed ? null : button.dataset.mark === "right" });
  } else {
    const text = button.dataset.act === "edit" ? card.querySelector("textarea").value : null;
    trigger("submit", { ...place(card), text });
  }
});

element.addEventListener("keydown", (event) => {
  if (event.target.matches("textarea") && event.key === "Enter" && !event.isComposing) {
    event.preventDefault();
    event.target.parentElement.querySelector("[data-act=edit]").click();
  }
});

// An update closes every card, and may leave typed text in a box that is now another step's.
watch("value", () => {
  for (const box of element.querySelectorAll("textarea")) box.value = box.dataset.text;
  for (const { node, leaf } of marked || []) {
    const card = element.querySelector(`[data-leaf="${leaf}"] [data-node="${node}"]`);
    if (card) card.open = true;
  }
  marked = null;
});
