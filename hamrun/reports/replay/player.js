"use strict";
// Whatever came from the program or the domain goes into the page as a text node, and never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const ENDINGS = { terminated: "ended", truncated: "reached its step limit", returned: "Top returned", null: "goes on unseen" };
const TERMINAL_COLOURS = ["gray", "red", "green", "goldenrod", "royalblue", "magenta", "darkcyan", "silver"];

const colourOf = (thread) => data.colours[thread.effectors[0] % data.colours.length];
const brief = (number) => String(Number(number.toPrecision(5)));

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// Pictures. The domain's y runs upward, and SVG's downward.

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function labelled(shape, x, y, size, colour, label) {
  const [red, green] = [1, 3].map((at) => parseInt(colour.slice(at, at + 2), 16));
  const fill = red + green > 350 ? "#555" : "#fff";
  // Scaled down from a usual size, since browsers do not draw tiny fonts well.
  const text = svg("text", { transform: `translate(${x} ${-y}) scale(${size / 16})`, "font-size": 16, fill }, label);
  return label ? [shape, text] : [shape];
}

const SHAPES = {
  Box: (x, y, width, height, fill, label) =>
    labelled(svg("rect", { x: x - width / 2, y: -y - height / 2, width, height, fill }), x, y, height / 4, fill, label),
  Disc: (x, y, r, fill, label) => labelled(svg("circle", { cx: x, cy: -y, r, fill }), x, y, 1.2 * r, fill, label),
  Line: (x1, y, x2, toY, width, stroke) => [svg("line", { x1, y1: -y, x2, y2: -toY, stroke, "stroke-width": width })],
};

function drawShapes(shapes) {
  const all = [...data.backdrop.shapes, ...shapes];
  const [, x, y, width, height] = all[0] ?? [];
  const made = svg("svg", all.length ? { viewBox: `${x - width / 2} ${-y - height / 2} ${width} ${height}` } : {});
  for (const [kind, ...numbers] of all) made.append(...SHAPES[kind](...numbers));
  return made;
}

function drawText(pieces) {
  const made = element("pre", "", pieces[0]);
  for (let at = 1; at < pieces.length; at += 2) {
    const span = made.appendChild(element("span", "", pieces[at + 1]));
    for (const code of pieces[at].split(";").map(Number)) {
      if (code >= 30 && code < 48) span.style[code < 40 ? "color" : "background"] = TERMINAL_COLOURS[code % 10];
    }
  }
  return made;
}

function draw(picture) {
  if (!picture) return element("p", "faint", "This domain does not draw itself.");
  if (picture.image) return Object.assign(new Image(), { src: picture.image, alt: "The environment", decoding: "sync" });
  return picture.text ? drawText(picture.text) : drawShapes(picture.shapes);
}

// Choices

function* rowsOf(choice, depth = 0) {
  for (const alternative of choice.alternatives) {
    yield { ...alternative, depth, label: depth ? `${choice.label} ` : "" };
    if (alternative.then) yield* rowsOf(alternative.then, depth + 1);
  }
  if (choice.omitted) yield { text: `and ${choice.omitted} more`, value: null, visits: null, parts: [], depth };
}

function hint({ when, then, parts, visits }) {
  const tests = then ? when.map((test) => `${test.predicate} is ${test.value ? "True" : "False"}`).join(" and ") : "";
  return [
    then && `rule: ${tests && `when ${tests}, `}to ${then.label} in ${then.stack}`,
    parts.map(([name, value]) => `${name} ${brief(value)}`).join(" + "),
    visits !== null && `times tried: ${visits}`,
  ].filter(Boolean).join("\n");
}

function drawChoice(choice, age) {
  const rows = [...rowsOf(choice)];
  const values = rows.map((row) => row.value).filter((value) => value !== null);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const when = age ? `${age} step${age > 1 ? "s" : ""} ago` : "now";
  const made = element("div", age ? "choice old" : "choice", element("div", "faint", `${choice.label}, ${when}`));
  for (const row of rows) {
    const value = element("span", "value", row.value === null ? "" : row.value.toFixed(2));
    const text = element("span", "", element("span", "faint", row.label ?? ""), row.text);
    const line = made.appendChild(element("div", row.picked ? "row picked" : "row", text, value));
    line.title = hint(row);
    line.style.paddingLeft = `${1 + 2 * row.depth}ch`;
    line.style.setProperty("--share", row.value === null ? "0%" : `${15 + (85 * (row.value - least)) / (most - least || 1)}%`);
  }
  return made;
}

function mark(thread) {
  const made = element("span", "mark", data.effectors > 1 ? thread.effectors.join(",") : "\u203a");
  made.style.setProperty("--colour", colourOf(thread));
  return made;
}

// One episode

class Side {
  constructor({ title, trace }) {
    this.trace = trace;
    this.root = byId("side").content.firstElementChild.cloneNode(true);
    this.part("name").textContent = title;
    this.lines = new Map();
    this.marked = new Set();
    for (const [name, text] of data.sources) this.list(name, text);
    let total = 0;
    this.totals = [0, ...trace.steps.map((step) => (total += step.reward))];
  }

  part(name) {
    return this.root.querySelector(`.${name}`);
  }

  list(name, text) {
    const source = this.part("source");
    if (data.sources.length > 1) source.append(element("div", "file", name));
    text.trimEnd().split("\n").forEach((written, at) => {
      const code = element("span", "code", written.trimStart());
      code.style.setProperty("--indent", `${written.match(/^\s*/)[0].replaceAll("\t", "    ").length / 2}ch`);
      const line = element("div", "line", element("span", "marks"), element("span", "number", at + 1), code);
      this.lines.set(`${name}:${at + 1}`, source.appendChild(line));
    });
  }

  show(wanted) {
    const last = this.trace.steps.length - 1;
    const at = Math.min(wanted, last);
    const step = this.trace.steps[at];
    const ending = at === last ? `, ${ENDINGS[this.trace.ending]}` : "";
    this.part("score").textContent = `step ${at}, return ${brief(this.totals[at])}${ending}`;
    this.part("stage").replaceChildren(draw(step.picture));
    this.part("readings").textContent = step.readings.join("  ");
    this.part("threads").replaceChildren(...step.acting.map((thread) => this.card(thread, at)));
    this.light(step);
  }

  card(thread, at) {
    const action = element("div", "", mark(thread), " ", element("b", "", thread.action));
    const made = element("div", "thread", action, element("div", "stack faint", thread.stack));
    made.style.setProperty("--colour", colourOf(thread));
    for (let earlier = at; earlier >= 0; earlier--) {
      const own = (each) => each.choice && each.effectors.includes(thread.effectors[0]);
      const choosers = this.trace.steps[earlier].decisions.flat().filter(own);
      made.append(...choosers.map((chooser) => drawChoice(chooser.choice, at - earlier)));
      if (choosers.length) break;
    }
    return made;
  }

  light(step) {
    for (const line of this.marked) {
      line.className = "line";
      line.firstChild.replaceChildren();
    }
    this.marked.clear();
    const paint = (place, thread, kind) => {
      const line = this.lines.get(place);
      this.marked.add(line);
      line.classList.add(kind);
      line.style.setProperty("--colour", colourOf(thread));
      return line;
    };
    for (const thread of step.acting) for (const place of thread.places.slice(0, -1)) paint(place, thread, "calling");
    for (const thread of step.decisions.flat()) {
      for (let choice = thread.choice; choice; choice = choice.alternatives.find((each) => each.picked).then) {
        paint(choice.place, thread, "choosing");
      }
    }
    const lit = step.acting.map((thread) => paint(thread.places.at(-1), thread, "lit"));
    lit.forEach((line, at) => line.firstChild.append(mark(step.acting[at])));
    if (lit.length) this.reveal(lit);
  }

  // Scrolls as little as it takes.
  reveal(lines) {
    const source = this.part("source");
    const tops = lines.map((line) => line.offsetTop);
    const lowest = Math.max(...tops) + 2 * lines[0].offsetHeight - source.clientHeight;
    source.scrollTop = Math.min(Math.max(source.scrollTop, lowest), Math.min(...tops));
  }
}

// The controls

const sides = data.sides.map((side) => new Side(side));
const end = Math.max(...sides.map((side) => side.trace.steps.length - 1));
const scrubber = byId("scrubber");
let timer = null;

function go(step) {
  scrubber.value = step;
  byId("position").textContent = `step ${scrubber.value} of ${end}`;
  for (const side of sides) side.show(scrubber.valueAsNumber);
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function play() {
  pause();
  const [from, began] = [scrubber.valueAsNumber === end ? 0 : scrubber.valueAsNumber, performance.now()];
  byId("play").textContent = "Pause";
  timer = setInterval(() => {
    const step = from + Math.floor(((performance.now() - began) / 1000 / data.seconds) * byId("speed").value);
    if (step !== scrubber.valueAsNumber) go(step);
    if (step >= end) pause();
  }, 20);
}

function nudge(steps) {
  pause();
  go(scrubber.valueAsNumber + steps);
}

const toggle = () => (timer ? pause() : play());
byId("play").onclick = toggle;
byId("back").onclick = () => nudge(-1);
byId("forward").onclick = () => nudge(1);
byId("speed").onchange = () => timer && play();
scrubber.oninput = () => nudge(0);
document.onkeydown = (event) => {
  const action = { " ": toggle, ArrowLeft: () => nudge(-1), ArrowRight: () => nudge(1) }[event.key];
  if (action && !event.altKey && !event.metaKey && event.target.tagName !== "SELECT") {
    event.preventDefault();
    action();
  }
};

document.title = byId("title").textContent = data.title;
byId("notes").textContent = data.notes.join("; ");
byId("sides").replaceChildren(...sides.map((side) => side.root));
scrubber.max = end;
go(0);
