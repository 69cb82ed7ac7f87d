// The notes, the tab bar, and the asking that keeps a live page up to date.

const NOTE_TONES = { news: "good", warning: "busy", mistake: "bad" };
let state = { books: [], notes: [], sources: [] };

// The address holds the tab that someone chose, so that reloading comes back to it.
function markTabChosen() {
  history.replaceState(null, "", `#${sheet.book}/${sheet.tab}`);
}

function chooseTab(book, tab) {
  const opening = openTab(book, tab);
  markTabChosen();
  return opening;
}

// The tab that was chosen, or else the first of those with rows that has the most charts.
function tabToShow() {
  for (const book of state.books) {
    const tab = book.tabs.find((one) => location.hash === `#${book.id}/${one.id}`);
    if (tab) return [book.id, tab.id];
  }
  const wanted = sheet.book ?? state.inUse?.[0];
  const book = state.books.find((one) => one.id === wanted) ?? state.books[0];
  return [book.id, fullestTab(book).id];
}

function fullestTab(book) {
  const candidates = book.tabs.filter((tab) => tab.used && tab.title !== state.statusTab);
  candidates.sort((one, other) => other.charts - one.charts);
  return candidates[0] ?? book.tabs[0];
}

function drawTabBar() {
  const ids = state.books.map((book) => book.id);
  $("books").hidden = ids.length < 2;
  redraw($("books"), ids, () => ids.map((id) => make("option", { value: id }, id)));
  $("books").value = sheet.book;
  const { tabs } = state.books.find((book) => book.id === sheet.book);
  const titles = tabs.map(({ id, title }) => ({ id, title }));
  redraw($("tabs"), [sheet.book, titles], () => titles.map(tabButton));
  for (const button of $("tabs").children) button.ariaSelected = button.tab === sheet.tab;
}

function tabButton({ id, title }) {
  return make("button", { role: "tab", tab: id, onclick: () => chooseTab(sheet.book, id) }, title);
}

function noteView({ title, lines, kind }) {
  const text =
    kind === "mistake"
      ? make("pre", {}, lines.join("\n"))
      : make("ul", {}, lines.map((line) => make("li", {}, line)));
  return make(`div.note.${NOTE_TONES[kind]}`, {}, make("strong", {}, title), text);
}

async function show(latest) {
  state = latest;
  redraw($("notes"), state.notes, (notes) => notes.map(noteView));
  if (!state.books.length) return;
  const [book, tab] = tabToShow();
  if (book !== sheet.book || tab !== sheet.tab) await openTab(book, tab);
  else if (show.revision !== latest.revision) await loadTab();
  show.revision = latest.revision;
  drawTabBar();
}

async function loadState() {
  try {
    await show(await ask("state"));
    Object.assign($("connection"), { textContent: "Live", className: "good" });
  } catch {
    Object.assign($("connection"), { textContent: "Not connected", className: "bad" });
  }
}

// Load again and again while the page is in sight. Whatever is slow is asked for less often,
// so that the page leaves most of the stack's time to the stack's own work.
async function keepLoading(load, milliseconds) {
  const began = performance.now();
  if (!document.hidden) await load().catch(() => {});
  const pause = Math.min(Math.max(milliseconds, 5 * (performance.now() - began)), 15000);
  setTimeout(keepLoading, pause, load, milliseconds);
}

$("books").onchange = () => {
  const book = state.books.find((one) => one.id === $("books").value);
  chooseTab(book.id, fullestTab(book).id);
};
$("add-tab").onclick = () => {
  Object.assign($("new-tab"), { hidden: !$("new-tab").hidden, value: "" }).focus();
};
$("new-tab").onkeydown = async ({ key, target }) => {
  if (key === "Escape") target.hidden = true;
  if (key !== "Enter") return;
  const tab = await ask("tab", { book: sheet.book, title: target.value.trim() });
  target.hidden = true;
  await loadState();
  await showRow({ book: sheet.book, tab, row: 0 });
};

if (SAVED) {
  show(SAVED.state);
} else {
  restorePayload();
  openPanel("events");
  keepLoading(loadState, 500);
  keepLoading(() => PANELS[openedPanel](), 1000);
  keepLoading(loadProblems, 5000);
}
