package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bridge/host/agent"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
	"bridge/tests/must"
)

func TestOnlyLiveSessionsOfPeopleAreTerminals(t *testing.T) {
	self := proc.Self()
	live := fmt.Sprintf(`"procStart":"%d","startedAt":%d,"kind":"interactive"`, self.Started, time.Now().UnixMilli())
	for record, want := range map[string]string{
		`{` + live + `,"entrypoint":"cli","status":"waiting"}`:         agent.Waiting,
		`{` + live + `,"entrypoint":"claude-vscode","status":"shell"}`: agent.Idle,
		`{` + live + `,"entrypoint":"sdk-cli","status":"busy"}`:        "",
		`{"procStart":"1","startedAt":1,"kind":"interactive"}`:         "", // its id has passed to this process
		`{` + live: "",
	} {
		dir, got := t.TempDir(), ""
		for _, name := range []string{fmt.Sprint(self.PID, ".json"), "2147483646.json", "other"} {
			must.Do(files.Write(filepath.Join(dir, "sessions", name), []byte(record)))
		}
		for _, terminal := range (Engine{Env: []string{"CLAUDE_CONFIG_DIR=" + dir}}).Terminals() {
			got += terminal.State
		}
		if got != want {
			t.Errorf("%s is listed as %q", record, got)
		}
	}
}

func TestATurnIsTimedFromItsPrompt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "transcript")
	line := func(id, origin string, ago time.Duration) string {
		return fmt.Sprintf(`{"promptId":%q,"origin":{"kind":%q},"timestamp":%q}`+"\n", id, origin, time.Now().Add(-ago).Format(time.RFC3339))
	}
	must.Do(os.WriteFile(path, []byte(line("a", "human", 9*time.Hour)+line("a", "", 5*time.Hour)+line("b", "task-notification", time.Hour)), 0o600))
	for input, want := range map[string]string{
		`"prompt_id":"a"`: "9 false", `"prompt_id":"b"`: "1 true", `"prompt_id":"b","background_tasks":[{}]`: "1 false", `"prompt_id":"c"`: "0 false",
	} {
		turn := must.Get(ReadHookCall(strings.NewReader(fmt.Sprintf(`{"transcript_path":%q,%s}`, path, input)))).Ended()
		if got := fmt.Sprint(int(turn.Seconds/3600), turn.Background); got != want {
			t.Errorf("%s: hours and background are %s", input, got)
		}
	}
}
