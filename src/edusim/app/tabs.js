// What the tabs share: the address, and the connection. The tabs' own scripts follow this one.

const byId = (id) => document.getElementById(id);
const ask = (input, value) => Shiny.setInputValue(input, value, { priority: "event" });
const offers = (select, value) => [...select.options].some((each) => each.value === value);

// The address names only the tab in view and its setting. The history keeps the rest for a reload.
const { tab, lesson, scenario, cell, ...edits } = Object.fromEntries(
  new URLSearchParams(location.search),
);
const isReload = Boolean(history.state);
const impliedTab = lesson ? "Lessons" : location.search && "Playground";
const state = history.state ?? { tab: tab ?? impliedTab, lesson, scenario, cell, edits };

function remember() {
  // Equations stay out of it, since a link may set only what has a range.
  const { variables, ...ranged } = state.edits;
  const settings = {
    Playground: { scenario: state.scenario, cell: state.cell, ...ranged },
    Lessons: { lesson: state.lesson },
  };
  const given = Object.entries({ tab: state.tab, ...settings[state.tab] });
  history.replaceState(state, "", `?${new URLSearchParams(given.filter(([, value]) => value))}`);
}

function announce(text) {
  const note = Object.assign(document.createElement("p"), { className: "alert alert-warning" });
  note.role = "alert";
  note.textContent = text;
  document.querySelector(".tab-content").before(note);
  return note;
}

// What the address asks for and the app does not offer is named until the visitor moves on.
function leaveOut(key, value, more = "") {
  const note = announce(`The address asks for ${key} = ${value}, which is not offered, and so was left out. ${more}`);
  document.addEventListener("change", () => note.remove(), { once: true });
}

const unfold = (part) => part.closest("details")?.setAttribute("open", "");

// The controls that a message speaks of.
const namedIn = (text, form) =>
  [...form.querySelectorAll("[data-name]")].filter((each) => text.includes(`“${each.dataset.name}”`));

function dim(part, isStale) {
  part.classList.toggle("stale", isStale);
  part.inert = isStale;
}

// A tab starts its work when it first comes into view.
const starters = {};

function enter(name) {
  state.tab = name;
  starters[name]?.();
  delete starters[name];
  remember();
}

$(document).one("shiny:sessioninitialized", () => {
  const links = [...document.querySelectorAll("#tab a")];
  const wanted = links.find((link) => link.dataset.value === state.tab);
  if (state.tab && !wanted) leaveOut("tab", state.tab);
  wanted?.click();
  enter((wanted ?? document.querySelector("#tab a.active")).dataset.value);
  $(links).on("shown.bs.tab", ({ target }) => enter(target.dataset.value));
});

$(document).on("shiny:disconnected", () => {
  announce("The app has stopped. Start it again with “edusim app”, and reload this page.").id = "stopped";
  dim(document.querySelector(".tab-content"), true);
});
