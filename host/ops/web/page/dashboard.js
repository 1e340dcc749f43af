"use strict";

// The key leaves the address bar at once. Storage, unlike a cookie, is this port's alone.
const key = new URLSearchParams(location.search).get("key");
localStorage.setItem("key", key);
history.replaceState(null, "", "/");

const STATE_EVERY = 1500, USAGE_EVERY = 30000, FEW_MESSAGES = 6;

// Building blocks. Strings only ever become text nodes.

const $ = id => document.getElementById(id);

function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag || "div");
  node.className = classes.join(" ");
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

// Changes only what differs, so that an update disturbs no selection, focus or open receipt.
function patch(parent, fresh) {
  fresh.forEach((node, i) => {
    const old = parent.childNodes[i];
    const shell = n => n.cloneNode(false);
    if (!old) parent.append(node);
    else if (node.nodeType === Node.ELEMENT_NODE && shell(old).isEqualNode(shell(node))) patch(old, [...node.childNodes]);
    else if (!old.isEqualNode(node)) old.replaceWith(node);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
}

const fill = (id, nodes) => patch($(id).querySelector(".body") ?? $(id), [...el("", nodes).childNodes]);
const list = (id, rows, ...hint) => fill(id, rows.length ? rows : el("p.empty", hint));
const note = (...parts) => el("p.note", parts.flat().filter(Boolean).join(" · "));
const code = text => el("code", text);
const pill = (text, tone = "") => el("span.pill." + tone, text);
const failed = why => pill(words(why), { stopped: "", taken: "", paused: "warn" }[why] ?? "bad");
const heading = (title, end) => el(".line", el("span.clip", title), end ?? el("span"));
const row = (title, end, ...details) => el(".row", heading(title, end), note(details));

function sized(node, side, part, whole) {
  node.style[side] = Math.min(100, whole ? 100 * part / whole : 0).toFixed(1) + "%";
  return node;
}

const track = (part, whole, tone = "") => el(".track." + tone, sized(el("i"), "width", part, whole));

// Numbers and times. Ages go by the computer's clock, whatever the phone's says.

let skew = 0;
const since = time => (Date.now() + skew - Date.parse(time)) / 1000;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const dollars = n => n > 0 && n < 0.005 ? "<$0.01" : "$" + n.toFixed(2);
const cost = usage => usage?.cost_usd && dollars(usage.cost_usd) + (usage.estimated ? " (estimate)" : "");
const plural = (n, word) => `${n} ${word}${n === 1 ? "" : "s"}`;
const words = name => name.replaceAll("_", " ");
const tokensOf = usage => usage.input + usage.output + usage.cache_read + usage.cache_write;

function span(seconds) {
  const minutes = Math.floor(seconds / 60), hours = Math.floor(minutes / 60);
  if (minutes < 1) return `${Math.max(0, Math.floor(seconds))} s`;
  if (hours < 1) return `${minutes} min`;
  if (hours < 24) return `${hours} h` + (minutes % 60 ? ` ${minutes % 60} min` : "");
  return `${Math.floor(hours / 24)} d` + (hours % 24 ? ` ${hours % 24} h` : "");
}

const ago = time => since(time) < 60 ? "just now" : span(since(time)) + " ago";
const ahead = time => since(time) >= 0 ? "due" : "in " + span(-since(time));
const moment = time => new Date(time).toLocaleString([], { weekday: "short", day: "numeric", month: "short", hour: "numeric", minute: "2-digit" });

// Health

const POLLING = {
  conflict: "Another program is taking the bot's messages",
  webhook: "A webhook is taking the bot's messages",
  unauthorized: "Telegram refuses the bot's token",
  stalled: "Telegram does not answer",
  unreachable: "Telegram cannot be reached",
  not_stored: "Messages cannot be stored",
};

function showHealth(label, tone, alerts) {
  $("health").className = "pill " + tone;
  fill("health", label);
  fill("alerts", alerts.filter(Boolean).map(([tone, title, ...text]) => el(".alert." + tone, el("b", title), el("p", text))));
}

function showStatus(status) {
  const { polling } = status, deaf = polling.state in POLLING;
  const [label, tone] = deaf ? ["Not receiving", "bad"] : status.send_error ? ["Not sending", "bad"] : status.paused ? ["Paused", "warn"]
    : status.script_error ? ["Scripts broken", "warn"] : polling.state === "ok" ? ["Healthy", "good"] : ["Starting", ""];
  showHealth(label, tone, [
    deaf && ["bad", POLLING[polling.state], `For ${span(since(polling.since))}. Run `, code("bridge doctor"), " on the computer."],
    status.send_error && ["bad", plural(status.unsent, "message") + " not sent yet", status.send_error],
    status.paused && ["warn", "Paused", "Nothing starts until you send ", code("RESUME"), "."],
    status.script_error && ["warn", "Your scripts do not load, so the last good ones run", el("pre", status.script_error)],
  ]);
  fill("about", "up " + span(since(status.started)));
  $("about").title = "Version " + status.version;
}

// Lists

function showNow({ status, messages, builds }) {
  const runs = (status.runs ?? []).map(run => row(
    messages.find(message => message.id === run.event)?.text || words(run.route),
    run.started ? pill("Running", "busy") : pill("Waiting"), run.route, span(since(run.started ?? run.queued))));
  list("now", [...runs, ...builds.filter(build => !build.finished).map(buildRow)], "Nothing is running or waiting.");
}

function buildRow(build) {
  const failure = build.run?.code, work = build.work;
  const state = build.asking ? pill("Needs you", "warn") : !build.finished ? build.started ? pill("Building", "busy") : pill("Waiting")
    : failure ? failed(failure) : pill("Done", "good");
  return row(build.task, state, `#${build.id} ${build.project}`,
    build.finished ? ago(build.finished) : span(since(build.started ?? build.queued)),
    work && plural(work.commits, "commit"), cost(build.run?.usage));
}

function outcome(message) {
  const failure = message.runs.at(-1)?.code, unsent = message.replies.find(reply => reply.state !== "sent");
  if (message.error) return pill("Error", "bad");
  if (state.status.runs?.some(run => run.event === message.id && !run.started)) return pill("Waiting");
  if (!message.done) return pill("Working", "busy");
  if (failure) return failed(failure);
  if (unsent) return unsent.state === "failed" ? pill("Not delivered", "bad") : pill("Sending", "warn");
  return pill(message.replies.length ? "Answered" : "Handled", "good");
}

function receipt(message) {
  const facts = [
    ["Received", moment(message.received), message.from && "from " + message.from, message.late && span(message.late) + " late"],
    ["Route", message.route, message.why],
    ["Retries", message.retries],
    ...message.runs.map(run => ["Run", run.model, run.waited >= 1 && "waited " + span(run.waited),
      run.finished ? "took " + span(since(run.started) - since(run.finished)) : "running", run.code && words(run.code),
      run.finished && compact(tokensOf(run.usage)) + " tokens", cost(run.usage)]),
    ...message.replies.map(reply => [reply.state === "sent" ? "Delivered" : "Not sent", reply.text, reply.error]),
    ["Error", message.error],
    ["Number", message.id],
  ];
  return el("dl", facts.map(([name, ...parts]) => parts.some(Boolean) && [el("dt", name), el("dd", parts.filter(Boolean).join(" · "))]));
}

const opened = new Set();
let allMessages = false;

function messageRow(message) {
  const tokens = message.runs.reduce((sum, run) => sum + tokensOf(run.usage), 0);
  const node = el("details.row", el("summary", heading(message.text || `(${message.kind ?? message.name})`, outcome(message)),
    note(ago(message.received), message.route, tokens && compact(tokens) + " tokens")), receipt(message));
  node.dataset.id = message.id;
  node.open = opened.has(message.id);
  node.ontoggle = () => node.open ? opened.add(message.id) : opened.delete(message.id);
  return node;
}

function showMessages() {
  const rows = state.messages.slice(0, allMessages ? undefined : FEW_MESSAGES).map(messageRow);
  if (state.messages.length > FEW_MESSAGES) {
    rows.push(el("button", allMessages ? "Show fewer" : "Show more"));
    rows.at(-1).onclick = () => { allMessages = !allMessages; showMessages(); };
  }
  list("messages", rows, "Write anything to your bot in Telegram. Each message appears here with its receipt: where it went, what it cost, and whether the answer arrived.");
}

function showTimers({ timers: page, schedules }) {
  const timers = page?.timers ?? [];
  const rows = [
    ...timers.map(timer => [timer.at, typeof timer.data?.text === "string" && timer.data.text || words(timer.handler)]),
    ...schedules.map(schedule => [schedule.next, words(schedule.name), "repeats"]),
  ].sort((a, b) => since(b[0]) - since(a[0])).map(([at, title, repeats]) => row(title, el("span.note", ahead(at)), moment(at), repeats));
  if (page?.total > timers.length) rows.push(el(".row.note", `and ${page.total - timers.length} later`));
  list("timers", rows, "None set. Try ", code("remind me in 2h to stretch"), ".");
}

function sessionRow(session) {
  const [label, tone] = { listening: ["Listening", "good"], busy: ["Working", "busy"], asking: ["Needs you", "warn"] }[session.state] ?? ["Away"];
  return row(session.name, pill(label, tone), session.questions?.[0]?.text.slice(0, 200) ?? "seen " + ago(session.seen),
    session.kept && plural(session.kept, "message") + " kept for it");
}

function terminalRow(terminal) {
  const [label, tone] = { busy: ["Working", "busy"], waiting: ["Needs you", "warn"] }[terminal.state] ?? ["Idle"];
  return row(terminal.name, pill(label, tone), "Terminal in " + terminal.dir, "for " + span(since(terminal.since)));
}

function showState() {
  showStatus(state.status);
  showNow(state);
  showMessages();
  list("builds", state.builds.filter(build => build.finished).reverse().map(buildRow),
    "None has finished. Send ", code("build PROJECT: task"), " to start one on its own branch.");
  list("sessions", state.sessions.filter(session => session.recent).map(sessionRow).concat((state.terminals ?? []).map(terminalRow)), "None connected. An agent in a terminal, or one that runs ", code("bridge ask"), " or ", code("bridge listen"), " appears here.");
  showTimers(state);
  list("errors", state.errors.map(fault => el(".row", el("pre", fault.error), note(ago(fault.at)))), "None.");
}

// Usage

function gauge(reading) {
  const name = { five_hour: "5-hour", seven_day: "Weekly" }[reading.window] ?? words(reading.window);
  const measured = reading.source === "agent";
  return el("", heading(name, el("span.figure", (measured ? "" : "≈") + Math.round(reading.percent) + "%")),
    track(reading.percent, 100, reading.percent >= 90 ? "bad" : reading.percent >= 75 ? "warn" : "busy"),
    reading.resets_at && note("Resets " + ahead(reading.resets_at)),
    note((measured ? "Reported " : "Scaled from your reading ") + ago(reading.at)));
}

function chart(usage) {
  const on = (days, date) => days.find(day => day.name === date)?.tokens.total_tokens ?? 0;
  const first = Date.parse(usage.since.slice(0, 10));
  const days = Array.from({ length: 7 }, (_, i) => {
    const date = new Date(first + i * 864e5), name = date.toISOString().slice(0, 10);
    const label = i === 6 ? "Today" : date.toLocaleDateString([], { weekday: "short", timeZone: "UTC" });
    return { label, all: on(usage.days, name), own: on(usage.bridge.days, name) };
  });
  const room = 1.18 * Math.max(...days.map(day => day.all)); // the tallest bar leaves room for its figure
  return el(".chart", days.map(({ label, all, own }) => {
    const node = el(".day", el(".plot", all && el("span", compact(all)), sized(el(".bar", sized(el("i"), "height", own, all)), "height", all, room)), label);
    node.role = "img";
    node.title = node.ariaLabel = `${label}: ${compact(all)} tokens, ${compact(own)} through the bridge`;
    return node;
  }));
}

function shares(title, rows, whole, tone) {
  const largest = rows.filter(([, tokens], i) => i === 0 || i < 4 && tokens.total_tokens >= whole.total_tokens / 200);
  return rows.length && [el("h3", title), largest.map(([name, tokens]) =>
    el(".share", heading(name || "unknown", el("span.note", compact(tokens.total_tokens))), track(tokens.total_tokens, whole.total_tokens, tone)))];
}

function showUsage() {
  const total = usage.total.total_tokens, own = usage.bridge.total.total_tokens;
  const stat = (figure, label) => el("", el(".figure", figure), note(label));
  fill("quota", usage.quota.length ? el(".gauges", usage.quota.map(gauge)) : el("p.empty",
    "Not measured. With a subscription, Claude Code reports it after a run. Or give a reading with ", code("bridge usage calibrate PERCENT"), "."));
  fill("week", [
    total ? [
      el(".stats", stat(compact(total), "in all"), stat(compact(usage.last_5_hours.total_tokens), "last 5 hours"),
        usage.runs.cost_usd && stat(dollars(usage.runs.cost_usd),
          "bridge, list prices" + (usage.runs.estimated_usd ? `, ${dollars(usage.runs.estimated_usd)} of it an estimate` : ""))),
      chart(usage),
      el(".legend.note", el("span", el("i.swatch.own"), "Through the bridge " + compact(own)), el("span", el("i.swatch"), "Other use " + compact(total - own))),
    ] : el("p.empty", "Claude Code's transcripts on this computer show no use in these days. Tokens are charted here by day, with the bridge's share."),
    usage.skipped_count && el("p.note", "Some transcripts could not be read in full, so this may be too low. ", code("bridge usage"), " names them."),
    (usage.problems ?? []).map(problem => note(problem)),
  ]);
  $("breakdown").hidden = !total;
  fill("breakdown", [
    shares("Projects", usage.projects.map(p => [p.name.split(/[\\/]/).pop(), p.tokens]), usage.total),
    shares("Models", usage.models.map(m => [m.name, m.tokens]), usage.total),
    shares("The bridge's routes", usage.routes.map(r => [r.name, r.total]), usage.bridge.total, "busy"),
  ]);
}

// Fetching. Nothing is asked for while the page is hidden, so the daemon then does nothing.

let state, usage, timer, asking = false, counting = false, countedAt = 0, countedRuns;

async function get(path) {
  const response = await fetch(path, { headers: { Authorization: "Bearer " + key }, signal: AbortSignal.timeout(path === "/state.json" ? 8000 : 120000) });
  if (response.status === 401) location.reload();
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// A count is dearer than the rest, so it is redone only when a run has ended or it has grown old.
async function count() {
  const runs = [...state.messages.flatMap(message => message.runs), ...state.builds].map(run => run.finished).filter(Boolean).sort().at(-1);
  if (counting || runs === countedRuns && Date.now() - countedAt < USAGE_EVERY) return;
  [counting, countedRuns] = [true, runs];
  try {
    usage = await get("/usage.json");
    showUsage();
  } catch (error) {
    if (!usage) for (const id of ["quota", "week"]) list(id, [], "Not counted: " + error.message);
  }
  [counting, countedAt] = [false, Date.now()];
}

async function refresh() {
  clearTimeout(timer);
  if (document.hidden || asking) return;
  asking = true;
  try {
    state = await get("/state.json");
    for (const name of ["messages", "builds", "sessions", "schedules", "errors"]) state[name] ??= [];
    skew = Date.parse(state.now) - Date.now();
    document.body.className = "";
    showState();
    count();
  } catch (error) {
    document.body.className = "offline";
    showHealth("Offline", "bad", [["bad", "The bridge does not answer", state && `This is how things stood ${ago(state.now)}. `,
      "The computer may be asleep, or the dashboard off. ", note(error.message)]]);
  }
  asking = false;
  timer = setTimeout(refresh, STATE_EVERY);
}

document.addEventListener("visibilitychange", refresh);
refresh();
