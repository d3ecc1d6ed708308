// The controls, which move both sides together.

const sides = data.sides.map((side) => new Side(side, (effector) => follow(effector === followed() ? null : effector)));
const scrubber = byId("scrubber");
let timer = null;

const position = () => scrubber.valueAsNumber;
const followed = () => (byId("follow").value ? Number(byId("follow").value) : null);
const shown = () => sides.filter((side) => !side.root.hidden);
const end = () => Math.max(...shown().map((side) => side.steps.length));

// The nearest step, onward (1) or back (-1), in which a side that is shown makes a choice.
function decision(way) {
  for (let number = position() + way; number >= 1 && number <= end(); number += way) {
    if (shown().some((side) => side.choicesAt(number, followed()).length)) return number;
  }
  return position();
}

const TARGETS = {
  previous: () => decision(-1),
  back: () => Math.max(position() - 1, 1),
  forward: () => Math.min(position() + 1, end()),
  next: () => decision(1),
};

function go(number) {
  scrubber.value = number;
  const finish = shown().some((side) => side.cut) ? "cut off" : "the end";
  const text = position() === end() ? finish : `step ${spelled(position())} of ${spelled(end() - 1)}`;
  byId("position").textContent = scrubber.ariaValueText = text;
  for (const side of shown()) side.show(position(), followed());
  for (const [id, target] of Object.entries(TARGETS)) byId(id).ariaDisabled = target() === position();
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function play() {
  pause();
  const [from, began] = [position() === end() ? 1 : position(), performance.now()];
  byId("play").textContent = "Pause";
  timer = setInterval(() => {
    const number = from + Math.floor(((performance.now() - began) / 1000 / data.seconds) * byId("speed").value);
    if (number !== position()) go(number);
    if (number >= end()) pause();
  }, 20);
}

function jump(number) {
  pause();
  go(number);
}

function follow(effector) {
  byId("follow").value = effector ?? "";
  go(position());
}

function layOut() {
  const only = byId("show").value;
  sides.forEach((side, at) => (side.root.hidden = only !== "" && Number(only) !== at));
  scrubber.max = end();
  byId("position").style.width = `${2 * spelled(end()).length + 8}ch`;
  go(position());
}

const toggle = () => (timer ? pause() : play());
const KEYS = {
  " ": toggle,
  arrowleft: () => jump(TARGETS.back()),
  arrowright: () => jump(TARGETS.forward()),
  p: () => jump(TARGETS.previous()),
  n: () => jump(TARGETS.next()),
  home: () => jump(1),
  end: () => jump(end()),
  f: () => isTeam && follow(followed() === data.effectors - 1 ? null : (followed() ?? -1) + 1),
};

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  const ownKeys = { BUTTON: [" "], SELECT: [" ", "home", "end", "f"] }[event.target.tagName] ?? [];
  if (Object.hasOwn(KEYS, key) && !ownKeys.includes(key) && !(event.altKey || event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    KEYS[key]();
  }
};
for (const [id, target] of Object.entries(TARGETS)) byId(id).onclick = () => jump(target());
byId("play").onclick = toggle;
byId("speed").onchange = () => timer && play();
byId("follow").onchange = window.onresize = () => go(position());
byId("show").onchange = layOut;
scrubber.oninput = () => jump(position());

document.title = byId("title").textContent = data.title;
byId("notes").textContent = data.notes.join(" \u00b7 ");
byId("following").hidden = !isTeam;
for (let effector = 0; effector < data.effectors; effector++) byId("follow").add(new Option(`thread ${effector}`, effector));
byId("legend").prepend(...data.legend.map(legendEntry));
byId("sides").replaceChildren(...sides.map((side) => side.root));
layOut();
