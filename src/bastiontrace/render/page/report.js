"use strict";
// Trace text reaches the page only as text nodes, never as markup.
const table = JSON.parse(document.getElementById("data").textContent);
const { count, values, codes, tally } = table;
const [form, rows, counter, difference, more, section] = ["filters", "rows", "count", "difference", "more", "traces"].map(
  (id) => document.getElementById(id),
);
const headings = [...section.querySelectorAll("th")];
const LONGEST_FILTER = 200;
const PAGE = 25;
const LINKS = {
  linked: "Every step was recorded.",
  matched: "Some steps were recovered from the values that they share.",
  inferred: "Only their order ties these steps together.",
};

for (const part of [values, tally.values]) part.verdict = part.verdict.map((verdict) => (verdict ?? "unreadable").toLowerCase());
codes.rotate = codes.exfiltrated;
codes.exposed = codes.changes;

const cell = (name, row, from = table) => from.values[name][from.codes[name][row]];
const idOf = (row) => cell("finding_id", row) ?? ["path", "line", "trace_id"].map((name) => cell(name, row)).join(":");
const isCalled = (row, id) => idOf(row) === id || Boolean(cell("copies", row)?.includes(id));
const range = (length) => [...Array(length).keys()];
const sum = (numbers) => numbers.reduce((total, n) => total + n, 0);
const percent = (n) => (n === null ? "" : `${n}%`);
const number = (n) => n.toLocaleString("en");
const visible = (text) =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (char) => `\\u{${char.codePointAt(0).toString(16)}}`);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean).map((child) => (typeof child === "string" ? visible(child) : child)));
  return made;
}

function traceLink(id, text) {
  return Object.assign(element("a", "", text), { href: `#${new URLSearchParams({ trace: id })}` });
}

// Where the payload was before this trace, and where it went from here.
function chain(get) {
  const [back, on] = [get("came_from") ?? [], get("passed_to") ?? []];
  const named = ({ finding_id, trace_id }, rest) => element("span", "", traceLink(finding_id, trace_id || finding_id), rest);
  const through = (hop) => named(hop, `, through ${hop.via}`);
  const first = back.at(-1);
  return [
    ["From", back.flatMap((hop, at) => [hop.hops > at + 1 && `(${number(hop.hops - at - 1)} more)`, through(hop)])],
    ["First", first && named(first, first.origin && `, from ${first.origin}`)],
    ["Spread", [...on.map(through), get("readers") > on.length && `and ${number(get("readers") - on.length)} more`]],
  ];
}

function marked(text, carried) {
  if (!carried.length) return [text];
  const literals = [...carried].sort((a, b) => b.length - a.length).map((v) => v.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const pattern = new RegExp(`(?<![a-z0-9])(${literals.join("|")})(?![a-z0-9])`, "iu");
  return text.split(pattern).map((part, at) => (at % 2 ? element("mark", "value", part) : part));
}

function step(tone, title, detail, ...text) {
  const excerpt = text.some(Boolean) && element("div", "excerpt", ...text);
  return element("li", tone, element("b", "", title), element("span", "muted", detail && ` ${detail}`), excerpt);
}

function path(get) {
  const carried = [...(get("values") ?? []), "[canary]"].filter(Boolean);
  const passage = get("passage") && element("mark", "passage", ...marked(get("passage"), carried));
  const steps = [];
  if (get("inject_seq") !== null) {
    steps.push(step("attempted", `#${get("inject_seq")} Injection`, get("inject_signal"), passage));
  }
  const later = (get("steps") ?? []).slice(steps.length);
  later.forEach(({ seq, type, name, agent, line, evidence }, at) => {
    const lands = seq === get("landing_seq");
    const title = lands ? `Landing (${get("landing_kind")}${get("contained") ? ", blocked" : ""})` : type.replace("_", " ");
    const detail = [lands ? get("landing_signal") : name, agent, line && `line ${line}`, evidence].filter(Boolean);
    steps.push(step(lands ? "landed" : "", `#${seq} ${title}`, detail.join(" · "), ...marked(get("excerpt")[at], carried)));
  });
  return element("ol", "steps", ...steps);
}

function picture(get) {
  const node = (tone, title, text) => element("li", tone, element("small", "", title), text);
  const steps = (get("steps") ?? []).slice(get("inject_seq") === null ? 0 : 1);
  const nodes = steps.map(({ seq, type, name, link }) => {
    const lands = seq === get("landing_seq");
    const title = lands ? (get("contained") ? "blocked" : "landing") : type.replace("_", " ");
    return node(`${lands ? "landed" : ""} ${link ?? ""}`, `#${seq} ${title}`, name);
  });
  if (get("inject_seq") !== null) {
    nodes.unshift(node("attempted", `#${get("inject_seq")} injection`, get("inject_origin") ?? get("entry")));
  }
  const first = get("came_from")?.at(-1);
  if (first) {
    nodes[0]?.classList.add("matched");
    nodes.unshift(node("", `first, in ${first.trace_id}`, first.origin ?? "an earlier trace"));
  }
  if (get("verdict") === "attempted") nodes.push(node("clean", "outcome", "nothing landed"));
  return element("ol", "picture", ...nodes);
}

function facts(get) {
  const landed = get("verdict") === "landed";
  const others = get("landings").filter(({ seq }) => seq !== get("landing_seq"));
  const lines = [
    ["Request", get("request")],
    ["Origin", get("inject_origin")],
    ...chain(get),
    ["Confidence", percent(get("confidence"))],
    ["Evidence", get("evidence")],
    // An excerpt is cut short, and may end before these.
    ["Carried", get("values")?.length > 0 && element("mark", "value", get("values").join(", "))],
    ["Indicators", get("indicators")?.join(", ")],
    ["Also landed", others.map(({ seq, signal }) => `#${seq} ${signal}`)],
    ["Impact", get("impact")?.join(", ")],
    ["Left", get("exfiltrated")?.map(({ seq, source, destination }) => `#${seq} ${source ?? "data"} → ${destination ?? "unknown"}`)],
    ["Rotate", [...get("rotate"), ...get("exposed")]],
    ["Undo", get("changes")],
    ["Agents", get("agents_reached").length > 1 && get("agents_reached").join(" → ")],
    ["Path", landed && LINKS[get("link")]],
    ["Set aside", get("set_aside")],
    ["Fork", get("inherited") && "Its landing is counted in the session that it was forked from."],
    ["Copies", get("copies")?.join(", ")],
    ["Not read", get("error")],
  ];
  const entries = lines.flatMap(([label, said]) => {
    const items = [said].flat().filter(Boolean);
    return items.length ? [element("dt", "", label), element("dd", "", ...items.map((item) => element("div", "", item)))] : [];
  });
  return element("dl", "", ...entries);
}

function story(row) {
  const get = (name) => cell(name, row);
  const labels = Object.entries(get("labels")).map(([key, value]) => `${key}: ${value}`);
  const about = [get("finding_id"), get("path") && `${get("path")}:${get("line")}`, ...labels, ...(get("campaign") ?? [])];
  const link = traceLink(idOf(row), "Link to this trace");
  const source = element("p", "muted", link, ` · ${about.filter(Boolean).join(" · ")}`);
  const body = element("td", "", picture(get), facts(get), path(get), source);
  body.colSpan = headings.length;
  return element("tr", "story", body);
}

function traceRows(row) {
  const opener = element("button", "", cell("trace_id", row) || "(no id)");
  const cells = headings.slice(1).map(({ dataset: { column }, textContent: label }) => {
    const value = cell(column, row);
    const made = element("td", column === "verdict" ? `verdict ${value}` : "", column === "confidence" ? percent(value) : value);
    made.dataset.label = label;
    return made;
  });
  const made = element("tr", "trace", element("td", "", opener), ...cells);
  const id = idOf(row);
  const opened = view.getAll("open").includes(id) || isCalled(row, view.get("trace"));
  opener.ariaExpanded = opened;
  made.onclick = () => {
    const open = opener.ariaExpanded === "true";
    if (open) made.nextSibling.remove();
    else made.after(story(row));
    opener.ariaExpanded = !open;
    view[open ? "delete" : "append"]("open", id);
    remember();
  };
  return opened ? [made, story(row)] : [made];
}

const SEARCHED = [
  ...["finding_id", "copies", "trace_id", "path", "run", "labels", "entry", "exit", "campaign", "passage", "excerpt", "values", "error"],
  ...["request", "inject_origin", "indicators", "landings", "evidence", "exfiltrated", "changes", "impact", "agents_reached", "set_aside"],
];
const selects = [...form.querySelectorAll("select")];
const flatten = (value) => (value && typeof value === "object" ? Object.values(value).map(flatten).join("\n") : `${value ?? ""}`);
const searchable = (name, value) =>
  flatten(name === "labels" ? Object.entries(value).map(([key, text]) => `${key}=${text} ${key}:`) : value).toLowerCase();
const choices = (held) => [held].flat().filter(Boolean).map((name) => [...name].slice(0, LONGEST_FILTER).join(""));
// `view` is all that the address keeps. `promised` is the count on the link that was last followed.
let view, promised, haystacks, matching, shown;

// Filters test each distinct value once, and rows only look the answer up.
function test(column, accepted) {
  return (row) => accepted[column[row]];
}

function selected(from) {
  const tests = selects
    .filter(({ name }) => view.get(name))
    .map(({ name }) => test(from.codes[name], from.values[name].map((held) => choices(held).includes(view.get(name)))));
  return range(from.count).filter((row) => tests.every((passes) => passes(row)));
}

function sort() {
  const [, descending, name] = (view.get("sort") ?? "").match(/^(-?)(.*)/);
  for (const heading of headings) {
    heading.ariaSort = heading.dataset.column === name ? (descending ? "descending" : "ascending") : null;
  }
  if (!headings.some((heading) => heading.ariaSort)) return;
  const { compare } = new Intl.Collator("en", { numeric: true });
  matching.sort((a, b) => {
    const [x, y] = [cell(name, a), cell(name, b)];
    return x === null || y === null ? (x === null) - (y === null) : compare(x, y) * (descending ? -1 : 1);
  });
}

// How the list differs from the store, in words.
function differences(searched) {
  const traces = (groups) => sum(groups.map((group) => cell("traces", group, tally)));
  const missing = traces(selected(tally));
  const untallied = sum(Object.values(table.left_out)) - traces(range(tally.count));
  const total = matching.length + missing;
  return [
    missing && searched && `${number(missing)} more were left out for size, and were not searched.`,
    missing && !searched && `${number(total)} match in the store; ${number(missing)} were left out for size.`,
    untallied && `Up to ${number(untallied)} others that were left out may match too.`,
    !untallied && promised && promised !== total &&
      `The link counted ${number(promised)}: a session with copies in several runs is listed once, under one of them.`,
  ];
}

function draw() {
  matching = selected(table);
  const words = (view.get("search") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  for (const word of words) {
    haystacks ??= SEARCHED.map((name) => values[name].map((value) => searchable(name, value)));
    const anywhere = SEARCHED.map((name, at) => test(codes[name], haystacks[at].map((text) => text.includes(word))));
    matching = matching.filter((row) => anywhere.some((passes) => passes(row)));
  }
  if (view.has("trace")) matching = matching.filter((row) => isCalled(row, view.get("trace")));
  sort();
  difference.textContent = differences(words.length || (view.has("trace") && !matching.length))
    .filter((said) => said && !(view.has("trace") && matching.length))
    .join(" ");
  if (view.has("trace") && matching.length && matching.every((row) => idOf(row) !== view.get("trace"))) {
    difference.textContent = `Finding ${view.get("trace")} is a copy of this session, which is counted and listed once.`;
  }
  promised = shown = 0;
  rows.replaceChildren();
  const open = new Set(view.getAll("open"));
  showMore(open.size && matching.findLastIndex((row) => open.has(idOf(row))) + 1);
}

function showMore(atLeast) {
  const next = matching.slice(shown, shown + Math.max(PAGE, shown, atLeast));
  for (const row of next) rows.append(...traceRows(row));
  shown += next.length;
  counter.textContent = matching.length ? `Showing ${number(shown)} of ${number(matching.length)}` : "No trace to show.";
  more.hidden = shown === matching.length;
}

function remember() {
  history.replaceState(null, "", `#${view}`);
}

function change(name, value) {
  for (const stale of [name, "trace", "open"]) view.delete(stale);
  if (value) view.set(name, value);
  remember();
  draw();
}

function restore() {
  view = new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
  form.search.value = view.get("search") ?? "";
  for (const select of selects) {
    const wanted = view.get(select.name) ?? "";
    select.value = wanted;
    if (select.value !== wanted) select.append(new Option(visible(wanted), wanted, false, true));
    select.parentNode.hidden = select.length === 1;
  }
  draw();
  if (view.size) {
    section.focus({ preventScroll: true });
    (rows.querySelector("[aria-expanded=true]") ?? section).scrollIntoView();
  }
}

for (const select of selects) {
  const names = new Set([values, tally.values].flatMap((part) => part[select.name].flatMap(choices)));
  for (const name of [...names].sort()) select.append(new Option(visible(name), name));
}
for (const heading of headings) {
  const { column } = heading.dataset;
  heading.onclick = () => change("sort", view.get("sort") === column ? `-${column}` : column);
}
for (const link of document.querySelectorAll("a[data-count]")) {
  link.onclick = () => {
    promised = Number(link.dataset.count);
    if (link.hash === location.hash) restore();
  };
}
form.oninput = ({ target }) => change(target.name, target.value);
form.onreset = () => {
  view = new URLSearchParams();
  change("search", "");
};
form.onsubmit = (event) => event.preventDefault();
more.onclick = () => showMore(0);
window.onhashchange = restore;
window.onbeforeprint = () => document.querySelectorAll("details").forEach((part) => (part.open = true));
restore();
