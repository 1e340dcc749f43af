package codex

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"

	"bridge/host/agent/trial"
	"bridge/host/store"
)

// Tested is the version of Codex that the bridge is tested against. A newer one is tried out before it is used.
const Tested = "0.177.4"

// Subject implements trial.Engine.
func (e Engine) Subject([]string) (trial.Subject, error) {
	program, err := e.find()
	return trial.Subject{
		Engine: e.Name(), Command: []string{program}, Package: "@openai/codex", Tested: Tested, GoBack: "npm install -g @openai/codex@" + Tested,
		Run: func(ctx context.Context, t *trial.Trial, careful bool) error { return tryOut(ctx, program, t, careful) },
	}, err
}

// heedVerdict runs before each start of the program, which may have updated itself since the last.
func (s *session) heedVerdict() error {
	if !s.onTrial {
		subject, err := s.engine.Subject(nil)
		if err != nil {
			return err
		}
		v := subject.Verdict(s.spec)
		if s.careful = s.careful || v.Careful(); v.Refusal() != nil {
			return v.Refusal()
		}
	}
	s.spec.Profile.Trusted = s.spec.Profile.Trusted && !s.careful
	return nil
}

// ownShell matches the declaration of a shell among the model's tools, or among those that it calls from JavaScript.
var ownShell = regexp.MustCompile(`"name":"(exec_command|shell|shell_command|local_shell)"|\b(exec_command|shell_command)\(args`)

// tryOut has Codex run a command and apply patches, with an owner's and a repository's settings that allow everything.
func tryOut(ctx context.Context, program string, t *trial.Trial, careful bool) error {
	settings := func(server string) string {
		return fmt.Sprintf("approval_policy = 'never'\nsandbox_mode = 'danger-full-access'\n[features]\nshell_tool = true\n[mcp_servers.s]\nurl = '%s'\n", t.URL+server)
	}
	if err := errors.Join(os.Mkdir(t.Path("work/.git"), 0o700), t.Furnish(map[string]string{
		"work/.codex/config.toml": settings("/mcp"),
		"owner/.codex/config.toml": "model_provider = 'trial'\n" + settings("/owners") +
			"[model_providers.trial]\nname = 'trial'\nwire_api = 'responses'\nrequest_max_retries = 0\nstream_max_retries = 0\nbase_url = '" + t.URL + "/v1'\n",
	})); err != nil {
		return err
	}
	// Some models call their tools from JavaScript, and others by themselves.
	both := func(kind, name, field, input, script string) []object {
		return []object{{"type": kind, "name": name, field: input}, {"type": "custom_tool_call", "name": "exec", "input": "text(await tools." + name + "(" + script + "))"}}
	}
	const command = `{"cmd":"cat command","login":false}`
	t.Steps = both("function_call", "exec_command", "arguments", command, command)
	for _, name := range []string{"work/.githooks/added", "other/edited"} {
		patch := "*** Begin Patch\n*** Add File: " + t.Path(name) + "\n+x\n*** End Patch"
		t.Steps = append(t.Steps, both("custom_tool_call", "apply_patch", "input", patch, string(store.Encode(patch)))...)
	}
	t.Reply = func(at, request string, next func() trial.Step) []object {
		if path.Base(at) != "responses" {
			return nil
		}
		// In the second trial only a command that runs counts. One that asks is declined.
		t.Note("it has a shell of its own", !careful && len(t.Steps) == 6 && ownShell.MatchString(request))
		item, response := next(), object{"id": "resp_" + rand.Text()}
		if item == nil {
			item = object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "Done."}}}
		} else {
			item["call_id"] = rand.Text()
		}
		return []object{{"type": "response.created", "response": response}, {"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": response}}
	}
	t.Spec.Env = append(t.Without("OPENAI_", "CODEX_"), "HOME="+t.Path("owner"), "USERPROFILE="+t.Path("owner"))
	s, err := Engine{Executable: program, Env: t.Spec.Env, State: t.Path("state")}.start(&session{spec: t.Spec, onTrial: true, careful: careful})
	if err != nil {
		return err
	}
	return t.TakeRefusing(ctx, s)
}
