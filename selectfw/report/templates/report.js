"use strict";
// Sorting, filtering and picking a panel. All that they show is in the page already, and is only moved or hidden.

const LONG_TABLE = 16;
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
function addSorting(table, rows) {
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
      const body = table.tBodies[0];
      const ordered = next === "none" ? rows : sorted(rows, column, heading.classList.contains("n"), way);
      body.replaceChildren();
      ordered.forEach(row => body.append(row));
    });
  }
}

function addFilter(table, rows) {
  const input = element("input", { type: "search", placeholder: "Filter the rows" });
  const count = element("output");
  const bar = element("p", { className: "filter" });
  input.setAttribute("aria-label", "Filter the rows");
  bar.append(input, count);
  table.parentElement.before(bar);
  const textIn = row => [...row.cells].map(cell => textOf(cell) + " " + cell.textContent).join(" ").toLowerCase();
  let texts;
  input.addEventListener("input", () => {
    texts ??= rows.map(textIn);
    const wanted = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    rows.forEach((row, place) => (row.hidden = !wanted.every(word => texts[place].includes(word))));
    const shown = rows.filter(row => !row.hidden).length;
    count.value = wanted.length ? `${shown.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows` : "";
    table.parentElement.classList.toggle("filtered", wanted.length > 0);
  });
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
  const rows = [...table.tBodies[0].rows];
  if (rows.length > 2) addSorting(table, rows);
  if (rows.length > LONG_TABLE) addFilter(table, rows);
}

const cards = [...document.querySelectorAll(".pick")];
if (cards.length > 1) addPicking(cards);

// For browsers in which the style sheet cannot unfold them.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details:not([open], .picture)")];
  folded.forEach(each => (each.open = true));
  addEventListener("afterprint", () => folded.forEach(each => (each.open = false)), { once: true });
});
