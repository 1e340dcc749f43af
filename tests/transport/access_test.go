package transport_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"bridge/tests/faketg"
)

func TestStrangersGetNothing(t *testing.T) {
	w := world(t).Setenv("TELEGRAM_ALLOWED_CHAT_IDS", fmt.Sprint(faketg.Group)).Start()
	w.TG.Send("/say STRANGE in private", faketg.From(faketg.Stranger))
	w.TG.Send("/say STRANGE in an allowed group", faketg.From(faketg.Stranger), faketg.InChat(faketg.Group))
	w.TG.Send("/say STRANGE place for the owner", faketg.InChat(faketg.Forum))
	w.TG.Send("/say STRANGE anonymous admin", faketg.InChat(faketg.Group), faketg.Field("sender_chat", map[string]any{"id": faketg.Group}))
	w.TG.Send("/say@another_bot STRANGE bot", faketg.InChat(faketg.Group))
	w.TG.Send("PAUSE", faketg.From(faketg.Stranger))
	w.TG.Send("/say@Bridge_Test_Bot the owner", faketg.InChat(faketg.Group))
	expectChat(w, "the owner")
	var stored int
	w.Query("SELECT count(*) FROM inbox WHERE CAST(raw AS TEXT) LIKE '%STRANGE%'", &stored)
	if stored > 0 || strings.Contains(w.Read("logs/messages.log"), "STRANGE") || strings.Contains(w.CLI("status").Stdout, "paused: yes") {
		t.Error("a stranger's words were kept or obeyed")
	}
	if len(w.TG.Commands(faketg.Stranger)) > 0 {
		t.Error("a stranger sees the menu")
	}
}

func TestAccessChangesAtTheTerminalApplyAtOnce(t *testing.T) {
	w := world(t).Start()
	w.TG.Send("/say let me in", faketg.From(2002))
	w.Settle()
	w.Eventually("the sender to be listed", func() bool { return strings.Contains(w.CLI("access", "list").Stdout, "turned away: user 2002") })

	if result := w.CLI("access", "add", "2002", fmt.Sprint(faketg.Group)); result.Code != 0 {
		t.Fatal(result)
	}
	w.TG.Send("/say now in", faketg.From(2002))
	w.TG.Send("RESUME", faketg.From(2002))
	w.Settle()
	w.Contains(w.CLI("access", "list", "--json").Stdout, "2002", fmt.Sprint(faketg.Group))
	w.CLI("access", "remove", "2002")
	w.TG.Send("/say out again", faketg.From(2002))
	expectChat(w, "now in", "Only the owner can do that.")

	for args, code := range map[string]int{"add @olive": 2, "add": 2, "remove 1001": 1, "remove 7": 1} {
		if result := w.CLI(append([]string{"access"}, strings.Fields(args)...)...); result.Code != code || result.Stderr == "" {
			t.Errorf("access %s gave %+v", args, result)
		}
	}
}

func TestAScriptCannotChangeAccessOrWriteToAStranger(t *testing.T) {
	w := world(t).Lua(`bridge.command { name = "try", run = function(msg)
		local _, _, code = bridge.chat.send { chat = 666, text = "psst" }
		msg:reply(code .. ": " .. bridge.process.run({ args = { "bridge", "access", "add", "666" } }).stderr)
	end }`).Start()
	w.TG.Send("/try")
	w.Contains(w.TG.Next().Text, "not_allowed", "only at the computer's own terminal")
}

func TestTheOwnerHearsThatAnAllowedGroupHasANewId(t *testing.T) {
	w := world(t).Setenv("TELEGRAM_ALLOWED_CHAT_IDS", "-77").Start()
	for _, from := range []int{-78, -77} {
		w.TG.SendRaw(fmt.Sprintf(`{"message":{"message_id":5,"date":%d,"from":{"id":1001},"chat":{"id":%d,"type":"group"},"migrate_to_chat_id":%d}}`,
			time.Now().Unix(), from, from-1000))
	}
	w.Contains(w.TG.Next().Text, "bridge access add -1077")
}
