// Works and measures each framed report, as a reader would, and leaves what it found as the text of this page.

function layoutOf(frame, all) {
  const page = frame.contentDocument, view = frame.contentWindow;
  const isClipped = text => {
    const inner = text.getBoundingClientRect(), outer = text.ownerSVGElement.getBoundingClientRect();
    return Math.max(outer.left - inner.left, inner.right - outer.right, outer.top - inner.top, inner.bottom - outer.bottom) > 2;
  };
  const size = text => parseFloat(view.getComputedStyle(text).fontSize) * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b);
  const isTooWide = each => each.scrollWidth > each.clientWidth + 1;
  return {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    scrolling: all(".scroll").filter(isTooWide).map(each => each.querySelector("thead").textContent),
    clipped: [...all("svg text").filter(isClipped), ...all(".pick, .spread, .picture, dt, dd, nav").filter(isTooWide)].map(each => each.textContent),
    smallest: Math.min(...all("svg text").map(size)),
    broken: brokenIn(page, JSON.parse(frame.dataset.names)),
  };
}

// The numbers, and those of `names`, that lie on more than one line.
function brokenIn(page, names) {
  const pattern = new RegExp([...names.map(RegExp.escape), "−?\\d[\\d,.]*\\d%?"].join("|"), "g");
  const walker = page.createTreeWalker(page.body, NodeFilter.SHOW_TEXT), range = page.createRange(), broken = [];
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.parentElement.closest("svg, script, tr:nth-child(n + 30)")) continue;
    for (const found of node.data.matchAll(pattern)) {
      range.setStart(node, found.index);
      range.setEnd(node, found.index + found[0].length);
      if (new Set([...range.getClientRects()].map(box => Math.round(box.top))).size > 1) broken.push(found[0]);
    }
  }
  return broken;
}

// Clicks whatever is on top at the middle of an element.
function click(target) {
  target.scrollIntoView({ block: "center", inline: "center" });
  const box = target.getBoundingClientRect();
  const hit = target.ownerDocument.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
  hit.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
}

function workTable(page) {
  const table = page.querySelector("#ranking table"), input = page.querySelector("#ranking input");
  const column = [...table.tHead.rows[0].cells].findIndex(cell => cell.textContent === "Gain");
  const gains = () => [...table.tBodies[0].rows].map(row => row.cells[column].firstChild.data);
  const opening = [gains().length, input.nextSibling.value];
  page.querySelector("#ranking .filter button").click();
  const orders = [gains()];
  for (let press = 0; press < 3; press++) {
    table.tHead.rows[0].cells[column].querySelector("button").click();
    orders.push(gains());
  }
  const type = text => {
    input.value = text;
    input.dispatchEvent(new Event("input"));
    return { shown: [...table.querySelectorAll("tbody th")].map(cell => cell.textContent), count: input.nextSibling.value };
  };
  return { opening, orders, typed: ["MAJOR-axis", "<img src=x onerror=\"document.title='ran'\">", ""].map(type) };
}

function workPanels(all) {
  const shown = () => all(".pick").filter(card => card.checkVisibility()).map(card => +card.dataset.size);
  const after = target => (click(target), shown());
  return { first: shown(), byCurve: all('[id^="size-"]').map(after), byButton: all(".sizes button").map(after) };
}

function workPicture(page) {
  const picture = page.querySelector(".picture");
  const state = () => [picture.querySelector("img").clientWidth, picture.querySelector("li").checkVisibility()];
  const before = state();
  picture.querySelector("summary").click();
  return [before, state()];
}

// Where the links and a wide table's first column are, once the page and the table are scrolled to their ends.
function afterScrolling(frame, all) {
  frame.contentWindow.scrollTo(0, 1e6);
  const wide = all(".scroll").filter(box => box.scrollWidth > box.clientWidth + 20);
  wide.forEach(box => (box.scrollLeft = 1e6));
  const drift = box => Math.round(box.querySelector("tbody th").getBoundingClientRect().left - box.getBoundingClientRect().left);
  return { links: all("nav")[0].getBoundingClientRect().top, firstColumns: wide.map(drift) };
}

function measure(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const view = { ...frame.dataset, width: +frame.width }, hasScript = view.mode !== "plain" && view.mode !== "print";
  view.folded = all("details > :not(summary)").filter(each => !each.checkVisibility()).length;
  view.controls = all("button, input").length;
  view.panels = workPanels(all);
  if (view.case === "photos" && view.mode !== "print") view.picture = workPicture(page);
  if (view.case === "spectra" && hasScript) view.table = workTable(page);
  view.rows = all("#ranking tbody tr").filter(row => row.checkVisibility()).length;
  all("details:not(.picture)").forEach(each => (each.open = true));
  all(".huge").forEach(each => (each.style.contentVisibility = "visible"));
  const style = each => frame.contentWindow.getComputedStyle(each);
  return {
    ...view,
    ...layoutOf(frame, all),
    ...afterScrolling(frame, all),
    title: page.title,
    fetched: frame.contentWindow.performance.getEntriesByType("resource").map(each => each.name),
    active: all("script, iframe, object, embed, link, [onerror], [onload]").length - 1,
    papers: [style(page.body).backgroundColor, ...all(".plot > svg > g > g:first-child > path").map(each => style(each).fill)],
    inks: [...new Set([style(page.body).color, ...all(".plot text").map(each => style(each).fill)])],
  };
}

onload = () => {
  const frames = [...document.querySelectorAll("iframe")];
  document.body.textContent = JSON.stringify(frames.map(measure));
};
