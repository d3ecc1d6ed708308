// The domain's pictures. Its y runs upward, and SVG's downward.

const TERMINAL_COLOURS = ["#9aa0aa", "#ff8a80", "#7ddc8c", "#f2cc60", "#82b8ff", "#e0a0ff", "#63d8e0", "#e8eaed"];

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function labelled(shape, x, y, height, width, colour, label) {
  if (label === "") return [shape];
  const { ink, paper, opaque } = inkOn(colour);
  const size = Math.min(height, (1.4 * width) / String(label).length);
  // Scaled down from a usual size, since browsers do not draw tiny fonts well.
  const placed = { transform: `translate(${x} ${-y}) scale(${size / 16})`, "font-size": 16, fill: ink };
  // Anything may show through a colour that is not opaque, so there the label brings its own ground.
  return [shape, svg("text", opaque ? placed : { ...placed, stroke: paper, "stroke-width": 4 }, label)];
}

const SHAPES = {
  Box: (x, y, width, height, fill, label) =>
    labelled(svg("rect", { x: x - width / 2, y: -y - height / 2, width, height, fill }), x, y, height / 4, width, fill, label),
  Disc: (x, y, r, fill, label) => labelled(svg("circle", { cx: x, cy: -y, r, fill }), x, y, 1.35 * r, 1.8 * r, fill, label),
  Ring: (x, y, r, width, stroke) => [svg("circle", { cx: x, cy: -y, r, fill: "none", stroke, "stroke-width": width })],
  Line: (x1, y, x2, toY, width, stroke) => [svg("line", { x1, y1: -y, x2, y2: -toY, stroke, "stroke-width": width })],
  Arrow(x, y, toX, toY, width, fill) {
    const [length, turn] = [Math.hypot(toX - x, toY - y), (Math.atan2(y - toY, toX - x) * 180) / Math.PI];
    const neck = Math.max(length - 3.5 * width, 0);
    const half = [[0, width / 2], [neck, width / 2], [neck, 2 * width]];
    const points = [...half, [length, 0], ...half.map(([along, across]) => [along, -across]).reverse()].join(" ");
    return [svg("polygon", { points, fill, transform: `translate(${x} ${-y}) rotate(${turn})` })];
  },
};

function drawShapes(shapes, viewBox) {
  const made = svg("svg", { viewBox, preserveAspectRatio: "xMidYMin" });
  for (const [kind, ...numbers] of shapes) made.append(...SHAPES[kind](...numbers));
  return made;
}

// The least view that holds a shape.
function viewOf([kind, x, y, ...sizes]) {
  const around = (x, y, width, height) => `${x - width / 2} ${-y - height / 2} ${width} ${height}`;
  if (kind === "Box") return around(x, y, ...sizes);
  if (kind === "Disc") return around(x, y, 2 * sizes[0], 2 * sizes[0]);
  if (kind === "Ring") return around(x, y, 2 * sizes[0] + sizes[1], 2 * sizes[0] + sizes[1]);
  const [toX, toY, width] = sizes;
  return around((x + toX) / 2, (y + toY) / 2, Math.abs(toX - x) + 4 * width, Math.abs(toY - y) + 4 * width);
}

function drawText(pieces) {
  const made = element("pre", "", pieces[0]);
  for (let at = 1; at < pieces.length; at += 2) {
    const { style } = made.appendChild(element("span", "", pieces[at + 1]));
    for (const code of pieces[at].split(";").map(Number)) {
      if (code >= 30 && code < 38) style.color = TERMINAL_COLOURS[code % 10];
      if (code >= 40 && code < 48) style.background = TERMINAL_COLOURS[code % 10];
    }
    if (style.background) style.color = inkOn(style.backgroundColor).ink;
  }
  return made;
}

function draw(picture) {
  if (picture?.image) return [Object.assign(new Image(), { src: picture.image, alt: "", decoding: "sync" })];
  if (picture?.text) return [drawText(picture.text)];
  if (!picture) return [];
  // Marks go under what moves, so as to hide no label. With no backdrop, though, the picture's own ground would hide them.
  const ground = data.backdrop.shapes;
  const shapes = ground.length ? [...ground, ...picture.marks, ...picture.shapes] : [...picture.shapes, ...picture.marks];
  return shapes.length ? [drawShapes(shapes, viewOf(shapes[0]))] : [];
}

// A picture so wide that it would be too small to read beside the source.
function isPanorama(picture) {
  const view = draw(picture)[0]?.viewBox?.baseVal;
  return Boolean(view && view.width > 2 * view.height);
}

// Tells the stage how many rows and columns of text it must hold, so that the type keeps one size throughout.
function fitText(stage, pictures) {
  let [rows, columns] = [1, 1];
  for (const picture of pictures.filter((each) => each?.text)) {
    const lines = picture.text.filter((_, at) => at % 2 === 0).join("").split("\n");
    rows = Math.max(rows, lines.length);
    for (const line of lines) columns = Math.max(columns, line.length);
  }
  stage.style.setProperty("--rows", rows);
  stage.style.setProperty("--columns", columns);
}

function legendEntry([name, shape]) {
  const sample = drawShapes([shape], viewOf(shape));
  return element("li", "", element("i", "sample", sample), name);
}
