// A thread's latest choices with their values, and its readings.

const pickOf = (choice) => choice.alternatives.find((each) => each.picked);

// One branch of each choice is open, at first the pick's, so that a deep menu takes few rows.
class Values {
  // `unvalued` is what to say of an alternative that has no value.
  constructor(pane, remark, unvalued, onOpen) {
    Object.assign(this, { pane, remark, unvalued, onOpen, choices: [] });
  }

  show(choices) {
    if (choices[0] !== this.choices[0] || choices.length !== this.choices.length) {
      Object.assign(this, { choices, opened: new Map(), last: null });
    }
    this.render();
  }

  openIn(choice) {
    const best = (one, other) => (Number(other.value) > Number(one.value ?? -Infinity) ? other : one);
    return this.opened.get(choice) ?? pickOf(choice) ?? choice.alternatives.reduce(best);
  }

  // The choices along the open branches.
  chain() {
    const chain = [];
    for (const first of this.choices) for (let choice = first; choice; choice = this.openIn(choice).then) chain.push(choice);
    return chain;
  }

  render() {
    const hadFocus = this.pane.contains(document.activeElement);
    const chain = this.chain();
    const explained = this.last ?? (chain.length ? this.openIn(chain.at(-1)) : null);
    const values = chain.flatMap((choice) => choice.alternatives.map((each) => each.value)).filter(Boolean);
    const range = [Math.min(...values), Math.max(...values)];
    this.pane.replaceChildren(...chain.map((choice) => this.drawChoice(choice, range, explained)));
    this.pane.style.setProperty("--figures", Math.max(0, ...values.map((value) => value.length)));
    const { label } = chain.find((choice) => choice.alternatives.includes(explained)) ?? {};
    const said = explained?.remark ? [element("b", "", `${label} ${explained.text}`), " ", explained.remark] : [this.unvalued];
    this.remark.replaceChildren(...(explained ? said : []));
    const current = this.pane.querySelector(".explained");
    if (hadFocus) (current ?? this.pane).focus({ preventScroll: true });
    reveal(this.pane, [...this.pane.querySelectorAll(".open")]);
    if (current) reveal(this.pane, [current]);
  }

  drawChoice(choice, range, explained) {
    const rows = choice.alternatives.map((alternative) => {
      const row = drawAlternative(alternative, range);
      row.classList.toggle("open", alternative === this.openIn(choice));
      row.classList.toggle("explained", alternative === explained);
      row.ariaPressed = alternative === this.openIn(choice);
      row.onclick = () => {
        this.opened.set(choice, (this.last = alternative));
        this.onOpen();
      };
      return row;
    });
    if (choice.omitted) rows.push(element("div", "omitted faint", `and ${spelled(choice.omitted)} more`));
    return element("div", "choice", element("div", "label", choice.label), element("div", "rows", ...rows));
  }
}

function drawAlternative({ text, meaning, picked, value, tied }, [least, most]) {
  const tick = element("span", "tick", picked ? "\u2713" : tied ? "=" : "");
  tick.title = picked ? "The pick" : tied ? "Ties with the pick" : "";
  const bar = value ? element("i", "bar") : null;
  bar?.style.setProperty("--share", most > least ? 0.1 + (0.9 * (value - least)) / (most - least) : 1);
  const name = element("span", "text", element("span", "alternative", text), " ", gloss(meaning));
  return element("button", picked ? "row picked" : "row", tick, name, bar, value ? element("span", "value", value) : null);
}

// A reading that was ever too long for half a row keeps a whole one, so that the others stay where they are.
const LONGEST_HALF_ROW = 23;
const longReadings = new Set();

function splitReading(reading) {
  const at = reading.indexOf("()=");
  return [reading.slice(0, at), reading.slice(at + 3)];
}

function noteReading([name, value]) {
  if (name.length + value.length > LONGEST_HALF_ROW) longReadings.add(name);
}

function drawReadings(title, readings, long = false) {
  const rows = readings.map(([name, value, meaning]) =>
    element("div", long || longReadings.has(name) ? "reading long" : "reading", element("dt", "", name, " ", gloss(meaning)), element("dd", "", value)),
  );
  return rows.length ? [element("h3", "", title), element("dl", "", ...rows)] : [];
}
