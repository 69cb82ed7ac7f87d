// The panel in which a payload is pasted, previewed and sent.

const PAYLOAD_PARTS = ["source", "body", "content_type", "headers", "query"];
const TYPING_PAUSE_MILLISECONDS = 250;
const trial = { asked: 0, timer: null, occasion: null, fetchedFor: null };

function payload() {
  return Object.fromEntries(PAYLOAD_PARTS.map((part) => [part, $(part).value]));
}

function usePayload(given) {
  for (const part of PAYLOAD_PARTS) $(part).value = given[part];
  $("answer").replaceChildren();
  return loadTrial();
}

// A stored event has its query's values among its headers, each with a ? before its name.
function tryAgain(source, { body, contentType, headers }) {
  const query = new URLSearchParams();
  const lines = [];
  for (const [name, value] of Object.entries(headers)) {
    if (name.startsWith("?")) query.append(name.slice(1), value);
    else if (!name.startsWith(":")) lines.push(`${name}: ${value}`);
  }
  drawSources();
  usePayload({ source, body, content_type: contentType, headers: lines.join("\n"), query });
  openPanel("trying");
}

function drawSources() {
  if (!state.sources.length) return;
  const chosen = $("source").value;
  redraw($("source"), state.sources, (sources) =>
    sources.map(({ name }) => make("option", { value: name, selected: name === chosen }, name)),
  );
  const hasAddress = state.sources.find(({ name }) => name === $("source").value)?.provider;
  $("sample").disabled = !hasAddress;
  $("send").disabled = !hasAddress || !$("body").value.trim();
}

// Preview the payload if it, the configuration or a list that it looks in may have changed.
// Fetched answers are asked for by a click, so only the first two may put those aside.
async function loadTrial({ makesFetches = false } = {}) {
  drawSources();
  const given = JSON.stringify([payload(), state.settings]);
  const occasion = given + state.revision;
  if (!makesFetches && (trial.occasion === occasion || trial.fetchedFor === given)) return;
  Object.assign(trial, { occasion, fetchedFor: makesFetches ? given : null });
  const turn = ++trial.asked;
  let found = { fields: [] };
  if ($("body").value.trim()) {
    const question = { ...payload(), makes_fetches: makesFetches };
    found = await ask("preview", question).catch((error) => ({ error: error.message, fields: [] }));
  }
  if (turn !== trial.asked) return;
  const { fields, ...outcome } = found;
  redraw($("preview"), outcome, previewView);
  redraw($("preview-fields"), fields, fieldsView);
}

function previewView({ error, count, events }) {
  if (error) return make("p.box.bad", {}, error);
  if (!events) return make("p.empty", {}, "Paste a payload, or use a sample, to see its rows.");
  if (!count) return make("p.box.idle", {}, "There is no event in this payload.");
  const isPart = count > events.length;
  const rest = isPart && make("p.quiet", {}, `These are the first ${events.length} of ${count} events.`);
  return [make("h3", {}, "What it would make"), ...events.flatMap(previewedEvent), rest];
}

function previewedEvent(event) {
  if (event.waiting_for) {
    const onclick = () => loadTrial({ makesFetches: true });
    const text = `Its rows need the fetch ${event.waiting_for}, which calls the real API. `;
    return make("p.box.busy", {}, text, make("button", { onclick }, "Fetch it"));
  }
  const passedOver = Object.entries(event.passed_over);
  const others = event.count - event.rows.length;
  const isIgnored = !(event.count || event.held.length || event.messages.length);
  return [
    ...event.held.map((why) => make("p.box.bad", {}, `It would be held: ${why}`)),
    isIgnored && make("p.box.busy", {}, "No table takes it, so it would be ignored."),
    ...event.rows.map(rowView),
    others > 0 && make("p.quiet", {}, `It has ${others.toLocaleString()} more rows.`),
    ...passedOver.map(([table, why]) => make("p.quiet", {}, `No row in ${table}: ${why}`)),
    ...event.messages.map(messageView),
  ];
}

function messageView({ name, failure, text, body }) {
  if (failure) return make("p.box.bad", {}, `The message ${name} could not be sent: ${failure}`);
  return make("div", {}, make("h3", {}, `Message ${name}`), make("pre", {}, text ?? body));
}

function answerView({ status, body }) {
  const box = (tone, words) => make(`p.box.${tone}`, {}, `${words} `, make("code", {}, body));
  const hasAny = (outcome) => new RegExp(`"${outcome}": ?[1-9]`).test(body);
  if (status !== 200) return box("bad", `The receiver answered ${status}.`);
  if (hasAny("held")) return box("bad", "It is held. Events says why.");
  if (hasAny("accepted")) return box("good", "It is stored. Look for it under Events.");
  if (hasAny("duplicate")) return box("busy", "It had come before, so nothing is added.");
  return box("good", "The receiver answered 200.");
}

// The payload outlasts a reload of the page, unless it is too large for the browser to keep.
function restorePayload() {
  const kept = JSON.parse(sessionStorage.getItem("payload"));
  if (kept) {
    $("source").append(make("option", {}, kept.source));
    for (const part of PAYLOAD_PARTS) $(part).value = kept[part];
  }
  onpagehide = () => sessionStorage.setItem("payload", JSON.stringify(payload()));
}

$("trying").oninput = () => {
  $("answer").replaceChildren();
  drawSources();
  clearTimeout(trial.timer);
  trial.timer = setTimeout(loadTrial, TYPING_PAUSE_MILLISECONDS);
};
$("sample").onclick = async () => usePayload(await ask("sample", { source: $("source").value }));
$("send").onclick = async () => {
  const refused = (error) => make("p.box.bad", {}, error.message);
  $("answer").replaceChildren(await ask("send", payload()).then(answerView, refused));
};
