package claude

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/agent"
	"bridge/host/control"
	"bridge/host/sys/files"
	"bridge/host/sys/sandbox"
)

// The placeholders that Claude Code's sandbox makes in its working folder, in .claude, and in git's folders.
const (
	litterInDir    = ".bashrc .bash_profile .profile .zshrc .zprofile .gitconfig .gitmodules .ripgreprc .idea .vscode"
	litterInConfig = `.cc-writes agents commands hooks launch.json loop.md output-styles routines rules scheduled_tasks.json settings.json
		settings.local.json skills workflows`
	litterInGit = `NOTES_MERGE_WORKTREE config.lock config.worktree glab-cli remotes worktrees info/.claude-sandbox-noreplace
		lfs lfs/.claude-sandbox-noreplace lfs/tmp lfs/tmp/.claude-sandbox-noreplace`
)

// shellStart is the file that Claude Code has its shell read before each command, inside the sandbox or not.
const shellStart = "start.sh"

// sandboxSettings translates the session's box, as the disk is now. It returns nil without a sandbox.
func (p *Process) sandboxSettings(readOnly bool) (json.RawMessage, error) {
	if p.spec.Sandbox == nil {
		return nil, nil
	}
	spec, ignored := p.spec, strings.Fields(litterInDir)
	if spec.Env = slices.Concat(spec.Env, p.variables); readOnly {
		spec.Profile.Edits = agent.Never
	}
	for name := range strings.FieldsSeq(litterInConfig) {
		ignored = append(ignored, ".claude/"+name)
	}
	box, err := spec.Box(p.limits.leave, p.temp, ignored)
	if err != nil {
		return nil, err
	}
	p.hidden = box.Hide
	var unset []object
	for _, name := range append(box.Unset, "CLAUDE_CODE_MESSAGING_TOKEN", control.RunKeyVar) {
		unset = append(unset, object{"name": name, "mode": "deny"})
	}
	settings, _ := json.Marshal(object{ // plain data
		"enabled": true, "failIfUnavailable": true, "autoAllowBashIfSandboxed": false,
		"filesystem":  object{"denyRead": append(literal(box.Hide), "/"), "allowRead": box.Read, "allowWrite": box.Write, "denyWrite": literal(box.Keep)},
		"network":     object{"allowedDomains": slices.DeleteFunc([]string{spec.Contact.Addr}, func(addr string) bool { return addr == "" })},
		"credentials": object{"envVars": unset, "preset": "none"}, // the box hides more than that list, which costs 2 KB a request
	})
	return settings, files.Write(filepath.Join(p.temp, shellStart), []byte(`[ -z "$SANDBOX_RUNTIME" ] || . `+sandbox.Quote(box.Script)+"\n"))
}

// literal keeps Claude Code from reading paths as patterns.
func literal(paths []string) []string {
	all := []string{}
	for _, path := range paths {
		all = append(all, strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(path))
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// confine brings the sandbox of a running child up to date.
func (p *Process) confine(ctx context.Context, c *child, box json.RawMessage) (err error) {
	if !bytes.Equal(box, c.box) {
		if _, err = c.call(ctx, object{"subtype": "apply_flag_settings", "settings": object{"sandbox": box}}); err == nil {
			c.box = box
		}
	}
	return err
}

// noteLitter makes sure that the sandbox's placeholders are removed, even after a crash.
func (p *Process) noteLitter() (err error) {
	if p.spec.Sandbox == nil || p.releaseLitter != nil {
		return nil
	}
	var litter sandbox.Litter
	add := func(dir string, names ...string) {
		for _, name := range names {
			litter.Placeholders = append(litter.Placeholders, filepath.Join(dir, name))
		}
	}
	dir := files.RealPath(p.spec.Dir)
	add(dir, slices.Concat(strings.Fields(litterInDir), agent.Reserved)...)
	add(filepath.Join(dir, ".claude"), strings.Fields(litterInConfig)...)
	if repository, ok := sandbox.FindRepository(dir); ok {
		add(repository.Own, strings.Fields(litterInGit)...)
		add(repository.Shared, strings.Fields(litterInGit)...)
		for _, module := range repository.Submodules() {
			add(module, ".git")
		}
	}
	p.releaseLitter, err = litter.Note(agent.LitterNotes(p.spec.Home))
	return err
}

// makeStaging makes a folder that Claude Code would make at its first command. In a read-only project, one that appears
// after the start changes the description of the sandbox, all 11 KB of which is then sent again.
func (p *Process) makeStaging() {
	if p.spec.Sandbox == nil || p.spec.Profile.Edits == agent.Free || p.noteLitter() != nil {
		return
	}
	if root, err := os.OpenRoot(p.spec.Dir); err == nil {
		_, _ = root.MkdirAll(filepath.Join(".claude", ".cc-writes"), 0o700), root.Close() // a failure costs only those bytes
	}
}

// sweepLitter removes the placeholders, once no command runs.
func (p *Process) sweepLitter() {
	if p.releaseLitter != nil {
		p.releaseLitter()
		p.releaseLitter = nil
		sandbox.Sweep(agent.LitterNotes(p.spec.Home))
	}
}
