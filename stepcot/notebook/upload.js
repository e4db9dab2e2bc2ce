// A notebook server closes its socket on a message over about 10 MB, so a file goes in parts.
export default {
  render({ model, el }) {
    const input = Object.assign(document.createElement("input"), { type: "file", hidden: true });
    const button = Object.assign(document.createElement("button"), { textContent: "Upload" });
    button.className = "jupyter-button widget-button";
    button.onclick = () => input.click();
    input.onchange = async () => {
      const [file] = input.files;
      if (!file) return;
      const step = model.get("part_bytes");
      button.disabled = true;
      model.send({ event: "start", name: file.name, size: file.size });
      try {
        for (let at = 0; at < file.size && file.size <= model.get("max_bytes"); at += step) {
          model.send({ event: "part" }, undefined, [await file.slice(at, at + step).arrayBuffer()]);
        }
      } finally {
        model.send({ event: "end" });
        input.value = ""; // So that the same file can be chosen again.
        button.disabled = false;
      }
    };
    el.append(input, button);
  },
};
