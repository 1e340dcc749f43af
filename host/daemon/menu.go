package daemon

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"bridge/host/chat/access"
	"bridge/host/chat/telegram"
	"bridge/host/sys/backoff"
)

// Telegram's limits on the "/" menu.
const (
	maxMenu = 100
	maxHelp = 256
)

// setUpMenu keeps the "/" menu of each allowed chat in step with the scripts. Strangers see none.
func (d *Daemon) setUpMenu() {
	due := d.reloads()
	d.menuDue = due
	d.loops = append(d.loops, func(ctx context.Context) {
		shown := map[int64]string{}
		for {
			select {
			case <-due:
			case <-ctx.Done():
				return
			}
			for failures := 1; !d.showMenu(ctx, shown) && backoff.Sleep(ctx, backoff.Delay(failures, 5*time.Minute)); {
				failures++
			}
		}
	})
}

// showMenu updates the chats whose menu differs, and reports false if that is worth trying again.
func (d *Daemon) showMenu(ctx context.Context, shown map[int64]string) bool {
	menu := []telegram.Params{}
	for _, command := range d.scripts.Current().Commands {
		if command.Help != "" && len(menu) < maxMenu {
			menu = append(menu, telegram.Params{"command": command.Name, "description": fmt.Sprintf("%.*s", maxHelp, command.Help)})
		}
	}
	shipped := menu
	for _, id := range d.Access.All() {
		if menu = shipped; d.Access.May(id, access.Extensions) {
			menu = d.withAgentCommands(shipped, id)
		}
		if shown[id] == fmt.Sprint(menu) {
			continue
		}
		_, err := telegram.Ask(ctx, d.Telegram, "setMyCommands",
			telegram.Params{"commands": menu, "scope": telegram.Params{"type": "chat", "chat_id": id}})
		if err == nil {
			shown[id] = fmt.Sprint(menu)
		} else if status := telegram.AsError(err).Status; status != http.StatusBadRequest && status != http.StatusForbidden {
			return false
		}
	}
	return true
}
