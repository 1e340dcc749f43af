package autostart

import (
	"strings"

	"bridge/host/ops/service"
	"bridge/host/sys/proc"
)

// kept are the variables that a self-started daemon takes from its caller, besides those that a service does.
const kept = `
	PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE LC_* XDG_* __CF_USER_TEXT_ENCODING
	DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS DBUS_SYSTEM_BUS_ADDRESS

	SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP OS COMPUTERNAME USERNAME USERDOMAIN USERPROFILE HOMEDRIVE
	HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES* PROGRAMW6432 PSMODULEPATH PROCESSOR_ARCHITECTURE

	BRIDGE_* TELEGRAM_BOT_TOKEN TELEGRAM_CHAT_ID TELEGRAM_ALLOWED_CHAT_IDS TELEGRAM_API_URL TELEGRAM_POLL_SECONDS
	TELEGRAM_BROKER_IDLE`

func environment(environ []string, programs map[string]string) []string {
	return proc.Only(environ, append(strings.Fields(kept), service.Needed(environ, programs)...))
}
