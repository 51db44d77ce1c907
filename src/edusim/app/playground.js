// The playground. Each request has a number, and whatever answers an earlier one is dimmed.
const scenarios = byId("play-scenario");
const lessonOptions = [...scenarios.querySelectorAll("[data-lesson]")];

// A lesson joins the scenarios once it is done, or where the address names it.
function offerLesson(option) {
  if (!option.isConnected) scenarios.append(option);
}

{
  const PAUSE_MILLISECONDS = 200;
  const cells = byId("play-cell");
  const holder = byId("play-form");
  const shown = byId("play-shown");
  const status = byId("play-status");
  const message = Object.assign(document.createElement("p"), { className: "alert alert-warning" });
  message.role = "alert";
  const starts = new WeakMap();
  let turn = 0;
  let timer, lastEdited;

  const fields = () => [...holder.querySelectorAll("[data-key]")];
  const textOf = (field) => String(field.type === "checkbox" ? field.checked : field.value);
  const isEdited = (field) => textOf(field) !== starts.get(field);

  function waitFor(text) {
    clearTimeout(timer);
    turn += 1;
    dim(shown, true);
    report(text);
  }

  function report(text, isError = false) {
    status.textContent = text;
    status.classList.toggle("failed", isError);
  }

  function request(what, pause = 0) {
    const asked = { turn, ...what };
    timer = setTimeout(() => {
      remember();
      ask("play-asked", asked);
    }, pause);
  }

  function listCells() {
    const { title, cells: texts, cell } = scenarios.selectedOptions[0].dataset;
    byId("play-title").textContent = title;
    cells.replaceChildren(...JSON.parse(texts).map((text, number) => new Option(text, number)));
    cells.value = cell;
    cells.parentElement.hidden = cells.length < 2;
  }

  function open(edits) {
    Object.assign(state, { scenario: scenarios.value, cell: cells.value, edits });
    waitFor("Opening the scenario…");
    dim(holder, true);
    byId("play-changed").hidden = true;
    request({ scenario: state.scenario, cell: Number(state.cell) });
  }

  // The stop that is nearest to a slider's starting value stands for that very value.
  function showValues() {
    for (const slider of holder.querySelectorAll("[type=range]")) {
      const value = String(Number(isEdited(slider) ? slider.value : slider.defaultValue));
      slider.ariaValueText = slider.parentElement.querySelector("output").value = value;
    }
  }

  function editsNow() {
    return Object.fromEntries(fields().filter(isEdited).map((each) => [each.dataset.key, textOf(each)]));
  }

  function play(pause) {
    state.edits = editsNow();
    showValues();
    byId("play-changed").hidden = !Object.keys(state.edits).length;
    waitFor("Simulating this setting…");
    request({ edits: state.edits }, pause);
  }

  // A dragged slider catches on this mark at its starting value.
  function mark(slider) {
    const list = Object.assign(document.createElement("datalist"), { id: `start-${slider.dataset.key}` });
    list.append(new Option("", slider.value));
    slider.after(list);
    slider.setAttribute("list", list.id);
  }

  // The browser itself keeps a value within a slider's range, or among a menu's options.
  function restore(key, text) {
    const field = fields().find((each) => each.dataset.key === key);
    if (!field || (field.type === "textarea" && !isReload)) return leaveOut(key, text);
    const set = (value) => {
      if (field.type === "checkbox") field.checked = value === "true";
      else field.value = value;
    };
    const isSlider = field.type === "range";
    set(text);
    const held = isSlider && !isEdited(field) ? field.defaultValue : textOf(field);
    if (isSlider ? Number(held) !== Number(text || NaN) : held !== text) {
      set(starts.get(field));
      const options = [...(field.options ?? [])].map((each) => each.value).join(", ") || "true, false";
      const range = isSlider ? `from ${Number(field.min)} to ${Number(field.max)}, in steps of ${field.step}` : `one of ${options}`;
      return leaveOut(key, text, `It can be ${range}.`);
    }
    unfold(field);
  }

  function takeForm(html) {
    holder.innerHTML = html;
    lastEdited = null;
    for (const field of fields()) starts.set(field, textOf(field));
    holder.querySelectorAll("[type=range]").forEach(mark);
    for (const [key, text] of Object.entries(state.edits)) restore(key, text);
    dim(holder, false);
    play();
  }

  // A message stays beside the control that first brought it. After a reload or a link, the order
  // of the edits is not known, so it goes beside a control that it names, if possible an edited one.
  function takeError(text) {
    const stale = byId("play-result").firstChild ? " The dimmed result is of an earlier setting." : "";
    report(`Cannot go on: ${text}${shown.inert ? stale : ""}`, true);
    const isNew = !message.isConnected || !message.textContent.endsWith(text);
    message.textContent = `Cannot go on: ${text}`;
    const named = namedIn(text, holder);
    for (const control of named) {
      unfold(control);
      control.classList.remove("idle");
    }
    const edited = fields().filter(isEdited).map((each) => each.closest(".control"));
    const place = lastEdited?.closest(".control") ?? named.find((each) => edited.includes(each)) ?? named[0];
    if (isNew && place) {
      place.append(message);
      message.scrollIntoView({ behavior: "instant", block: "nearest" });
    }
  }

  Shiny.addCustomMessageHandler("play", (news) => {
    if (news.turn !== turn) return;
    if (news.form) takeForm(news.form);
    if (news.error) takeError(news.error);
    if (news.downloads) byId("play-downloads").innerHTML = news.downloads;
    if (news.result) {
      byId("play-result").innerHTML = news.result;
      report(news.status);
      message.remove();
      dim(shown, false);
    }
    for (const field of news.idle ? fields() : []) {
      field.closest(".control").classList.toggle("idle", news.idle.includes(field.dataset.key));
    }
  });

  function edited({ target: field, type }) {
    // Equations are sent when their box is left, and not while they are half written.
    if (field.type === "textarea" && type === "input") {
      waitFor("Apply the equations to see what they do.");
      state.edits = { ...state.edits, variables: null };
      field.addEventListener("blur", sendIfChanged, { once: true });
    } else {
      sendIfChanged({ target: field });
    }
  }

  function sendIfChanged({ target: field }) {
    if (JSON.stringify(editsNow()) === JSON.stringify(state.edits)) return;
    lastEdited = field;
    play(PAUSE_MILLISECONDS);
  }

  holder.addEventListener("input", edited);
  holder.addEventListener("change", edited);
  holder.addEventListener("submit", (event) => event.preventDefault());
  holder.addEventListener("reset", () => {
    waitFor("Resetting the controls…");
    setTimeout(play); // once the browser has done so
  });
  cells.addEventListener("change", () => open({}));
  scenarios.addEventListener("change", () => {
    byId("play-result").innerHTML = byId("play-downloads").innerHTML = "";
    listCells();
    open({});
  });

  for (const option of lessonOptions) {
    if (option.value !== state.scenario) option.remove();
  }

  starters.Playground = () => {
    if (offers(scenarios, state.scenario)) scenarios.value = state.scenario;
    else if (state.scenario) {
      leaveOut("scenario", state.scenario, "So were its settings.");
      Object.assign(state, { cell: undefined, edits: {} });
    }
    listCells();
    if (offers(cells, state.cell)) cells.value = state.cell;
    else if (state.cell) leaveOut("cell", state.cell);
    open(state.edits);
  };
}
