package codex

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/toolkit"
	"bridge/host/sys/files"
	"bridge/host/sys/secret"
	"bridge/tests/must"
)

// inTurn runs a build's turn in dir, in which the owner allows nothing.
func inTurn(t *testing.T, dir string, drive func(*turn)) agent.Result {
	spec := agent.Spec{Profile: agent.Build, Dir: dir, Home: filepath.Join(dir, "..", "home"), Rules: agent.Plain{}.Rules}
	return toolkit.Run(t.Context(), spec, agent.Input{}, func(kit *toolkit.Turn) agent.Result {
		turn := newTurn(kit, nil, "thread", filepath.Join(dir, "..", "codex"))
		drive(turn)
		return turn.result
	})
}

// FuzzStream takes a turn on any messages: none blocks it, and what comes of it can be stored and summed.
func FuzzStream(f *testing.F) {
	for _, output := range []string{
		`turn/started {"turn":{"id":"t"}}` + "\n" + strings.Repeat(`turn/completed {"turn":{"id":"t","status":"failed"}}`+"\n", 2),
		strings.Repeat(`item/started {"item":{"id":"i","type":"fileChange"}}`+"\n", 2) + `item/started {"item":{"type":"webSearch"}}`,
		`item/agentMessage/delta {"delta":"So"}` + "\n" + `item/completed {"item":{"type":"agentMessage","questions":[{"title":"q","options":[1]}]}}`,
		`item/tool/requestUserInput {"questions":[{"id":"a","question":"q","options":[{"label":"l"}]}]}` + "\n" + `turn/plan/updated {"plan":[{}]}`,
		`thread/tokenUsage/updated {"tokenUsage":{"total":{"totalTokens":9},"last":{"inputTokens":5,"cachedInputTokens":7},"modelContextWindow":1}}`,
		`thread/tokenUsage/updated {"tokenUsage":{"total":{"totalTokens":9},"last":{"outputTokens":-1}}}`,
		`account/rateLimits/updated {"rateLimits":{"primary":{"windowDurationMins":300,"usedPercent":100,"resetsAt":1800000000}}}`,
		`account/rateLimits/updated {"rateLimits":{"primary":{"windowDurationMins":300,"usedPercent":1e999,"resetsAt":1800000000000}}}`,
	} {
		f.Add(output)
	}
	dir := filepath.Join(f.TempDir(), "shop")
	f.Fuzz(func(t *testing.T, output string) {
		result := inTurn(t, dir, func(turn *turn) {
			for line := range strings.Lines(output) {
				// The first of these runs commands, and FuzzPatch has the second.
				if method, params, _ := strings.Cut(line, " "); method != "item/tool/call" && method != "item/fileChange/requestApproval" {
					reply, _ := turn.handle(method, gjson.Parse(params))
					must.Get(json.Marshal(reply))
				}
			}
		})
		if _, err := json.Marshal(result); err != nil {
			t.Fatal(err)
		} else if u := result.Usage; min(u.Input, u.Output, u.CacheRead, u.CacheWrite) < 0 || result.Context < 0 || result.Context > 100 {
			t.Fatalf("it used %+v, and %d%% of its context", u, result.Context)
		}
	})
}

// FuzzPatch accepts a build's patch only if all that it writes is in the worktree, and is neither secret nor git's.
func FuzzPatch(f *testing.F) {
	for _, to := range []string{"", "b.go", "../b.go", "/b.go", "a/../.git/config", ".GIT/x", ".env", "~/a", "../shop2/a", `..\a`} {
		f.Add("a.go", to)
		f.Add(to, "")
	}
	dir := filepath.Join(files.RealPath(f.TempDir()), "shop")
	f.Fuzz(func(t *testing.T, path, to string) {
		item := object{"id": "i", "type": "fileChange", "changes": []object{{"path": "ok.go"}, {"path": path, "kind": object{"move_path": to}}}}
		var refusal error
		inTurn(t, dir, func(turn *turn) {
			must.Do(turn.observe("item/started", gjson.ParseBytes(must.Get(json.Marshal(object{"item": item})))))
			refusal = turn.patch(gjson.Parse(`{"itemId":"i"}`))
		})
		if refusal != nil && path == "a.go" && to == "b.go" {
			t.Fatal(refusal)
		}
		for _, name := range []string{path, cmp.Or(to, path)} {
			if name = filepath.Clean(name); !filepath.IsAbs(name) {
				name = filepath.Join(dir, name)
			}
			if refusal == nil && (!files.Within(dir, name) || secret.Is(name) || strings.Contains(strings.ToLower(filepath.ToSlash(name))+"/", "/.git/")) {
				t.Fatalf("it may write %q", name)
			}
		}
	})
}

// FuzzUsageLine counts only a whole line of a rollout, and never less than no input.
func FuzzUsageLine(f *testing.F) {
	const record = `{"timestamp":"2030-01-02T03:04:05Z","type":"token_usage_record","payload":{"response_id":"r","model":"m",` +
		`"usage":{"input_tokens":10,"cached_input_tokens":4,"cache_write_input_tokens":1,"output_tokens":2}}}`
	for _, line := range []string{record, record[:150], strings.Replace(record, ":10", ":1", 1), `{"type":"session_meta","payload":{"cwd":"/a"}}`} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		read := readLine([]byte(line))
		if read.At.IsZero() {
			if line == record {
				t.Fatal("it is not counted")
			}
			return
		}
		if err := json.Unmarshal([]byte(line), new(json.RawMessage)); err != nil {
			t.Fatalf("it counts %+v, though %v", read, err)
		} else if got := read.Tokens; got.Input < 0 || line == record && got.Input+got.CacheRead+got.CacheCreation != 10 {
			t.Fatalf("it counts %+v", got)
		}
		if half := readLine([]byte(strings.TrimSpace(line)[:len(strings.TrimSpace(line))-1])); !half.At.IsZero() {
			t.Fatalf("its start counts as %+v", half)
		}
	})
}
