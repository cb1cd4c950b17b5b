"use strict";
// Trace text reaches the page only as text nodes, never as markup.
const { count, values, codes } = JSON.parse(document.getElementById("data").textContent);
const [form, rows, counter, more] = ["filters", "rows", "count", "more"].map((id) => document.getElementById(id));
const PAGE = 25;
const LINKS = {
  linked: "Every step was recorded.",
  matched: "Some steps were recovered from the values that they share.",
  inferred: "Only their order ties these steps together.",
};

values.verdict = values.verdict.map((verdict) => (verdict ?? "unreadable").toLowerCase());
values.model = values.labels.map((labels) => (Object.hasOwn(labels, "model") ? labels.model : null));
codes.model = codes.labels;

const cell = (name, row) => values[name][codes[name][row]];
const number = (n) => n.toLocaleString("en");
const visible = (text) =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (char) => `\\u{${char.codePointAt(0).toString(16)}}`);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean).map((child) => (typeof child === "string" ? visible(child) : child)));
  return made;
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
  return element("ol", "", ...steps);
}

function story(row) {
  const get = (name) => cell(name, row);
  const labels = Object.entries(get("labels")).map(([key, value]) => `${key}: ${value}`);
  const origin = [get("path") && `${get("path")}:${get("line")}`, get("started_at") && `${get("started_at")} UTC`];
  const others = get("landings").filter(({ seq }) => seq !== get("landing_seq"));
  const remarks = [
    get("verdict") === "landed" && LINKS[get("link")],
    get("verdict") === "attempted" && "Nothing landed.",
    others.length && `It also landed at ${others.map(({ seq, signal }) => `#${seq} (${signal})`).join(", ")}.`,
    get("agents_reached").length > 1 && `Agents reached: ${get("agents_reached").join(", ")}.`,
    get("error") && `Not read: ${get("error")}`,
  ];
  const about = element("p", "muted", [...origin, ...labels, ...(get("campaign") ?? [])].filter(Boolean).join(" · "));
  const body = element("td", "", about, path(get), element("p", "", remarks.filter(Boolean).join(" ")));
  body.colSpan = 6;
  return element("tr", "story", body);
}

function traceRow(row) {
  const opener = element("button", "", cell("trace_id", row) || "(no id)");
  opener.ariaExpanded = false;
  const verdict = cell("verdict", row);
  const rest = ["run", "model", "entry", "exit"].map((name) => element("td", "", cell(name, row)));
  for (const narrow of [opener, ...rest]) narrow.title = narrow.textContent;
  const made = element("tr", "trace", element("td", "", opener), element("td", `verdict ${verdict}`, verdict), ...rest);
  made.onclick = () => {
    const open = opener.ariaExpanded === "true";
    if (open) made.nextSibling.remove();
    else made.after(story(row));
    opener.ariaExpanded = !open;
  };
  return made;
}

// Filters test each distinct value once, and rows only look the answer up.
const SEARCHED = ["trace_id", "path", "run", "labels", "entry", "exit", "campaign", "passage", "excerpt", "values", "error"];
const selects = [...form.querySelectorAll("select")];
const flatten = (value) => (value && typeof value === "object" ? Object.values(value).join("\n") : (value ?? ""));
let haystacks, matching, shown;

function test(name, accepted) {
  const column = codes[name];
  return (row) => accepted[column[row]];
}

function filter() {
  const tests = selects
    .filter((select) => select.value)
    .map(({ name, value }) => test(name, values[name].map((held) => [held].flat().includes(value))));
  for (const word of form.search.value.toLowerCase().split(/\s+/).filter(Boolean)) {
    haystacks ??= SEARCHED.map((name) => values[name].map((value) => flatten(value).toLowerCase()));
    const anywhere = SEARCHED.map((name, at) => test(name, haystacks[at].map((text) => text.includes(word))));
    tests.push((row) => anywhere.some((passes) => passes(row)));
  }
  matching = [...Array(count).keys()].filter((row) => tests.every((passes) => passes(row)));
  shown = 0;
  rows.replaceChildren();
  showMore();
}

function showMore() {
  const next = matching.slice(shown, shown + Math.max(PAGE, shown));
  rows.append(...next.map(traceRow));
  shown += next.length;
  counter.textContent = matching.length ? `Showing ${number(shown)} of ${number(matching.length)}` : "No trace to show";
  more.hidden = shown === matching.length;
}

for (const select of selects) {
  const choices = [...new Set(values[select.name].flat())].filter(Boolean).sort();
  for (const choice of choices) select.append(new Option(visible(choice), choice));
  select.hidden = !choices.length;
}
for (const link of document.querySelectorAll('a[href="#traces"]')) {
  link.onclick = () => {
    form.search.value = "";
    for (const select of selects) {
      const wanted = link.dataset[select.name] ?? "";
      select.value = wanted;
      // All of its traces were left out, and an empty table must say so.
      if (select.value !== wanted) select.append(new Option(visible(wanted), wanted, false, true));
    }
    filter();
  };
}
form.oninput = filter;
form.onreset = () => setTimeout(filter);
form.onsubmit = (event) => event.preventDefault();
more.onclick = showMore;
filter();
