// Files into the page and out of it, for link.js.
async function sendFiles(root, files) {
  const body = new FormData();
  for (const file of files) body.append("files", file, file.name || "pasted");
  const response = await fetch(`${root}/gradio_api/upload`, { method: "POST", body }).catch(async (error) => {
    const readable = await Promise.all(files.map((file) => file.slice(0, 1).arrayBuffer())).then(() => true, () => false);
    if (readable) throw error; // Otherwise it is a folder, or was deleted, and the line is fine.
  });
  if (response && (response.status === 404 || response.status > 500)) throw new Error(response.statusText);
  return response?.ok ? (await response.json()).map((path) => ({ path })) : [];
}

function download(name, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// This sees every file before Gradio does, which would word the limit in other units.
function watchFiles(send, mostBytes) {
  let add = false; // Whether the files that are being chosen join the image.

  function receive(event, files, isImage) {
    const large = [...files].find((file) => file.size > mostBytes);
    if (!large && !(isImage && files.length)) return;
    event.preventDefault();
    event.stopPropagation();
    if (large) send("refuse", { name: large.name });
    else send("upload", { sending: [...files].slice(0, 5), add: add && event.type === "change" });
    add = false;
    if (event.type === "change") event.target.value = ""; // So that the same file can be chosen again.
  }

  const inBox = (event) => Boolean(event.target.closest?.("#image"));
  const listen = (name, handle) => document.addEventListener(name, handle, true);
  listen("change", (event) => receive(event, event.target.files || [], inBox(event)));
  listen("dragover", (event) => inBox(event) && event.preventDefault());
  listen("drop", (event) => receive(event, event.dataTransfer.files, inBox(event)));
  listen("paste", (event) => {
    const isText = event.target.matches?.("textarea, input:not([type=file])") && event.clipboardData.getData("text");
    if (!isText) receive(event, event.clipboardData.files, true);
  });
  listen("click", async (event) => {
    if (!inBox(event)) return;
    const act = event.target.dataset.act;
    if (act === "choose" || act === "add") {
      add = act === "add";
      document.querySelector("#image input[type=file]").click();
    }
    if (act !== "paste") return;
    const items = await (navigator.clipboard?.read() ?? Promise.resolve([])).catch(() => []);
    const kinds = items.flatMap((item) => item.types.map((type) => ({ item, type })));
    const found = kinds.find(({ type }) => type.startsWith("image/"));
    if (found) receive(event, [await found.item.getType(found.type)], true);
    else send("unpasted");
  });
}
