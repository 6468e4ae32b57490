// The tables: each is unpacked when first needed, and only one page of rows is in the document.
"use strict";
const PAGE_ROWS = 20;
const byId = (id) => document.getElementById(id);
const packed = [...document.querySelectorAll("script.packed")];
const names = [...byId("choice").options].map((option) => option.text);
const unpacked = [];
const view = { table: null, rows: [], start: 0, column: -1, direction: 1, request: 0 };

async function unpack(element) {
  const text = atob(element.textContent);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const lines = (await new Response(stream).text()).split("\n");
  const table = JSON.parse(lines[0]);
  table.cells = table.columns.map((_, c) => lines.slice(1 + c * table.rows, 1 + (c + 1) * table.rows));
  return table;
}

const load = (index) => (unpacked[index] ??= unpack(packed[index]));

// Rows with the query in a text cell, exact matches first. A number must match whole.
function matches(table, query) {
  const exact = [], partial = [];
  for (let row = 0; row < table.rows; row++) {
    let found = query ? null : partial;
    for (let c = 0; query && c < table.cells.length && found !== exact; c++) {
      const cell = table.cells[c][row];
      if (table.numeric[c]) {
        if (cell === query) found = partial;
      } else if (cell.toLowerCase().includes(query)) {
        found = cell.length === query.length ? exact : partial;
      }
    }
    found?.push(row);
  }
  return exact.concat(partial);
}

function sortRows() {
  const { table, column, direction } = view;
  if (column < 0) return;
  const cells = table.cells[column];
  if (table.numeric[column]) {
    const keys = Float64Array.from(cells, (cell) => direction * cell.replace("inf", "Infinity"));
    view.rows.sort((a, b) => isNaN(keys[a]) - isNaN(keys[b]) || keys[a] - keys[b] || a - b);
  } else {
    const order = new Intl.Collator("en", { numeric: true });
    view.rows.sort((a, b) => direction * order.compare(cells[a], cells[b]));
  }
}

function make(tag, children, properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function draw() {
  const { table, rows, start } = view;
  const look = (c) => ({ className: table.numeric[c] ? "number" : "" });
  const headings = table.columns.map((name, c) => {
    const heading = make("th", [make("button", [name])], { ...look(c), onclick: () => sortBy(c) });
    if (c === view.column) heading.ariaSort = view.direction > 0 ? "ascending" : "descending";
    return heading;
  });
  const page = rows.slice(start, start + PAGE_ROWS);
  const line = (row) => make("tr", table.cells.map((cells, c) => make("td", [cells[row]], look(c))));
  byId("table").tHead.replaceChildren(make("tr", headings));
  byId("table").tBodies[0].replaceChildren(...page.map(line));
  const [first, last, all] = [start + 1, start + page.length, rows.length].map((n) => n.toLocaleString("en"));
  byId("status").textContent = page.length ? `Rows ${first}–${last} of ${all}` : "No row matches";
  byId("back").disabled = start === 0;
  byId("on").disabled = start + PAGE_ROWS >= rows.length;
}

function sortBy(column) {
  Object.assign(view, { direction: column === view.column ? -view.direction : 1, column, start: 0 });
  sortRows();
  draw();
}

// Shows the chosen table. With `follow`, a search that misses it moves to a table that it hits.
async function show(follow) {
  const request = ++view.request;
  const query = byId("search").value.trim().toLowerCase();
  let index = byId("choice").selectedIndex;
  const hits = [];
  for (const each of query ? packed.keys() : [index]) hits[each] = matches(await load(each), query);
  if (follow && !hits[index].length && hits.some((rows) => rows.length)) {
    index = hits.findIndex((rows) => rows.length);
  }
  const table = await load(index);
  if (request !== view.request) return;
  byId("choice").selectedIndex = index;
  Object.assign(view, { column: table === view.table ? view.column : -1, table, rows: hits[index], start: 0 });
  sortRows();
  draw();
  const links = hits.flatMap((rows, other) => {
    const onclick = () => { byId("choice").selectedIndex = other; show(false); };
    const text = `${names[other]} (${rows.length.toLocaleString("en")})`;
    return other !== index && rows.length ? [make("button", [text], { onclick })] : [];
  });
  byId("elsewhere").replaceChildren(...(links.length ? ["Also in", ...links] : []));
  byId("note").textContent = packed[index].dataset.note;
}

let typing;
byId("search").oninput = () => { clearTimeout(typing); typing = setTimeout(show, 120, true); };
byId("choice").onchange = () => show(false);
byId("back").onclick = () => { view.start -= PAGE_ROWS; draw(); };
byId("on").onclick = () => { view.start += PAGE_ROWS; draw(); };
if (packed.length) show(false);
