package main

import (
	"os"
	"time"

	"bridge/host/chat"
	"bridge/host/config"
	"bridge/host/hooks"
)

// oweReply arms the Stop hook of the Claude Code session, if any, that has just been handed a message.
func oweReply(session string, at chat.Place) {
	if debts, agent, ok := callerDebts(); ok {
		_ = debts.Owe(agent, hooks.Debt{Place: at, Session: session, Since: time.Now()}) // the message counts for more than its safety net
	}
}

// settleReply disarms that hook.
func settleReply() {
	if debts, agent, ok := callerDebts(); ok {
		debts.Settle(agent)
	}
}

func callerDebts() (debts hooks.Debts, agent string, ok bool) {
	paths, err := config.Locate()
	agent = os.Getenv(hooks.SessionVar)
	return hooks.Debts{StateDir: paths.State}, agent, err == nil && agent != ""
}
