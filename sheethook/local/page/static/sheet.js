// Draws the open tab. Only the blocks of rows that are near the window hold any cells.

const ROW_PIXELS = 21;
const MARGIN_PIXELS = 50; // the width of the rows' numbers

const sheet = {
  book: null,
  tab: null,
  view: null, // the latest from the stack, or null until the first has come
  near: new Set(), // the numbers of the blocks that are in or near the window
  asked: 0, // counts the requests for a view
  shown: 0, // the answers to the requests up to this one are out of date
};

const nearness = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      if (!target.isConnected) continue;
      if (isIntersecting) sheet.near.add(target.number);
      else release(target);
    }
    if (changes.some(({ target, isIntersecting }) => isIntersecting && !target.drawn)) loadTab();
  },
  { root: $("scroller"), rootMargin: "600px 0px" },
);

function release(block) {
  sheet.near.delete(block.number);
  if (!block.drawn) return;
  block.style.height = `${block.offsetHeight}px`;
  block.replaceChildren();
  block.drawn = null;
}

async function openTab(book, tab) {
  if (sheet.book === book && sheet.tab === tab) return;
  deselect();
  Object.assign(sheet, { book, tab, view: null, near: new Set([0]), shown: sheet.asked });
  nearness.disconnect();
  $("blocks").replaceChildren();
  redraw($("head"), null, () => []);
  drawCharts([]);
  $("scroller").scrollTo(0, 0);
  drawTabBar();
  await loadTab();
}

async function loadTab() {
  const { book, tab } = sheet;
  const turn = ++sheet.asked;
  const blocks = [...sheet.near];
  const view = SAVED ? SAVED.views[`${book}/${tab}`] : await ask("view", { book, tab, blocks });
  if (turn <= sheet.shown) return;
  Object.assign(sheet, { view, shown: turn });
  drawTab();
}

function drawTab() {
  const { view } = sheet;
  const widths = view.columns.map((column) => `${column.width}px`);
  $("grid").style.setProperty("--columns", `${MARGIN_PIXELS}px ${widths.join(" ")}`);
  $("grid").classList.toggle("gridlines", view.hasGridlines);
  $("head").classList.toggle("freezes", view.frozen.length > 0);
  redraw($("head"), [view.columns, view.frozen], () => [letters(), ...view.frozen.map(drawRow)]);
  $("scroller").style.scrollPadding = `${$("head").offsetHeight}px 0 0 ${MARGIN_PIXELS}px`;
  drawBlocks(view);
  drawCharts(view.charts);
  placeCharts();
  placeEditor();
}

function drawBlocks(view) {
  const blocks = $("blocks").children;
  const count = Math.ceil(view.height / view.blockRows);
  while (blocks.length > count) blocks[blocks.length - 1].remove();
  for (let number = blocks.length; number < count; number++) {
    const block = make("div", { number });
    block.style.height = `${view.blockRows * ROW_PIXELS}px`;
    $("blocks").append(block);
    nearness.observe(block);
  }
  for (const number of sheet.near) {
    const rows = view.blocks[number];
    if (!rows) continue;
    redraw(blocks[number], [view.columns, rows], () => rows.map(drawRow));
    blocks[number].style.height = "";
  }
}

function letters() {
  const names = sheet.view.columns.map((column) =>
    frozenIfItIs(make("div.letter", { role: "columnheader" }, column.letter), column),
  );
  return make("div.row", { role: "row" }, make("div.margin"), names);
}

function drawRow(row) {
  const margin = make("div.margin", { role: "rowheader" }, String(row.index + 1));
  const cells = row.cells.map((_, place) => drawCell(row, place));
  const element = make("div.row", { role: "row" }, margin, cells);
  if (row.px) element.style.gridTemplateRows = `${row.px}px`;
  return element;
}

function drawCell(row, place) {
  const cell = row.cells[place];
  const column = sheet.view.columns[place];
  const at = { row: row.index, column: column.index };
  const element = make("div.cell", { id: idOf(at), role: "gridcell", cell, at });
  Object.assign(element.style, cell.css);
  if (cell.kind) element.classList.add(cell.kind);
  if (cell.wrap === "WRAP") element.classList.add("wrapped");
  if (cell.note) element.title = cell.note;
  if (cell.kind === "checkbox") {
    const checked = cell.text === "TRUE";
    element.append(make("input", { type: "checkbox", checked, disabled: !!SAVED, tabIndex: -1 }));
  } else if (cell.text) {
    element.append(make("span", {}, cell.text));
    if (spills(cell)) element.firstChild.style.maxWidth = `${roomFor(row, place)}px`;
  }
  return frozenIfItIs(element, column);
}

// As in Sheets, text that starts at the left runs on over the empty cells beside it.
function spills(cell) {
  const startsAtLeft = (cell.css?.justifyContent ?? "start") === "start";
  return startsAtLeft && !cell.kind && (cell.wrap ?? "OVERFLOW_CELL") === "OVERFLOW_CELL";
}

function roomFor(row, place) {
  const { columns } = sheet.view;
  let room = columns[place].width - 4;
  for (let next = place + 1; next < columns.length; next++) {
    if (row.cells[next].text || row.cells[next].kind) break;
    room += columns[next].width;
  }
  return room;
}

function frozenIfItIs(element, column) {
  if (column.isFrozen) {
    element.classList.add("frozen");
    element.style.left = `${leftOf(column.index)}px`;
  }
  return element;
}

function leftOf(index) {
  const before = sheet.view.columns.filter((column) => column.index < index);
  return before.reduce((sum, column) => sum + column.width, MARGIN_PIXELS);
}

function idOf({ row, column }) {
  return `cell-${row}-${column}`;
}

function blockOf(row) {
  return $("blocks").children[Math.floor(row / sheet.view.blockRows)];
}

// How far down the grid a row is. For one that is not drawn, that is an estimate.
function topOf(row) {
  const { frozen, columns, blockRows } = sheet.view;
  if (row < frozen.length) return $("head").offsetHeight; // so that a chart is not under them
  const drawn = $(idOf({ row, column: columns[0].index }));
  if (drawn) return drawn.parentElement.offsetTop;
  return (blockOf(row)?.offsetTop ?? 0) + (row % blockRows) * ROW_PIXELS;
}

function placeCharts() {
  sheet.view.charts.forEach((chart, place) => {
    const { style } = $("charts").children[place];
    style.left = `${leftOf(chart.column) + chart.left}px`;
    style.top = `${topOf(chart.row) + chart.top}px`;
  });
}

// Scroll to a row, however far off it is, and select its first cell.
async function showRow({ book, tab, row }) {
  await chooseTab(book, tab);
  await loadTab();
  if (!sheet.view) return;
  $("scroller").scrollTo(0, topOf(row) - $("scroller").clientHeight / 2);
  select({ row, column: sheet.view.columns[0].index });
}

$("last-row").onclick = () => showRow({ ...sheet, row: (sheet.view?.used || 1) - 1 });
