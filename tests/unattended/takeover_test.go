package unattended

import (
	"strings"
	"testing"

	"bridge/host/script/api"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// taken returns a paused bridge at whose keyboard a message in two parts has been taken.
func taken(t *testing.T) *harness.World {
	t.Parallel()
	w := harness.New(t).WithFakeAgent()
	w.CLI("pause")
	w.TG.Send("mine " + strings.Repeat("x", 4090))
	w.TG.Send("and its rest")
	w.Start().WaitStatus("a waiting run", func(s api.Status) bool { return len(s.Runs) == 1 })
	w.Contains(w.CLI("poll").Stdout, "mine", "and its rest")
	w.Settle()
	return w
}

func TestACrashJustAfterTakingDoesNotLetTheMessageRun(t *testing.T) {
	w := taken(t).Kill()
	w.Start().CLI("resume")
	notice := w.TG.WaitMessage("has had no answer")
	w.Settle()
	var runs int
	if w.Query("SELECT count(*) FROM runs", &runs); runs != 0 {
		t.Fatalf("there were %d runs", runs)
	}
	w.TG.Press(notice, "Retry")
	w.TG.WaitMessage("and its rest")
}

func TestARefusedSecondReplyLeavesTheMessageAnswered(t *testing.T) {
	w := taken(t)
	var id string
	w.Query("SELECT id FROM session_messages", &id)
	w.CLI("reply", "first")
	w.TG.WaitMessage("first")
	w.TG.Fail("sendMessage", faketg.Status(400, "Bad Request: no such luck"))
	w.Contains(w.CLI("reply", "--to", id, "second").Stderr, "no such luck")
	if left := strings.TrimSpace(w.CLI("poll", "--taken").Stdout); left != "[]" {
		t.Errorf("still unanswered: %.200s", left)
	}
}
