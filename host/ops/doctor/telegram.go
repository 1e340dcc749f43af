package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"bridge/host/agent/runs"
	"bridge/host/chat/telegram"
	"bridge/host/control"
	"bridge/host/script/api"
)

const (
	tokenKey = "TELEGRAM_BOT_TOKEN"

	newToken     = "get the current token from @BotFather with /token, then run `bridge setup --again`"
	checkNetwork = "check the network, any proxy or firewall, this computer's date and TELEGRAM_API_URL"
	restart      = "restart the bridge: `bridge service install` does that for the service"

	clockWarning = time.Minute
	clockFailure = 10 * time.Minute
)

func (e *exam) telegram(ctx context.Context) []Finding {
	unasked := []Finding{skipped("webhook", "needs a working token"), skipped("clock", "needs a working token")}
	if e.Token == "" {
		return append([]Finding{failure("token", "no bot token is set", "run `bridge setup`")}, unasked...)
	}
	client := telegram.NewClient(e.APIURL, e.Token, e.Redact)
	defer client.Close()
	var found []Finding
	source := map[string]string{"environment": "the environment", ".env": e.Env}[e.Source(tokenKey)]
	if e.Shadowed(tokenKey) {
		found = append(found, warning("token", "the environment and .env hold different tokens, and the environment wins",
			"unset "+tokenKey+" in your shell to use the one in "+e.Env))
	}
	bot, err := telegram.Identify(ctx, client)
	if err == nil {
		return append(found, good("token", "@%s, from %s", bot.Username, source), webhook(ctx, client), e.clock(ctx))
	}
	problem := failure("token", err.Error(), checkNetwork)
	if telegram.AsError(err).BadToken() {
		problem = failure("token", "Telegram does not know the token from "+source, newToken)
	}
	return append(append(found, problem), unasked...)
}

func webhook(ctx context.Context, client telegram.API) Finding {
	info, err := telegram.Ask(ctx, client, "getWebhookInfo", nil)
	if err != nil {
		return failure("webhook", err.Error(), checkNetwork)
	}
	address := info.Get("url").String()
	if address == "" {
		return good("webhook", "none; updates waiting at Telegram: %d", info.Get("pending_update_count").Int())
	}
	host := "another server"
	if parsed, err := url.Parse(address); err == nil && parsed.Hostname() != "" {
		host = parsed.Hostname() // the rest of the address is often a secret
	}
	return failure("webhook", "a webhook sends this bot's messages to "+host,
		"stop the program that set it; the bridge removes it when it next polls. If it is not yours, /revoke the token with @BotFather")
}

// clock compares this computer's time with the Date header of an answer from the Bot API.
func (e *exam) clock(ctx context.Context) Finding {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	var theirs time.Time
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, e.APIURL+"/bot"+e.Token+"/getMe", nil)
	if err == nil {
		req.Close = true
		var resp *http.Response
		if resp, err = http.DefaultClient.Do(req); err == nil {
			_ = resp.Body.Close()
			theirs, err = http.ParseTime(resp.Header.Get("Date"))
		}
	}
	if err != nil { // its text holds the address
		return skipped("clock", "the Bot API server did not tell its time")
	}
	skew := time.Since(theirs).Round(time.Second)
	if skew.Abs() < clockWarning {
		return good("clock", "agrees with Telegram: %s", time.Now().Format("2006-01-02 15:04 MST"))
	}
	direction := "ahead of"
	if skew < 0 {
		direction = "behind"
	}
	found := warning("clock", fmt.Sprintf("%s %s Telegram's, so reminders and schedules will be off", skew.Abs(), direction),
		"turn on automatic time in the system's settings")
	if skew.Abs() >= clockFailure {
		found.State = Fail
	}
	return found
}

func (e *exam) owner(context.Context) []Finding {
	switch {
	case e.OwnerID != 0:
		return []Finding{good("owner", "user %d, in chat %d; further ids allowed: %d", e.OwnerID, e.ChatID, len(e.Allowed))}
	case e.ChatID != 0:
		return []Finding{failure("owner", "TELEGRAM_CHAT_ID is a group, and no user is its owner", "run `bridge setup`, or set BRIDGE_OWNER_ID")}
	}
	return []Finding{failure("owner", "the bot is not paired", "run `bridge setup`")}
}

// daemon asks the running daemon how it is doing, since a poll of our own would take its messages.
func (e *exam) daemon(ctx context.Context) (found []Finding) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var status api.Status
	switch err := control.Call(ctx, e.State, "status", nil, &status); {
	case errors.Is(err, control.ErrNotRunning):
		found = append(found, warning("polling", "the bridge is not running, so nothing is received", e.howToStart()))
	case err != nil:
		found = append(found, failure("polling", "the running bridge does not answer: "+err.Error(), restart))
	default:
		found = append(found, polling(status))
		if status.Version != e.version {
			found = append(found, warning("version", fmt.Sprintf("%s is running, and this is %s", status.Version, e.version),
				"if this replaced its program, it moves over once idle, or `bridge logs` says why not; otherwise "+restart))
		}
	}
	if status.SendError != "" {
		found = append(found, failure("sending", fmt.Sprintf("unsent messages: %d; %s", status.Unsent, status.SendError),
			"they are kept and retried; "+checkNetwork))
	}
	if runs.Paused(e.Paths) {
		found = append(found, warning("pause", "the bridge is paused, so no agent starts", "send RESUME to the bot"))
	}
	return found
}

func (e *exam) howToStart() string {
	if e.service.Installed {
		return "run `bridge service start`"
	}
	return "run `bridge run`, or `bridge service install` to keep it running"
}

func polling(status api.Status) Finding {
	health, advice := status.Polling, checkNetwork
	switch health.State {
	case telegram.Healthy:
		return good("polling", "process %d has been receiving since %s", status.PID, health.Since.Format(time.DateTime))
	case telegram.Starting:
		return warning("polling", "the first poll has had no answer yet", "run `bridge doctor` again in half a minute")
	case telegram.Conflict:
		advice = "another program polls with this token: stop it, or give it a bot of its own"
	case telegram.Webhook:
		advice = "stop the program that keeps setting a webhook on this bot"
	case telegram.Unauthorized:
		advice = newToken
	case telegram.NotStored:
		advice = "free some disk space; Telegram keeps the messages for 24 hours, and the bridge goes on by itself"
	}
	return failure("polling", fmt.Sprintf("%s since %s: %s", health.State, health.Since.Format(time.DateTime), health.Error), advice)
}
