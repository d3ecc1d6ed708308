// The program's text, with each thread's place in it.

const ROW_PIXELS = 16;
const BADGES_ON_A_LINE = Math.min(data.effectors, data.effectors > 10 ? 2 : 3);

class Source {
  constructor(pane) {
    this.pane = pane;
    this.lines = new Map();
    this.painted = new Set();
    for (const [name, text] of data.sources) this.list(name, text);
    // Room for the widest badges that a line can get, the last of which may be a count such as "+12".
    const digits = String(data.effectors - 1).length;
    pane.style.setProperty("--badges", BADGES_ON_A_LINE);
    pane.style.setProperty("--digits", BADGES_ON_A_LINE * digits + (data.effectors > BADGES_ON_A_LINE));
  }

  list(name, text) {
    if (data.sources.length > 1) this.pane.append(element("div", "file", name));
    text.trimEnd().split("\n").forEach((written, at) => {
      const code = element("span", written.trimStart().startsWith("#") ? "code faint" : "code", written.trimStart());
      code.style.setProperty("--indent", `${written.match(/^\s*/)[0].replaceAll("\t", "    ").length / 2}ch`);
      const line = element("div", "line", element("span", "gutter"), code);
      line.firstChild.dataset.number = at + 1;
      this.lines.set(`${name}:${at + 1}`, this.pane.appendChild(line));
    });
  }

  paint(place, effector, kind) {
    const line = this.lines.get(place);
    this.painted.add(line);
    line.classList.add(kind);
    line.style.setProperty("--colour", colourOf(effector));
    return line;
  }

  // The last of `acting` matters most: its colour wins a line, its badge is always there, and it is kept in view.
  light(acting, choices) {
    for (const line of this.painted) {
      line.className = "line";
      line.firstChild.replaceChildren();
    }
    this.painted.clear();
    for (const { places, effector } of acting) for (const place of places.slice(0, -1)) this.paint(place, effector, "calling");
    const ownChoices = [];
    for (const first of choices) {
      for (let choice = first; choice; choice = pickOf(choice).then) {
        const line = this.paint(choice.place, first.effectors[0], "choosing");
        if (first.effectors.includes(acting.at(-1)?.effector)) ownChoices.push(line);
      }
    }
    const lit = acting.map(({ places, effector }) => this.paint(places.at(-1), effector, "lit"));
    for (const line of new Set(lit)) {
      const here = acting.filter((_, at) => lit[at] === line).map((thread) => thread.effector);
      const shown = here.length > BADGES_ON_A_LINE ? here.slice(1 - BADGES_ON_A_LINE) : here;
      const rest = here.length - shown.length;
      line.firstChild.append(...shown.sort((one, other) => one - other).map(badge));
      if (rest) line.firstChild.append(element("span", "badge more", `+${rest}`));
    }
    reveal(this.pane, [...new Set(lit), ...ownChoices, ...lit.slice(-1)], ROW_PIXELS);
  }
}
