// The panel of events, and the views of a row and of an event's fields.

const EVENTS_AT_A_TIME = 30;
const STATE_TONES = { written: "good", pending: "busy", held: "bad" };
const WHY_NO_ROWS = {
  pending: "Its rows are on their way.",
  ignored: "No table takes it.",
  suppressed: "It was taken for a repeat of an earlier event.",
  forgotten: "It has been erased.",
  split: "It was a batch, and each of its events is listed by itself.",
  written: "It changed no row.",
};
let eventLimit = EVENTS_AT_A_TIME;

// Each event keeps its element, so that one that is open stays open as newer ones arrive.
async function loadEvents() {
  const events = await ask("events", { limit: eventLimit });
  const list = $("event-list");
  const known = new Map([...list.children].map((element) => [element.path, element]));
  events.forEach((event, place) => {
    const element = known.get(event.path) ?? eventElement(event.path);
    known.delete(event.path);
    if (list.children[place] !== element) list.insertBefore(element, list.children[place] ?? null);
    element.event = event;
    redraw(element.firstChild, event, eventSummary);
  });
  for (const older of known.values()) if (!older.open) older.remove();
  $("no-events").hidden = events.length > 0;
  $("more-events").hidden = events.length < eventLimit;
  await Promise.all([...list.children].map(loadEvent));
}

function eventElement(path) {
  const element = make("details.item", { path }, make("summary"), make("div.inside"));
  element.lastChild.append(make("div"), make("div"));
  element.ontoggle = () => loadEvent(element);
  return element;
}

function eventSummary(event) {
  const outcome = event.tables.length ? `In ${event.tables.join(", ")}` : WHY_NO_ROWS[event.state];
  return [
    make(
      "div.line",
      {},
      make("strong", {}, event.source),
      make("code.grows", {}, event.id ?? "(no id)"),
      make("time.quiet", {}, timeOf(event.received_at)),
      pill(event.state, STATE_TONES[event.state] ?? "idle"),
    ),
    make("div.quiet.outcome", {}, event.reason ?? outcome),
  ];
}

async function loadEvent(element) {
  const occasion = JSON.stringify([element.event, state.revision, state.settings]);
  if (!element.open || element.loaded === occasion) return;
  element.loaded = occasion;
  const { rows, waitingFor, messages, ...payload } = await ask("event", { path: element.path });
  const [outcome, body] = element.lastChild.children;
  redraw(outcome, [rows, waitingFor, messages], () => [
    waitingFor && make("p", {}, `It is waiting for the fetch ${waitingFor}.`),
    ...rows.map(rowView),
    ...Object.entries(messages).map(([name, { state, reason }]) =>
      make("p", {}, `Message ${name}: ${state.replace("_", " ")}`, reason && ` (${reason})`),
    ),
  ]);
  redraw(body, payload, () => bodyView(element.event.source, payload));
}

function bodyView(source, payload) {
  if (!payload.body) return make("p.quiet", {}, "Its body is not kept.");
  const title = payload.isCut ? "The start of the body" : "The body as it came";
  const onclick = () => tryAgain(source, payload);
  return [
    ...fieldsView(payload.fields),
    make("details", {}, make("summary", {}, title), make("pre", {}, payload.body)),
    !payload.isCut && make("button", { onclick }, "Try this payload"),
  ];
}

function rowView({ tab, id, cells, place, archive }) {
  if (!cells) {
    const where = archive ? `in the archive ${archive}` : `not in ${tab} now`;
    return make("p", {}, `The row ${id} is ${where}.`);
  }
  const onclick = () => showRow(place);
  const link = place && make("button.plain", { onclick }, `Show row ${place.row + 1}`);
  const lines = cells.map(([header, text, note]) =>
    make("tr", {}, make("th", {}, header), make("td", {}, text, note && make("div.warn", {}, note))),
  );
  const heading = make("div.line", {}, make("h3.grows", {}, tab), link);
  return make("div.row-view", {}, heading, make("table", {}, lines));
}

function fieldsView(fields) {
  if (!fields.length) return [];
  const heading = make("h3", {}, "Fields ", make("span.quiet", {}, "Click one for its column."));
  return [heading, make("div.fields", {}, fields.map(fieldView))];
}

function fieldView({ depth, name, value, lines }) {
  const parts = [make("span.name", {}, name), make("span.value", {}, value)];
  const element = make(lines.length ? "button.field" : "div.field", {}, parts);
  element.style.paddingLeft = `${8 + 14 * depth}px`;
  if (!lines.length) return element;
  element.onclick = () => {
    const wasShown = element.nextSibling?.matches(".column-lines");
    element.parentElement.querySelector(".column-lines")?.remove();
    if (wasShown) return;
    element.after(make("div.column-lines", {}, lines.map(lineView)));
    element.nextSibling.scrollIntoView({ block: "nearest" });
  };
  return element;
}

function lineView({ section, line }) {
  const copy = make("button", {}, "Copy");
  copy.onclick = async () => {
    await navigator.clipboard.writeText(line);
    copy.textContent = "Copied";
  };
  const text = make("div.grows", {}, make("div.section", {}, section), make("code", {}, line));
  return make("div.line", {}, text, copy);
}

$("more-events").onclick = () => {
  eventLimit += EVENTS_AT_A_TIME;
  loadEvents();
};
