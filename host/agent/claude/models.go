package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/sys/proc"
)

// Models implements agent.Engine. Claude Code lists them when it is initialised, and exits at the end of its input.
func (e Engine) Models(ctx context.Context, env []string) (models []agent.Model, err error) {
	path, err := find(e.Executable, env)
	if err != nil {
		return nil, err
	}
	settings, err := ownerSettings(env) // those choose the provider, and may limit its models
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "bridge-models")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	settings["disableAllHooks"] = true
	data, _ := json.Marshal(settings) // plain data
	if err := os.WriteFile(filepath.Join(dir, settingsName), data, 0o600); err != nil {
		return nil, err
	}
	out, err := proc.Run(ctx, proc.Spec{
		Args: []string{path, "-p", "--verbose", "--output-format=stream-json", "--input-format=stream-json", "--setting-sources=",
			"--strict-mcp-config", "--tools=", "--no-session-persistence", "--settings", settingsName},
		Dir: dir, Env: environment(env), Timeout: 15 * time.Second,
		Stdin: `{"type":"control_request","request_id":"models","request":{"subtype":"initialize"}}` + "\n",
	})
	for _, m := range gjson.Get(out.Stdout, `..#(type=="control_response").response.response.models`).Array() {
		model := agent.Model{Name: m.Get("value").Str}
		for _, level := range m.Get("supportedEffortLevels").Array() {
			model.Efforts = append(model.Efforts, level.Str)
		}
		models = append(models, model)
	}
	if len(models) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("`claude` listed no models (exit %d): %.300s", out.Code, strings.TrimSpace(out.Stderr)))
	}
	models[max(0, slices.IndexFunc(models, func(m agent.Model) bool { return m.Name == settings["model"] }))].Default = true
	return models, nil
}
