package capture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/chat/telegram"
	"bridge/host/content/media"
	"bridge/host/control"
	"bridge/host/sys/files"
	"bridge/host/sys/secret"
)

// SendRequest is a call of `bridge send`, with either a path or words to say.
type SendRequest struct {
	Path    string `json:"path" at:"file" tool:""`
	Caption string `json:"caption" tool:""`
	Say     string `json:"say" tool:""`
	ID      string `json:"id,omitempty"` // if set, repeating the call sends nothing twice
}

// Key is that of the event which sends it, if it has an ID.
func (r SendRequest) Key() string { return fmt.Sprintf("parcel:%.100s", r.ID) }

// Parcel is what an agent sends to its chat.
type Parcel struct {
	Path    string `json:"path,omitempty" doc:"A copy of the file, which lasts as long as the run."`
	Caption string `json:"caption,omitempty" doc:"The agent's words about it."`
	Say     string `json:"say,omitempty" doc:"Words to speak, instead of a file."`
}

// Pack checks that a run may send what it asks to, and copies its file to where the run cannot change it.
func (d *Service) Pack(ctx context.Context, run *runs.Active, req SendRequest) (p Parcel, err error) {
	p = Parcel{Caption: req.Caption, Say: req.Say}
	if req.Say != "" {
		_, err = d.engine(speaker)
	} else {
		p.Path, err = d.takeFile(ctx, run, req.Path)
	}
	return p, err
}

// Screen readies a run's call for the hub, which cannot see this computer. It puts each of its files, and any link,
// through this computer's rules.
func (d *Service) Screen(ctx context.Context, run *runs.Active, paths []*string, link string) (err error) {
	if link != "" {
		if link, err = media.Address(link); err == nil {
			err = d.obeyRules(ctx, run, "media", agent.Fetch, link)
		}
	}
	for i := 0; err == nil && i < len(paths); i++ {
		*paths[i], err = d.takeFile(ctx, run, *paths[i])
	}
	return err
}

// takeFile copies a file that a run may hand over to where the run cannot change it, and returns the copy's path.
func (d *Service) takeFile(ctx context.Context, run *runs.Active, path string) (string, error) {
	source, err := d.openOwn(ctx, run, files.Resolve(run.Dir, path))
	if err != nil {
		return "", err
	}
	defer func() { _ = source.Close() }()
	dir, err := d.folder(run.Job)
	if err == nil {
		dir, err = os.MkdirTemp(dir, "")
	}
	if err != nil {
		return "", err
	}
	kept, err := os.Create(filepath.Join(dir, filepath.Base(source.Name())))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(kept, io.LimitReader(source, telegram.MaxUpload))
	return kept.Name(), errors.Join(err, kept.Close())
}

// openOwn opens a file in the run's folder or among its attachments, unless it is a secret or the bridge's own.
func (d *Service) openOwn(ctx context.Context, run *runs.Active, path string) (*os.File, error) {
	refusal := control.Errorf(control.Usage, "%s is refused: give a file inside %s that is not a secret", path, run.Dir)
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || secret.Is(path) || secret.Is(resolved) || files.Same(resolved, d.Config.Env) {
		return nil, refusal // the same answer whether or not something outside exists
	}
	if err := d.obeyRules(ctx, run, "send", agent.Read, path, resolved); err != nil {
		return nil, err
	}
	// The nearest of these folders decides, since a project may hold the bridge's home, and that home the workspace.
	for dir := filepath.Dir(resolved); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if files.Same(dir, run.Dir, run.Files) && !files.Same(dir, d.Config.Home) {
			rel, _ := filepath.Rel(dir, resolved) // one is the other's parent
			return openRegular(dir, rel)
		}
		if files.Same(dir, d.Config.Home, d.Config.Lua, d.Config.State, d.Config.Logs) {
			break
		}
	}
	return nil, refusal
}

// obeyRules refuses a file or link that a deny rule names under any of its names, and asks about one that an ask rule does.
func (d *Service) obeyRules(ctx context.Context, run *runs.Active, call, action string, names ...string) error {
	rules, err := d.Engine.Rules(agent.Spec{Dir: run.Dir, Checkout: run.Checkout})
	if err != nil {
		return err
	}
	leave := agent.Free
	for _, name := range names {
		leave = min(leave, rules(action, name))
	}
	switch leave {
	case agent.Never:
		return control.Errorf(control.Usage, "%s is refused: a deny rule in the agent's settings names it", names[0])
	case agent.Asked:
		return run.Ask(ctx, agent.Request{Kind: "tool", Action: action, Tool: "bridge " + call, Subject: names[0], Ruled: true})
	default:
		return nil
	}
}

func openRegular(dir, rel string) (*os.File, error) {
	switch info, err := os.Lstat(filepath.Join(dir, rel)); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", rel)
	case info.Size() == 0 || info.Size() > telegram.MaxUpload:
		return nil, fmt.Errorf("%s has %d bytes, and Telegram takes files from 1 byte to 50 MB", rel, info.Size())
	}
	return os.OpenInRoot(dir, rel)
}
