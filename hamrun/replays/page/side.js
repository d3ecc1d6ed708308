// One episode. Its steps count from 1, and the state in which it ends comes after the last.

class Side {
  constructor({ title, steps, conclusion, cut, unvalued }, onFollow) {
    Object.assign(this, { steps, conclusion, cut, length: steps.length - 1 });
    this.root = byId("side").content.firstElementChild.cloneNode(true);
    this.root.ariaLabel = this.part("name").textContent = title;
    this.root.classList.toggle("unpictured", !steps.some((step) => step.picture));
    this.root.classList.toggle("panorama", isPanorama(steps[0].picture));
    this.source = new Source(this.part("source"));
    this.values = new Values(this.part("values"), this.part("remark"), unvalued, () => this.show(this.number, this.followed));
    this.rows = Array.from({ length: data.effectors }, (_, effector) => this.addRow(effector, onFollow));
    fitText(this.part("stage"), steps.map((step) => step.picture));
    for (const step of steps) {
      for (const { readings } of [step, ...step.acting]) readings.map(splitReading).forEach(noteReading);
    }
  }

  part(name) {
    return this.root.querySelector(`.${name}`);
  }

  addRow(effector, onFollow) {
    const row = element(isTeam ? "button" : "div", "thread", badge(effector), element("span", "doing"), element("span", "place"));
    if (isTeam) row.onclick = () => onFollow(effector);
    return this.part("threads").appendChild(row);
  }

  // Those made in a step by one effector's thread or, with null, by any.
  choicesAt(number, effector) {
    return (this.steps[number - 1]?.choices ?? []).filter((each) => effector === null || each.effectors.includes(effector));
  }

  latestDecision(number, effector) {
    while (number > 0 && !this.choicesAt(number, effector).length) number--;
    return number;
  }

  show(wanted, followed) {
    const number = Math.min(wanted, this.steps.length);
    Object.assign(this, { number, followed });
    const step = this.steps[number - 1];
    const decided = this.latestDecision(number, followed);
    // With no thread to follow, the first one to have chosen lately is in focus.
    const focus = followed ?? this.choicesAt(decided, null)[0]?.effectors[0] ?? step.acting[0]?.effector ?? 0;
    const own = step.acting.find((thread) => thread.effector === focus);
    const reader = own ?? this.choicesAt(number, focus).at(-1); // A thread may choose, and end with no action.
    const others = followed === null ? step.acting.filter((thread) => thread !== own) : [];

    this.root.style.setProperty("--colour", colourOf(focus));
    this.part("stage").replaceChildren(...draw(step.picture));
    this.showProgress(step, number);
    this.showThreads(step, focus);
    this.source.light(own ? [...others, own] : others, this.choicesAt(number, followed));
    this.showDecision(focus, decided, number - decided);
    this.part("readings").replaceChildren(
      ...drawReadings(isTeam ? `Thread ${focus} reads` : "", (reader?.readings ?? []).map(splitReading)),
      ...drawReadings(isTeam ? "All threads read" : "Readings", step.readings.map(splitReading)),
      ...drawReadings(`Also given, in step ${spelled(decided)}`, this.values.chain().flatMap((choice) => choice.given), true),
      ...(own ? [element("h3", "", "Calls"), element("p", "stack", own.stack)] : []),
    );
  }

  showProgress(step, number) {
    const over = number > this.length;
    const place = over ? (this.cut ? "cut off" : "the end") : `step ${spelled(number)} of ${spelled(this.length)}${this.cut ? "+" : ""}`;
    this.part("score").textContent = `${place} \u00b7 return ${step.total}`;
    const result = [element("span", "faint", `Reward ${step.reward}`), step.outcome && element("b", "", `Then ${step.outcome}.`)];
    this.part("outcome").replaceChildren(...(over ? [element("b", "", this.conclusion)] : result.filter(Boolean)));
    this.part("outcome").classList.toggle("over", over);
  }

  showThreads(step, focus) {
    const acting = new Map(step.acting.map((thread) => [thread.effector, thread]));
    this.rows.forEach((row, effector) => {
      const [thread, [, doing, place]] = [acting.get(effector), row.children];
      const idle = element("span", "faint", this.number > this.length ? "stopped" : "idle");
      doing.replaceChildren(thread ? element("span", "", element("b", "", thread.action), " ", gloss(thread.meaning)) : idle);
      row.title = doing.textContent;
      place.textContent = thread ? `line ${thread.places.at(-1).split(":").at(-1)}` : "";
      row.classList.toggle("focus", isTeam && effector === focus);
      if (isTeam) row.ariaPressed = effector === this.followed;
    });
    reveal(this.part("threads"), [this.rows[focus]]);
  }

  showDecision(focus, decided, age) {
    const who = isTeam ? `Thread ${focus}` : "The program";
    const when = age ? `chose in step ${spelled(decided)}` : "chooses now";
    this.part("when").textContent = `${who} ${decided ? when : "has made no choice yet"}`;
    this.part("decision").classList.toggle("now", !age);
    this.values.show(this.choicesAt(decided, focus));
  }
}
