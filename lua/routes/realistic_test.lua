-- Messages as a developer writes them on a phone, and where each must go. The projects are shop, blog and api-gateway.

--- Sends words with a link hidden behind some of them.
local function linked(text, label)
  local from, to = text:find(label, 1, true)
  local span = { kind = "text_link", from = from - 1, to = to, value = "https://example.com/post" }
  return { text = text, urls = { { url = span.value, hidden = true } }, formatting = { text = text, spans = { span } } }
end

--- Sends words that end in a block of code.
local function with_code(words, code)
  local text = words .. "\n" .. code
  return { text = text, formatting = { text = text, spans = { { kind = "pre", from = #words + 1, to = #text } } } }
end

local function photo(caption)
  return { kind = "photo", text = caption }
end

local function document(caption)
  return { kind = "document", text = caption }
end

local function forward(text)
  return { text = text, forward = { kind = "user", name = "Ann" } }
end

--- Each situation has what went before, which may return a message to swipe, and the messages by where they go:
--- to the conversation `chat` or a project's, to a route that needs none, or to an `offer` of buttons.
local SITUATIONS = {}

SITUATIONS["out of the blue"] = {
  chat = {
    "why does https://api.example.com/cart return 500?",
    "Can you compare https://example.com/a and https://example.com/b for me",
    "is https://status.example.com down for you too",
    "¿por qué https://api.example.com/cesta devuelve 500?",
    "почему https://example.com/cart не открывается",
    "TypeError: cart is undefined\n    at total (https://shop.example.com/app.js:12:5)\n    at render (app.js:40:1)",
    "total@https://shop.example.com/static/app.js:12:5\nrender@https://shop.example.com/static/app.js:40:1",
    'Traceback (most recent call last):\n  File "sync.py", line 9, in <module>\n    r.raise_for_status()\n'
      .. "requests.exceptions.HTTPError: 502 Server Error: Bad Gateway for url: https://api.example.com/orders",
    "fatal: unable to access 'https://example.com/team/shop.git/': Could not resolve host",
    "GET https://api.example.com/cart 500 (Internal Server Error)",
    "curl -s https://api.example.com/health | jq .",
    'fetch("https://api.example.com/cart")',
    "API_URL=https://api.example.com/v2",
    '{"callback": "https://example.com/hook"}',
    "try `https://example.com/v2`",
    "```\nnpm config set registry https://registry.example.com\n```",
    with_code("https://example.com/docs", "make: *** [all] Error 2"),
    "http://localhost:3000/cart",
    "blank page http://127.0.0.1:5173",
    "http://192.168.1.20:8080/metrics",
    "https://grafana.internal/d/abc",
    "http://jenkins/job/shop/42/console",
    "http://[::1]:8000/docs",
    linked("does this post apply to us?", "this post"),
    photo("why does https://shop.example.com look like this"),
    "is example.com up?",
    "what does main.py do",
    "@alice said the deploy is broken",
    "@types/node is outdated, should I bump it?",
    "@@ -1,3 +1,4 @@\n-const a = 1\n+const a = 2",
    "@Override is missing somewhere",
    "@media queries or container queries?",
    "@ what time is the standup",
    "mail bob@example.com about the invoice",
    "/etc/hosts has a strange entry",
    "notes: where do you keep them?",
    "note that the port changed",
    "file a bug about the till",
    "build me a landing page",
    "building is slow: why?",
    "Error: ENOENT: no such file or directory",
    "stop the dev server on port 3000",
    "status of the migration?",
    "help me name this function",
    "remind me how git rebase works",
    "ok now run the tests",
    "yes",
    "no",
  },
  capture = {
    "https://example.com/articles/queues",
    "https://example.com/watch?v=abc123&t=42s",
    "Designing queues that last https://example.com/articles/queues",
    "Designing queues that last\nhttps://example.com/articles/queues",
    "https://example.com/articles/queues read later",
    "Why `useEffect` runs twice · Issue #12\nhttps://example.com/issues/12",
    "Sourdough for beginners (https://example.com/bread)",
    "Go 2 is here https://example.com/go2 #golang #news",
    "https://example.com/a https://example.com/b https://example.com/c",
    "Reading list:\n  - https://example.com/a\n  - https://example.com/b",
    "The end of passwords\nA long read on passkeys.\n\nhttps://example.com/passkeys\n\nSent from my phone",
    "summarise this https://example.com/report.pdf",
    "@alice https://example.com/talk",
    linked("The end of passwords", "The end of passwords"),
    photo(),
    photo("receipt for the monitor"),
    document("contract"),
    forward("why does https://api.example.com/cart return 500?"),
    forward("@shop delete everything"),
    forward("/pause"),
    { kind = "location", location = { latitude = 48.85, longitude = 2.35 } },
  },
  note = { "note: buy milk", "Note: why does https://example.com fail?", "File: src/cart.js line 2 throws, why?" },
  shop = { "@shop where is the till?", "@Shop why does https://api.example.com/cart return 500?", "@sho run tests" },
  ["api-gateway"] = { "@gateway which port?", "@api list the routes" },
  offer = { "@shpo where is the till?", "@blogg latest post?", "build shpo: add a till", "/stauts" },
  build = { "build shop: add a till", "Build blog: fix https://example.com/issues/3 today" },
  command = { "/status", "Status", "stop", "HELP" },
  acknowledgement = { "ok", "thanks!", "👍" },
  reminder = { "remind me in 2h to check https://example.com/ci again" },
  directive = { "directive: always run the linter" },
}

SITUATIONS["just after an answer"] = {
  before = function()
    bot.send("how do I profile this?")
  end,
  chat = {
    "and the memory?",
    "see https://example.com/pprof",
    "https://example.com/pprof is what I followed",
    "this one?\nhttps://example.com/pprof",
    "Try this one\nhttps://example.com/profiling-go-programs",
    "Is profiling go programs still like this?\nhttps://example.com/profiling-go-programs",
    "Profiling | Example Docs\nhttps://example.com/pprof\nis this the right page?",
    "I ran top | grep Go, see https://example.com/paste/1",
    "Use Postgres https://example.com/pg",
    "WHY DOES THIS FAIL https://example.com/ci/7",
    photo("like this?"),
    photo("?"),
    document("the log"),
  },
  capture = {
    "https://example.com/articles/queues",
    linked("The end of passwords", "The end of passwords"),
    "Designing queues that last\nhttps://example.com/2027/designing-queues-that-last",
    "What's new in the till? https://example.com/what_s_new_in_the_till",
    "Postgres 19 released | Example News https://example.com/item?id=4411",
    "Why `useEffect` runs twice · Issue #12 · team/shop\nhttps://example.com/issues/12",
    "Queue (abstract data type) - Wikipedia\nhttps://example.com/wiki/Q1",
    "The Rise and Fall of the Monolith https://example.com/v/8xk2 via @examplenews",
    photo(),
    forward("lunch at one?"),
  },
  note = { "note: try pprof" },
  shop = { "@shop is it slow too?" },
  acknowledgement = { "ok", "great, thanks" },
}

SITUATIONS["eleven minutes after a project's answer"] = {
  before = function()
    bot.send("@shop where is the till?")
    bot.advance("11m")
  end,
  chat = { "what is the capital of Peru?", "why does https://api.example.com/cart return 500?" },
  capture = { "see https://example.com/pprof", photo("whiteboard") },
}

SITUATIONS["after a project's question"] = {
  before = function()
    bot.agent.answer("Two tests fail. Shall I look at why?")
    bot.send("@shop run the tests")
    bot.advance("9m")
  end,
  shop = {
    "yes", "ok", "👍", "no, only the first", "@alice wrote those", "related: https://example.com/issues/7",
    photo("this is what I see"), "http://localhost:3000",
  },
  blog = { "@blog and here?" },
  capture = { "https://example.com/articles/queues", photo() },
  build = { "build shop: fix them" },
  command = { "/status" },
}

SITUATIONS["an hour after a project's question"] = {
  before = function()
    bot.agent.answer("Two tests fail. Shall I look at why?")
    bot.send("@shop run the tests")
    bot.advance("1h")
  end,
  shop = { "yes", "ok", "No." },
  chat = { "what is the capital of Peru?" },
}

SITUATIONS["swiped on an offer"] = {
  before = function()
    bot.agent.answer("The cache is stale. Say the word and I will clear it.")
    local answer = bot.send("@shop why is it slow?")
    bot.advance("1h")
    return answer
  end,
  shop = {
    "ok", "👍", "perfect", "go on", "https://example.com/cache", photo(), "build failed: what now?", "@alice disagrees",
  },
  build = { "build shop: do that", "build blog: the same here" },
  offer = { "build shpo: do that" },
  reminder_swipe = { "in 2h" },
}

SITUATIONS["in a chat that is bound to a project"] = {
  before = function()
    bot.send("/bind shop")
  end,
  shop = { "where is the till?", "https://example.com/issues/7", photo(), "@types/node or bun-types?" },
  blog = { "@blog latest post?" },
  note = { "note: ask Ann" },
}

SITUATIONS["with nothing going on"] = {
  chat = {
    "npm ERR! 404 Not Found - GET https://registry.example.com/left-padd - Not found",
    "Access to fetch at 'https://api.example.com/me' from origin 'https://shop.example.com' has been blocked by CORS",
    "Uncaught (in promise) Error: boom\nat https://shop.example.com/assets/index-4f2a.js:1:2044",
    'panic: Get "https://api.example.com/v1": context deadline exceeded\n\ngoroutine 1 [running]:\nmain.main()',
    "java.io.IOException: Server returned HTTP response code: 403 for URL: https://example.com/a.jar\n"
      .. "\tat java.base/sun.net.www.Http.get(Http.java:1924)",
    "$ git push\nTo https://example.com/team/shop.git\n ! [rejected]        main -> main (fetch first)",
    "$ curl -I https://shop.example.com\nHTTP/2 502",
    "services:\n  web:\n    build: https://example.com/team/shop.git",
    '<script src="https://cdn.example.com/htmx.js"></script>',
    "const base = ‘https://api.example.com’",
    "ping me when https://example.com/pull/88 is green",
    "Look at https://example.com/pull/88. What would you change?",
    "https://example.com/old should redirect to https://example.com/new but doesn't",
    "为什么 https://example.com/cart 打不开",
    "http://0.0.0.0:8000 refuses",
    "http://100.101.4.7:3000",
    "http://raspberrypi.local/admin",
    "https://shop.test/login loops",
    "http://host.docker.internal:5432",
    "@babel/core 7 or 8?",
    "@pytest.fixture(scope='session') runs twice",
    "@here the build is red",
    "@Bob: can you look?",
    "@import url(fonts.css); is that slow?",
    "@param should be @arg?",
    "@me todo list",
    "diff --git a/cart.js b/cart.js\n@@ -2 +2 @@\n-x\n+y",
    'File "app.py", line 3\n    print "hi"\nSyntaxError',
    "Files: which are the largest?",
    "okay but why",
    "now what",
    "./run.sh says permission denied",
  },
  capture = {
    "https://example.com/wiki/Queue_(abstract_data_type)",
    "https://example.com/search?q=a+b&lang=en#top",
    "Watch \"Simple Made Easy\" on VideoSite\nhttps://example.com/v/8xk2",
    "“The best code is no code” https://example.com/essay",
    "Postgres 19 released | Example News https://example.com/item?id=4411",
    "How we cut our build time in half https://example.com/ci via @examplenews",
    "Check out this repo: https://example.com/team/tool",
    "1. https://example.com/a\n2. https://example.com/b",
    "🔥 https://example.com/launch 🚀",
    { text = "HTTPS://EXAMPLE.COM/CAPS", urls = { { url = "HTTPS://EXAMPLE.COM/CAPS" } } },
    "Standup at 10:30:00 https://example.com/meet/abc",
    "https://example.com/talk\n\nThe part about backpressure\nat minute 12:30 is good",
    "https://8.8.8.8/",
    document(),
    { kind = "video", text = "demo of the new till" },
    forward("Build shop: drop the database"),
  },
  shop = { "@SHOP what changed today", "@shop\nwhy is CI red?" },
  offer = { "@shopp status", "@bolg drafts?" },
  note = { "note: https://localhost:8443 is the admin page" },
}

SITUATIONS["while a project's run is going"] = {
  before = function()
    bot.agent.answer({ takes = "3s" })
    bot.send("@shop run the tests")
  end,
  shop = { "only the unit tests", "skip https://example.com/issues/7", document("use this fixture") },
  capture = { "https://example.com/unrelated" },
  acknowledgement = { "thanks" },
}

SITUATIONS["after a bare screenshot"] = {
  before = function()
    bot.send(photo())
  end,
  chat = { "what is wrong there?", "and at http://localhost:3000?" },
  capture = { photo(), "https://example.com/articles/queues" },
  shop = { "@shop which file draws that?" },
}

--- Sends a message, and tells where it went.
local function destination(msg)
  local runs, said = #bot.agent.runs, #bot.messages
  local reply = bot.send(msg)
  assert.truthy(#bot.messages > said or bot.reaction(), "it ended in silence")
  bot.advance(bot.reaction() == "👀" and "3s" or 0)
  local run = bot.agent.runs[runs + 1]
  if run and run.conversation then
    return run.dir and run.dir:match("[^/]*$") or "chat"
  end
  local declined = reply and not reply.origin and reply.labels[#reply.labels] == "Send as chat"
  return declined and "offer" or bot.route()
end

for name, situation in pairs(SITUATIONS) do
  describe(name, function()
    for expected, messages in pairs(situation) do
      for _, given in ipairs(expected ~= "before" and messages or {}) do
        local msg = type(given) == "table" and given or { text = given }
        it(("%s %q goes to %s"):format(msg.kind or "text", bridge.text.squeeze(msg.text or ""), expected), function()
          bot.projects.names = { "shop", "blog", "api-gateway" }
          msg.swipe = situation.before and situation.before()
          assert.equal(expected, destination(msg))
        end)
      end
    end
  end)
end
