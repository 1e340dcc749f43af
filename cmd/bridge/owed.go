package main

import (
	"os"

	"bridge/host/agent/claude"
	"bridge/host/chat"
	"bridge/host/config"
	"bridge/host/sessions"
)

// oweReply arms the Stop hook of the Claude Code session, if any, that has just been handed a message.
func oweReply(session string, at chat.Place) {
	if debts, agent, ok := callerDebts(); ok {
		debt := sessions.Debt{Place: at, Session: session, Process: os.Getenv(claude.ProcessVar)}
		_ = debts.Owe(agent, debt) // the message counts for more than its safety net
	}
}

// settleReply disarms that hook.
func settleReply() {
	if debts, agent, ok := callerDebts(); ok {
		debts.Settle(agent)
	}
}

// settleParent does so for an MCP server, which outlives /clear and so cannot trust the session id that it began with.
func settleParent() {
	if debts, agent, ok := callerDebts(); ok {
		debts.Settle(agent)
		debts.SettleProcess(os.Getppid())
	}
}

func callerDebts() (debts sessions.Debts, agent string, ok bool) {
	paths, err := config.Locate()
	agent = os.Getenv(claude.SessionVar)
	return sessions.Debts{StateDir: paths.State}, agent, err == nil && agent != ""
}
