"use strict";
// Sorting, filtering and picking a panel. All that they show is in the page already, and is only moved or hidden.

const LONG_TABLE = 16;
// A browser takes seconds to lay out tens of thousands of rows, so a table holds more only when asked.
const ROWS_AT_ONCE = 1000;
const collator = new Intl.Collator(undefined, { numeric: true });

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// A cell's text, without the rank, the marks and the small print.
function textOf(cell) {
  const own = [...(cell?.childNodes ?? [])].filter(node => !["I", "MARK", "SMALL"].includes(node.nodeName));
  return own.map(node => node.textContent).join("").trim();
}

function numberIn(text) {
  return parseFloat(text.replace("−", "-").replace(/[,<]/g, ""));
}

// `way` is 1 or -1. Cells without a value come last either way.
function sorted(rows, column, isNumeric, way) {
  const entries = rows.map(row => {
    const text = textOf(row.cells[column]);
    return { row, text, number: isNumeric ? numberIn(text) : NaN, isEmpty: text === "" || text === "–" };
  });
  const order = (a, b) => (isNaN(a.number - b.number) ? collator.compare(a.text, b.text) : a.number - b.number);
  entries.sort((a, b) => a.isEmpty - b.isEmpty || way * order(a, b));
  return entries.map(entry => entry.row);
}

// A heading sorts upwards, then downwards, and then puts back the report's own order.
function addSorting(table, rows, reorder) {
  const headings = [...table.tHead.rows[0].cells];
  for (const [column, heading] of headings.entries()) {
    const button = element("button", { type: "button", title: "Sort by this column" });
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const next = { ascending: "descending", descending: "none" }[heading.getAttribute("aria-sort")] ?? "ascending";
      headings.forEach(each => each.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", next);
      const way = next === "ascending" ? 1 : -1;
      reorder(next === "none" ? rows : sorted(rows, column, heading.classList.contains("n"), way));
    });
  }
}

function explore(table) {
  const box = table.parentElement, body = table.tBodies[0], rows = [...body.rows];
  const input = element("input", { type: "search", placeholder: "Filter the rows" });
  const count = element("output");
  const showAll = element("button", { type: "button", textContent: "Show all" });
  const texts = new Map();
  let ordered = rows, most = ROWS_AT_ONCE;

  function holds(row, word) {
    if (!texts.has(row)) texts.set(row, [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase());
    return texts.get(row).includes(word);
  }

  function show() {
    const wanted = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = ordered.filter(row => wanted.every(word => holds(row, word)));
    const [some, all] = [found.length, rows.length].map(number => number.toLocaleString("en"));
    body.replaceChildren();
    found.slice(0, most).forEach(row => body.append(row));
    showAll.hidden = found.length <= most;
    count.value = wanted.length ? `${some} of ${all} rows` : "";
    if (found.length > most) count.value = `The first ${most.toLocaleString("en")} of ${some} rows`;
    box.classList.toggle("filtered", wanted.length > 0);
    box.scrollTop = 0;
  }

  addSorting(table, rows, order => {
    ordered = order;
    show();
  });
  if (rows.length <= LONG_TABLE) return;
  const bar = element("p", { className: "filter" });
  input.setAttribute("aria-label", "Filter the rows");
  input.addEventListener("input", show);
  showAll.addEventListener("click", () => {
    most = Infinity;
    show();
  });
  bar.append(input, count, showAll);
  box.before(bar);
  show();
}

// Each size has a card, a button and a strip of the curve.
function addPicking(cards) {
  const bar = element("p", { className: "sizes" });
  const buttons = cards.map(card => element("button", { type: "button", textContent: card.dataset.size }));
  const strips = cards.map(card => document.getElementById(`size-${card.dataset.size}`));
  const pick = chosen => {
    for (const [place, card] of cards.entries()) {
      card.hidden = place !== chosen;
      buttons[place].setAttribute("aria-pressed", place === chosen);
      strips[place].classList.toggle("picked", place === chosen);
    }
  };
  for (const place of cards.keys()) {
    buttons[place].addEventListener("click", () => pick(place));
    strips[place].addEventListener("click", () => pick(place));
  }
  bar.append(element("span", { textContent: "Pick a size, here or on the curve:" }), ...buttons);
  cards[0].before(bar);
  pick(cards.findIndex(card => !card.hidden));
}

for (const table of document.querySelectorAll("table:not(.matrix)")) {
  if (table.tBodies[0].rows.length > 2) explore(table);
}

const cards = [...document.querySelectorAll(".pick")];
if (cards.length > 1) addPicking(cards);

// For browsers in which the style sheet cannot unfold them.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details:not([open], .picture)")];
  folded.forEach(each => (each.open = true));
  addEventListener("afterprint", () => folded.forEach(each => (each.open = false)), { once: true });
});
