// Selecting cells, and typing in them. One text box lies over the selected cell and takes the keys.
// It is no part of the rows, so drawing those again never touches what is being typed.

const editor = $("editor");
const selection = {
  at: null, // its row and column
  isTyping: false,
  isAmending: false, // the typing began with text in the box, so arrows move within that
  was: null, // what the cell had when the typing began, if that is known
  tabbed: 0, // how many cells Tab has moved it, for Enter to go back by
};
const MOVES = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-20, 0],
  PageDown: [20, 0],
};
let lastChange = Promise.resolve();

function selectedCell() {
  return selection.at && $(idOf(selection.at));
}

function enteredIn(element) {
  return element?.cell.entered ?? element?.cell.text ?? "";
}

function select(at) {
  finishTyping();
  Object.assign(selection, { at, tabbed: 0 });
  editor.hidden = false;
  selectedCell()?.scrollIntoView({ block: "nearest", inline: "nearest" });
  placeEditor();
  editor.focus({ preventScroll: true });
}

function deselect() {
  finishTyping();
  selection.at = null;
  editor.hidden = $("cell-note").hidden = true;
  $("cell-name").textContent = $("cell-content").textContent = "";
}

function placeEditor() {
  const element = selectedCell();
  if (!element) return;
  const box = element.getBoundingClientRect();
  const grid = $("grid").getBoundingClientRect();
  editor.style.left = `${box.left - grid.left - 1}px`;
  editor.style.top = `${box.top - grid.top - 1}px`;
  editor.style.minWidth = `${box.width + 1}px`;
  editor.style.minHeight = `${box.height + 1}px`;
  editor.classList.toggle("over-frozen", !!element.closest("#head, .frozen"));
  const { letter } = sheet.view.columns.find((column) => column.index === element.at.column);
  $("cell-name").textContent = `${letter}${element.at.row + 1}`;
  $("cell-content").textContent = enteredIn(element);
  $("cell-note").textContent = element.cell.note ?? "";
  $("cell-note").hidden = !element.cell.note;
}

function move(down, right) {
  const { columns, height } = sheet.view;
  const place = columns.findIndex((column) => column.index === selection.at.column);
  const row = Math.min(Math.max(selection.at.row + down, 0), height - 1);
  select({ row, column: columns[place + right]?.index ?? selection.at.column });
}

function tabAlong(right) {
  const { at, tabbed } = selection;
  move(0, right);
  selection.tabbed = selection.at.column === at.column ? tabbed : tabbed + right;
}

function startTyping(text) {
  const element = selectedCell();
  selection.isTyping = true;
  selection.isAmending = text !== undefined;
  selection.was = !element || element.isUnsaved ? null : enteredIn(element);
  editor.classList.add("typing");
  if (text !== undefined) editor.value = text;
}

function stopTyping() {
  selection.isTyping = false;
  editor.classList.remove("typing");
  editor.value = "";
}

function finishTyping() {
  if (!selection.isTyping) return;
  const text = editor.value;
  stopTyping();
  if (text !== selection.was) enter(text, selection.was);
}

// Enter text in the selected cell. It shows at once, and comes back to the box if it is refused.
async function enter(text, was = null) {
  const { book, tab } = sheet;
  const { at } = selection;
  const element = selectedCell();
  if (element && element.cell.kind !== "checkbox") {
    Object.assign(element, { cell: { text }, isUnsaved: true });
    element.replaceChildren(make("span", {}, text));
  }
  if (element) element.parentElement.parentElement.drawn = "stale";
  try {
    await change("type", { text, was });
  } catch (error) {
    if (sheet.view) drawTab(); // as it was last seen, since a stack that is down sends no new view
    const canReturn = !selection.isTyping && sheet.book === book && sheet.tab === tab;
    toast(canReturn ? error.message : `${error.message} You had typed: ${text}`);
    if (!canReturn || !text) return;
    select(at);
    startTyping(text);
  }
}

// Ask for a change at the selected cell, after those before it, and then draw the tab again.
function change(name, details = {}) {
  const question = { book: sheet.book, tab: sheet.tab, ...selection.at, ...details };
  const done = lastChange.then(() => ask(name, question)).finally(loadTab);
  lastChange = done.catch(() => {});
  return done;
}

function keyWhileTyping({ key, altKey, shiftKey }) {
  const arrowsLeave = !selection.isAmending && !editor.value.startsWith("=");
  if (key === "Escape") stopTyping();
  else if (key === "Enter" && altKey) document.execCommand("insertText", false, "\n");
  else if (key === "Enter") move(shiftKey ? -1 : 1, -selection.tabbed);
  else if (key === "Tab") tabAlong(shiftKey ? -1 : 1);
  else if (key in MOVES && arrowsLeave) move(...MOVES[key]);
  else return false;
  return true;
}

function keyWhileSelected({ key, shiftKey }) {
  const element = selectedCell();
  if (key in MOVES) move(...MOVES[key]);
  else if (key === "Tab") tabAlong(shiftKey ? -1 : 1);
  else if (key === "Escape") deselect();
  else if (SAVED) return false;
  else if (key === " " && element?.cell.kind === "checkbox") element.firstChild.click();
  else if (key === "Enter" || key === "F2") startTyping(enteredIn(element));
  else if (key === "Delete" || key === "Backspace") enter("");
  else return false;
  return true;
}

editor.readOnly = !!SAVED;
editor.onkeydown = (event) => {
  if (event.isComposing) return;
  const handle = selection.isTyping ? keyWhileTyping : keyWhileSelected;
  if (handle(event)) event.preventDefault();
};
editor.oninput = () => {
  if (!selection.isTyping) startTyping();
};
editor.onblur = () => {
  if (document.hasFocus()) finishTyping(); // a look at another window does not end the typing
};
editor.onpaste = (event) => {
  if (selection.isTyping || SAVED) return;
  event.preventDefault();
  const text = event.clipboardData.getData("text/plain");
  if (text) change("type", { text, is_pasted: true });
};
editor.oncopy = (event) => {
  if (selection.isTyping) return;
  event.preventDefault();
  event.clipboardData.setData("text/plain", selectedCell()?.cell.text ?? "");
};
editor.oncut = (event) => {
  if (selection.isTyping || SAVED) return;
  event.preventDefault();
  event.clipboardData.setData("text/plain", enteredIn(selectedCell()));
  enter("");
};

$("grid").onmousedown = (event) => {
  const element = event.target.closest(".cell");
  if (!element) return;
  event.preventDefault(); // which would take the keys from the box
  markTabChosen();
  select(element.at);
  if (event.detail === 2 && !SAVED && element.cell.kind !== "checkbox") {
    startTyping(enteredIn(element));
  }
};
$("grid").onchange = ({ target }) => {
  if (target.type === "checkbox") enter(target.checked ? "TRUE" : "FALSE");
};
$("scroller").onscroll = placeEditor;
onbeforeunload = (event) => {
  if (selection.isTyping) event.preventDefault(); // so the browser asks first
};

$("add-rows").onclick = () => change("rows");
$("add-column").onclick = async () => {
  await change("column");
  select({ row: 0, column: sheet.view.columns.at(-1).index });
};
$("add-checkboxes").onclick = () => {
  if (selection.at) change("checkboxes");
  else toast("First select the cell where the checkboxes are to start.");
};
