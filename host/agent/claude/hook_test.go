package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestOnlyTheResultOfThePromptedCallAnswersIt(t *testing.T) {
	call := func(id, command string) string {
		return `{"message":{"content":[{"id":"` + id + `","name":"Bash","input":{"command":"` + command + `"}}]}}` + "\n"
	}
	result := func(id string) string { return `{"message":{"content":[{"tool_use_id":"` + id + `"}]}}` + "\n" }
	for name, c := range map[string]struct {
		before, after string
		answered      bool
	}{
		"its own result":                  {call("a", "make"), result("a"), true},
		"its own start":                   {call("a", "make"), `{"type":"call-started","toolUseId":"a"}`, true},
		"a call that was written late":    {"", call("a", "make") + result("a"), true},
		"an earlier call of the same":     {call("a", "make") + result("a"), "{}\n", false},
		"an earlier result, written late": {call("a", "make"), result("a") + call("b", "make"), false},
		"another call's result":           {call("a", "make") + call("b", "ls"), result("b"), false},
	} {
		in := HookCall{transcript: filepath.Join(t.TempDir(), "t"), tool: "Bash", toolInput: gjson.Parse(`{"command":"make"}`)}
		if err := os.WriteFile(in.transcript, []byte(c.before+c.after), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := in.answeredSince(int64(len(c.before))); got != c.answered {
			t.Errorf("%s: answered is %v", name, got)
		}
	}
}

func TestATerminalsEditOfASecretFileIsOnlyNamed(t *testing.T) {
	for name, shown := range map[string]bool{".env": false, ".mcp.json": false, "main.go": true} {
		input, _ := json.Marshal(object{"file_path": filepath.Join(t.TempDir(), name), "content": `{"API_KEY":"HUSH-HUSH"}`})
		r := HookCall{tool: toolWrite, toolInput: gjson.ParseBytes(input)}.Request()
		if strings.Contains(r.Diff+r.Detail, "HUSH") != shown || filepath.Base(r.Subject) != name {
			t.Errorf("%s is asked as %+v", name, r)
		}
	}
}
