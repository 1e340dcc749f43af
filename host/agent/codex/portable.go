package codex

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"bridge/host/store"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/files"
)

// Stored implements agent.Portable. It names all our rollouts, since a thread may rest on others.
func (e Engine) Stored(sessions []string) (dir string, names []string) {
	if len(sessions) == 0 {
		return e.private(), nil
	}
	return e.private(), rollouts(e.private(), "*")
}

// followMove drops Codex's index after the bridge's home has moved. It holds the rollouts' full paths, and is made again.
func (e Engine) followMove() error {
	note := filepath.Join(e.private(), "bridge-folder")
	unlock, err := files.Lock(context.Background(), note+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if last, _ := os.ReadFile(note); string(last) == e.private() {
		return nil
	} else if last != nil {
		index, _ := fs.Glob(os.DirFS(e.private()), "*.sqlite*") // the pattern is valid
		for _, name := range index {
			err = errors.Join(err, os.Remove(filepath.Join(e.private(), name)))
		}
	}
	return errors.Join(err, files.Write(note, []byte(e.private())))
}

// Variables implements agent.Configured. A provider in the owner's settings names its own.
func (e Engine) Variables([]string) []string {
	patterns := strings.Fields("CODEX_HOME CODEX_API_KEY CODEX_CA_CERTIFICATE OPENAI_BASE_URL")
	config, _ := e.carried() // a run tells of broken settings
	for _, provider := range gjson.ParseBytes(store.Encode(config["model_providers"])).Map() {
		for _, name := range slices.Concat(provider.Get("env_key").Array(), provider.Get("env_http_headers.@values").Array()) {
			patterns = append(patterns, name.Str)
		}
	}
	if e.About().Installed {
		patterns = append(patterns, "OPENAI_API_KEY")
	}
	return patterns
}

// Prune implements agent.Pruned. Codex itself deletes each thread, since its index has a copy of the words.
func (e Engine) Prune(before time.Time) error {
	old := e.unusedSince(before)
	if len(old) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	if s, err := e.spawn(e.Env, nil, nil); err == nil { // it may no longer be installed
		for _, name := range old {
			_, _ = s.call(ctx, "thread/delete", object{"threadId": threadOf(name)}) // or else at least its rollout goes
		}
		s.stop()
	}
	var err error
	for _, name := range old {
		err = errors.Join(err, atomicfile.Remove(filepath.Join(e.private(), name)))
	}
	return err
}

// unusedSince returns the rollouts that were last written before a time and that no other rests on, latest first.
func (e Engine) unusedSince(before time.Time) (old []string) {
	needed := map[string]bool{}
	for _, name := range slices.Backward(rollouts(e.private(), "*")) { // a fork is younger than its base
		file, err := os.Open(filepath.Join(e.private(), name))
		if err != nil {
			continue
		}
		if info, err := file.Stat(); err == nil && info.ModTime().Before(before) && !needed[threadOf(name)] {
			old = append(old, name)
		} else {
			first, _ := bufio.NewReader(file).ReadBytes('\n') // half a line names no base
			needed[gjson.GetBytes(first, "payload.history_base.thread_id").Str] = true
		}
		_ = file.Close()
	}
	return old
}

func threadOf(rollout string) string {
	name := strings.TrimSuffix(rollout, ".jsonl")
	return name[max(0, len(name)-len(uuid.Nil.String())):]
}
