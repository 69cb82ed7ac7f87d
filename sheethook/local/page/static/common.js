// What all the scripts use. They share one scope, in the order that document.py gives.
// No script parses HTML: whatever comes from the stack is added to the page as text.

const $ = (id) => document.getElementById(id);

// A saved copy has all its content here. A live page has null.
const SAVED = JSON.parse($("saved").textContent);

// Make an element, as in make("p.quiet", { title }, "text"). Children that are false are left out.
function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

// Ask the stack, and return its answer or throw its reason.
async function ask(name, question = {}) {
  const headers = { "Content-Type": "application/json" };
  const body = JSON.stringify(question);
  const reply = await fetch(`/page/${name}`, { method: "POST", headers, body }).catch(() => {
    throw new Error("Nothing answers. Is sheethook dev running?");
  });
  const answer = await reply.json().catch(() => ({}));
  if (!reply.ok) throw new Error(answer.error ?? `The stack answered ${reply.status}.`);
  return answer;
}

// Fill an element from some data, unless it shows that already. What is open or selected then stays.
function redraw(element, data, draw) {
  const key = JSON.stringify(data);
  if (element.drawn === key) return;
  element.drawn = key;
  element.replaceChildren(...[draw(data)].flat().filter(Boolean));
}

function toast(text) {
  $("toast").textContent = text;
  $("toast").hidden = false;
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => ($("toast").hidden = true), 8000);
}

addEventListener("unhandledrejection", (event) => toast(event.reason.message));

function pill(text, tone) {
  return make(`span.pill.${tone}`, {}, text);
}

// The time of day, with the date unless that is today's.
function timeOf(seconds) {
  const moment = new Date(seconds * 1000);
  const isToday = moment.toDateString() === new Date().toDateString();
  return isToday ? moment.toLocaleTimeString() : moment.toLocaleString();
}
