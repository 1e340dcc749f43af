"use strict";

// The key leaves the address bar at once. Storage, unlike a cookie, is this port's alone.
const key = new URLSearchParams(location.search).get("key");
try {
  localStorage.setItem("key", key);
  history.replaceState(null, "", "/");
} catch {
  // Storage is blocked, so only the address can keep the key for a reload.
}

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

// Changes only what differs, so that an update disturbs no selection, focus or open row. A row keeps its node when
// others come or go above it.
function patch(parent, fresh) {
  const idOf = node => node?.dataset?.id, ids = new Set(fresh.map(idOf));
  for (const old of [...parent.childNodes]) if (idOf(old) && !ids.has(idOf(old))) old.remove();
  fresh.forEach((node, i) => {
    const shell = n => n.cloneNode(false), there = parent.childNodes[i];
    const old = idOf(node) ? [...parent.childNodes].find(other => idOf(other) === idOf(node)) : idOf(there) ? null : there;
    if (old !== there || !old) parent.insertBefore(old ?? node, there ?? null);
    if (!old) return;
    if (idOf(node) || node.nodeType === Node.ELEMENT_NODE && shell(old).isEqualNode(shell(node))) patch(old, [...node.childNodes]);
    else if (!old.isEqualNode(node)) old.replaceWith(node);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
}

const fill = (id, nodes) => patch($(id).querySelector(".body") ?? $(id), [...el("", nodes).childNodes]);
const list = (id, rows, ...hint) => fill(id, rows.length ? rows : el("p.empty", hint));
const note = (...parts) => el("p.note", parts.flat().filter(Boolean).join(" · "));
const code = text => el("code", text);
const pill = (text, tone = "") => el("span.pill." + tone, text);
const failed = why => pill({ steered: "Joined a run", taken: "Taken over", timeout: "Took too long" }[why] ?? words(why),
  { stopped: "", taken: "", steered: "", replaced: "", paused: "warn", refused: "warn" }[why] ?? "bad");
const needsYou = () => pill("Needs you", "warn");
const heading = (title, end) => el(".line", el("span.clip", title), end ?? el("span"));

// A row opens to show all of its title, and whatever `more` gives. That is asked for only then.
const opened = new Set();

function row(id, title, end, details, more = () => null) {
  const node = el("details.row", el("summary", heading(title, end), note(details)), opened.has(id) && more());
  node.dataset.id = id;
  node.open = opened.has(id);
  node.ontoggle = () => {
    if (node.open === opened.has(id)) return;
    opened[node.open ? "add" : "delete"](id);
    diffs.forEach((diff, build) => diff.error && diffs.delete(build)); // to try again
    showState();
  };
  return node;
}

function facts(...lines) {
  return el("dl", lines.map(([name, ...parts]) => parts.some(Boolean) && [el("dt", name), el("dd", parts.filter(Boolean).join(" · "))]));
}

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

function showStatus(status, needs) {
  const { polling } = status, deaf = polling.state in POLLING;
  const [label, tone] = deaf ? ["Not receiving", "bad"] : status.send_error ? ["Not sending", "bad"] : state.blocked ? ["Blocked", "bad"]
    : status.parked ? ["Not delivered", "bad"] : needs ? [`Needs you (${needs})`, "warn"] : status.paused ? ["Paused", "warn"]
    : status.script_error ? ["Scripts broken", "warn"] : polling.state === "ok" ? ["Healthy", "good"] : ["Starting", ""];
  document.title = (needs ? `(${needs}) ` : "") + "bridge";
  showHealth(label, tone, [
    deaf && ["bad", POLLING[polling.state], `For ${span(since(polling.since))}. Run `, code("bridge doctor"), " on the computer."],
    status.send_error && ["bad", plural(status.unsent, "message") + " not sent yet", status.send_error],
    state.blocked && ["bad", "You have blocked the bot", "No answer, reminder or notice reaches you. Unblock it in Telegram, and write to it."],
    status.parked && ["bad", plural(status.parked, "message") + " kept back", "Telegram did not take that. It is sent again when its chat writes to the bot."],
    status.paused && ["warn", "Paused", "Nothing starts until you send ", code("RESUME"), "."],
    status.script_error && ["warn", "Your scripts do not load, so the last good ones run", el("pre", status.script_error)],
  ]);
  fill("about", "up " + span(since(status.started)));
  $("about").title = "Version " + status.version;
}

// Lists

const isAsked = event => state.questions.some(question => question.event === event);
const asks = run => run.asks || isAsked(run.event);

// The chat's Markdown, as plain text.
const plain = text => text.replace(/^```.*\n?/gm, "").replace(/\*\*|`/g, "").replace(/\\([^\w\s])/g, "$1").trim();

function showNeeds() {
  const limit = outage => outage.code === "login" ? "The agent's login has expired" : "A usage limit holds all work";
  const rows = [
    ...state.questions.map(q => row("question " + q.event + q.since, plain(q.text), null, ["Answer in Telegram", "asked " + ago(q.since)])),
    ...state.outages.filter(o => !o.continues).map(o =>
      row("outage " + o.engine, limit(o), null, [o.engine, o.resets_at && "resets " + ahead(o.resets_at), "Continue is in Telegram"])),
    ...state.terminals.filter(t => t.state === "waiting").map(t => row("waiting " + t.name, t.name, null, ["Its terminal asks", ago(t.since)])),
  ];
  $("needs").hidden = !rows.length;
  $("needs").querySelector("h2").textContent = `Needs you (${rows.length})`;
  fill("needs", rows);
  return rows.length;
}

const stepText = step => `${step.tool} ${step.detail}`;

function steps({ steps, todo }) {
  return [
    todo && el("ul.todo", todo.map(entry => el("li." + entry.state, entry.text))),
    steps && el("ol.steps", steps.map(step => el("li", el("span.note", span(since(step.at))), code(stepText(step))))),
  ];
}

function showNow({ going, messages, builds }) {
  const rows = going.map(({ run, ...progress }) => {
    const build = builds.find(build => build.id === run.build), latest = progress.steps?.at(-1);
    const label = run.listens ? "In the background" : build ? "Building" : "Running";
    const end = asks(run) ? needsYou() : run.started ? pill(label, "busy") : pill("Waiting");
    return row(`run ${run.event} ${run.queued}`, build?.task || messages.find(message => message.id === run.event)?.text || words(run.route), end,
      [build ? `#${build.id} ${build.project}` : run.route, span(since(run.started ?? run.queued)), latest && stepText(latest).slice(0, 60)],
      () => [build && facts(["Branch", build.worktree.branch]), steps(progress)]);
  });
  list("now", rows, state.questions.length ? "Nothing else is running." : "Nothing is running or waiting.");
}

function buildState({ fate, run, work, check }) {
  if (fate) return pill(fate, fate === "discarded" ? "" : "good");
  if (run?.code) return failed(run.code);
  if (work?.problem) return pill("Not committed", "bad");
  if (check?.result === "failed") return pill("Check failed", "bad");
  return check?.result === "passed" ? pill("Checked", "good") : pill(work?.commits ? "Not checked" : "No change");
}

const diffs = new Map();

function diffOf(build) {
  const loaded = diffs.get(build.id);
  if (!loaded) {
    diffs.set(build.id, {});
    get("/diff.json?build=" + build.id).catch(error => ({ error })).then(diff => { diffs.set(build.id, diff); showState(); });
  }
  if (!loaded?.files) return note(loaded?.error ? "No diff: " + loaded.error.message : "Reading the diff…");
  const tone = { "+": "added", "-": "removed", "@": "note" };
  return [
    loaded.files.map(({ file, text }) => row(`file ${build.id} ${file.number}`, file.path, el("span.note", `+${file.insertions} −${file.deletions}`),
      [file.old_path && "was " + file.old_path, file.binary && "binary", file.secret && "secret", text === undefined && "too large to show"],
      () => text && el("pre.diff", text.split("\n").map(line => el("span." + (tone[line[0]] ?? ""), line + "\n"))))),
    loaded.total > loaded.files.length && note(`and ${loaded.total - loaded.files.length} more`),
  ];
}

function buildRow(build) {
  const { run, work, check } = build, cause = run?.detail || work?.problem;
  return row("build " + build.id, build.task, buildState(build),
    [`#${build.id} ${build.project}`, ago(build.finished), build.worktree.branch, work && plural(work.commits, "commit"), cost(run?.usage),
      cause?.slice(0, 80)],
    () => [
      facts(["Cause", cause], ["Check", check?.command, check ? words(check.result) : "none is set"], ["Commits", ...work?.subjects ?? []], ["Report", run?.text]),
      check?.output && el("pre.diff", check.output),
      work?.commits && diffOf(build),
    ]);
}

function outcome(message) {
  const run = state.going.map(going => going.run).find(run => run.event === message.id && !run.listens);
  const build = state.builds.findLast(build => build.event === message.id && build.finished);
  const failure = message.outcome ?? message.runs.at(-1)?.code;
  // A reaction counts only where it is all the answer.
  const said = message.replies.filter(reply => reply.kind !== "react");
  const unsent = (said.length ? said : message.replies.slice(-1)).find(reply => reply.state !== "sent");
  if (message.error) return pill("Error", "bad");
  if (isAsked(message.id) || run?.asks) return needsYou();
  if (run && !run.started) return pill("Waiting");
  if (run || !message.done) return pill("Working", "busy");
  if (build) return buildState(build);
  if (failure) return failed(failure);
  if (unsent) return unsent.state === "waiting" || unsent.state === "held" ? pill("Sending", "warn") : pill("Not delivered", "bad");
  if (!message.route && message.why) return pill(words(message.why));
  return pill(message.replies.length ? "Answered" : "Handled", "good");
}

function receipt(message) {
  return facts(
    ["Received", moment(message.received), message.from && "from " + message.from, message.late && span(message.late) + " late"],
    ["Route", message.route, message.why],
    ["Retries", message.retries],
    ...message.runs.map(run => ["Run", run.model, run.waited >= 1 && "waited " + span(run.waited),
      run.finished ? "took " + span(since(run.started) - since(run.finished)) : "running", run.code && words(run.code),
      run.finished && compact(tokensOf(run.usage)) + " tokens", cost(run.usage)]),
    ...message.replies.map(reply => [reply.state === "sent" ? "Delivered" : "Not sent", reply.text, reply.error]),
    ["Error", message.error],
    ["Number", message.id],
  );
}

let allMessages = false;

function messageRow(message) {
  const tokens = message.runs.reduce((sum, run) => sum + tokensOf(run.usage), 0);
  return row("message " + message.id, message.text || `(${message.kind ?? message.name})`, outcome(message),
    [ago(message.received), message.route, tokens && compact(tokens) + " tokens"], () => receipt(message));
}

function showMessages() {
  const rows = state.messages.slice(0, allMessages ? undefined : FEW_MESSAGES).map(messageRow);
  if (state.messages.length > FEW_MESSAGES) {
    rows.push(el("button", allMessages ? "Show fewer" : "Show more"));
    rows.at(-1).dataset.id = "more";
    rows.at(-1).onclick = () => { allMessages = !allMessages; showMessages(); };
  }
  list("messages", rows, "Write anything to your bot in Telegram. Each message appears here with its receipt: where it went, what it cost, and whether the answer arrived.");
}

function showTimers({ timers: page, schedules }) {
  const timers = page?.timers ?? [];
  const rows = [
    ...timers.map(timer => [timer.at, typeof timer.data?.text === "string" && timer.data.text || words(timer.handler),
      timer.paused ? "paused" : timer.every && "repeats"]),
    ...schedules.map(schedule => [schedule.next, words(schedule.name), "repeats"]),
  ].sort((a, b) => since(b[0]) - since(a[0])).map(([at, title, repeats]) => row("timer " + at + title, title, el("span.note", ahead(at)), [moment(at), repeats]));
  if (page?.total > timers.length) rows.push(el(".row.note", `and ${page.total - timers.length} later`));
  list("timers", rows, "None set. Try ", code("remind me in 2h to stretch"), ".");
}

function sessionRow(session) {
  const question = session.questions?.[0];
  const [label, tone] = { listening: ["Listening", "good"], busy: ["Working", "busy"] }[session.state] ?? ["Away"];
  return row("session " + session.name, session.name, question ? needsYou() : pill(label, tone),
    [question?.text.slice(0, 200) ?? "seen " + ago(session.seen), session.kept && plural(session.kept, "message") + " kept for it"]);
}

function terminalRow(terminal) {
  const end = terminal.state === "waiting" ? needsYou() : terminal.state === "busy" ? pill("Working", "busy") : pill("Idle");
  return row("terminal " + terminal.name, terminal.name, end, ["Terminal in " + terminal.dir, "for " + span(since(terminal.since))]);
}

function faultRow(fault) {
  const past = !state.status.script_error && since(state.edited) < since(fault.at);
  return row("error " + fault.error, fault.error.split("\n")[0].slice(0, 200), past ? pill("Edited since") : pill("Open", "bad"), ago(fault.at),
    () => el("pre.diff", fault.error));
}

function showState() {
  showStatus(state.status, showNeeds());
  showNow(state);
  showMessages();
  list("builds", state.builds.filter(build => build.finished).reverse().map(buildRow),
    "None has finished. Send ", code("build PROJECT: task"), " to start one on its own branch.");
  list("sessions", [...state.sessions.filter(session => session.recent).map(sessionRow), ...state.terminals.map(terminalRow)],
    "None connected. An agent in a terminal, or one that runs ", code("bridge ask"), " or ", code("bridge listen"), " appears here.");
  showTimers(state);
  list("errors", state.errors.map(faultRow), "None.");
  if (offline) showOffline();
}

function showOffline() {
  fill("about", "");
  showHealth("Offline", "bad", [["bad", "The bridge does not answer", state && `This is how things stood ${ago(state.now)}. `,
    "The computer may be asleep, or the dashboard off. ", offline.answered && note(offline.message)]]);
}

// Usage

function gauge(reading) {
  const name = reading.window.split(/[:/]/).map(part => ({ five_hour: "5-hour", seven_day: "Weekly" })[part] ?? words(part)).join(" · ");
  const measured = reading.source === "agent";
  return el("", heading(name, el("span.figure", (measured ? "" : "≈") + Math.round(reading.percent) + "%")),
    track(reading.percent, 100, reading.percent >= 90 ? "bad" : reading.percent >= 75 ? "warn" : "busy"),
    reading.resets_at && note("Resets " + ahead(reading.resets_at)),
    note((measured ? "Reported " : "Scaled from your reading ") + ago(reading.at)));
}

function chart(usage) {
  const on = (days, date) => days.find(day => day.name === date)?.tokens.total_tokens ?? 0;
  const first = Date.parse(usage.since.slice(0, 10)); // 168 hours ago, so the first day is there in part
  const days = Array.from({ length: 8 }, (_, i) => {
    const date = new Date(first + i * 864e5), name = date.toISOString().slice(0, 10);
    const label = i === 7 ? "Today" : date.toLocaleDateString([], { weekday: "short", timeZone: "UTC" });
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
  const rest = rows.slice(largest.length);
  if (rest.length) largest.push([rest.length === 1 ? rest[0][0] : `${rest.length} others`, { total_tokens: rest.reduce((sum, [, tokens]) => sum + tokens.total_tokens, 0) }]);
  return rows.length && [el("h3", title), largest.map(([name, tokens]) =>
    el(".share", heading(name || "unknown", el("span.note", compact(tokens.total_tokens))), track(tokens.total_tokens, whole.total_tokens, tone)))];
}

function showUsage() {
  const total = usage.total.total_tokens, own = usage.bridge.total.total_tokens;
  const stat = (figure, label) => el("", el(".figure", figure), note(label));
  fill("quota", usage.quota.length ? el(".gauges", usage.quota.map(gauge)) : el("p.empty",
    "Not measured. With a subscription, the agent reports it after a run. Or give a reading with ", code("bridge usage calibrate PERCENT"), "."));
  fill("week", [
    uncounted && el("p.stale", `Counted ${ago(usage.now)}. The latest count failed` + (uncounted.answered ? ": " + uncounted.message : ".")),
    total ? [
      el(".stats", stat(compact(total), "in all"), stat(compact(usage.last_5_hours.total_tokens), "last 5 hours"),
        usage.runs.cost_usd && stat(dollars(usage.runs.cost_usd),
          "bridge, list prices" + (usage.runs.estimated_usd ? `, ${dollars(usage.runs.estimated_usd)} of it an estimate` : ""))),
      chart(usage),
      el(".legend.note", el("span", el("i.swatch.own"), "Through the bridge " + compact(own)), el("span", el("i.swatch"), "Other use " + compact(total - own))),
    ] : el("p.empty", "The agents' transcripts on this computer show no use in these days. Tokens are charted here by day, with the bridge's share."),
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

let state, usage, offline, uncounted, timer, asking = false, counting = false, countedAt = 0, countedRuns;

async function get(path) {
  const response = await fetch(path, { headers: { Authorization: "Bearer " + key }, signal: AbortSignal.timeout(path === "/state.json" ? 8000 : 120000) });
  if (response.status === 401) location.reload();
  if (!response.ok) throw Object.assign(new Error(await response.text()), { answered: true });
  return response.json();
}

// A count is dearer than the rest, so it is redone only when a run has ended or it has grown old.
async function count() {
  const runs = [...state.messages.flatMap(message => message.runs), ...state.builds].map(run => run.finished).filter(Boolean).sort().at(-1);
  if (counting || runs === countedRuns && Date.now() - countedAt < USAGE_EVERY) return;
  [counting, countedRuns] = [true, runs];
  try {
    [usage, uncounted] = [await get("/usage.json"), null];
  } catch (error) {
    uncounted = error;
  }
  if (usage) showUsage();
  else for (const id of ["quota", "week"]) list(id, [], "Not counted" + (uncounted.answered ? ": " + uncounted.message : "."));
  [counting, countedAt] = [false, Date.now()];
}

async function refresh() {
  clearTimeout(timer);
  if (document.hidden || asking) return;
  asking = true;
  try {
    [state, offline] = [await get("/state.json"), null];
    for (const name of ["messages", "builds", "sessions", "terminals", "schedules", "errors", "questions", "outages"]) state[name] ??= [];
    skew = Date.parse(state.now) - Date.now();
  } catch (error) {
    offline = error;
  }
  document.body.className = offline ? "offline" : "";
  if (offline) showOffline();
  else { showState(); count(); }
  asking = false;
  timer = setTimeout(refresh, STATE_EVERY);
}

document.addEventListener("visibilitychange", refresh);
refresh();
