// Paints a prompt: the state, what to do next, further lines, and after an empty line the controls.

const WIDTH = 1280; // pixels
const MARGIN = 28;
const COLOURS = { engaged: "#14682f", following: "#14682f", recording: "#14682f", holding: "#9c2222", no: "#9c2222" };
const STYLES = {
  state: { size: 38, weight: "normal", colour: "#ffffff" },
  next: { size: 50, weight: "bold", colour: "#ffffff" },
  warning: { size: 38, weight: "bold", colour: "#ffd54a" },
  line: { size: 38, weight: "normal", colour: "#ffffff" },
  controls: { size: 32, weight: "normal", colour: "#d5dae2" },
};

export function colourOf(prompt) {
  return COLOURS[prompt.match(/^\w*/)[0].toLowerCase()] ?? "#30343c";
}

// A canvas that is as high as its text needs.
export function paint(prompt, warnings) {
  const [status, controls = ""] = prompt.split("\n\n");
  const [state, next = "", ...lines] = status.split("\n");
  const paragraphs = [
    [state.charAt(0).toUpperCase() + state.slice(1), STYLES.state],
    [next, STYLES.next],
    ...warnings.map((text) => [text, STYLES.warning]),
    ...lines.map((text) => [text, STYLES.line]),
    [controls.replaceAll(" ", "\u00a0").replaceAll("\n", "\u2003 "), STYLES.controls],
  ];
  const canvas = document.createElement("canvas");
  const pen = canvas.getContext("2d");
  const rows = [];
  let y = MARGIN;
  for (const [text, { size, weight, colour }] of paragraphs.filter(([text]) => text)) {
    const font = (pen.font = `${weight} ${size}px sans-serif`);
    for (const row of wrapped(text, pen)) {
      rows.push({ row, font, colour, baseline: y + size });
      y += 1.25 * size;
    }
    y += 0.2 * size;
  }
  Object.assign(canvas, { width: WIDTH, height: y + MARGIN });
  pen.fillStyle = colourOf(prompt);
  pen.fillRect(0, 0, canvas.width, canvas.height);
  for (const { row, font, colour, baseline } of rows) {
    Object.assign(pen, { font, fillStyle: colour }).fillText(row, MARGIN, baseline);
  }
  return canvas;
}

// Breaks at spaces, and inside a word that is wider than the panel.
function wrapped(text, pen) {
  const fits = (row) => pen.measureText(row).width <= WIDTH - 2 * MARGIN;
  const rows = [""];
  for (const piece of text.split(/(?<= )/).flatMap((word) => (fits(word) ? [word] : [...word]))) {
    if (!fits(rows.at(-1) + piece)) rows.push("");
    rows[rows.length - 1] += piece;
  }
  return rows;
}
