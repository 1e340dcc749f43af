-- /deploy asks first, and then calls a webhook with JSON. Put your own address in URL.

local URL = "http://localhost:9000/hooks/deploy"

bridge.command({
  name = "deploy",
  help = "Deploy a branch",
  owner = true,
  run = function(msg)
    local branch = msg.args ~= "" and msg.args or "main"
    local question = "Deploy " .. bridge.text.code(branch) .. "?"
    if bridge.ask({ text = question, choices = { "Yes", "No" }, owner = true }) ~= "Yes" then
      return
    end
    local response, problem = bridge.http.request({ url = URL, json = { branch = branch }, timeout = "10s" })
    if not response then
      return msg:reply("No deploy: " .. bridge.text.escape(problem or ""))
    end
    msg:reply(response.ok and "Deploying." or "The server answered " .. response.status .. ".")
  end,
})
