package capture

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/content/media"
	"bridge/host/content/voice"
	"bridge/host/control"
	"bridge/host/store"
	"bridge/host/sys/duration"
	"bridge/host/sys/proc"
)

// ReaderCommand is the hidden subcommand that calls Read. No profile can run it, since its name has a hyphen.
const ReaderCommand = "read-link"

// LinkRequest is a call of `bridge media`. Dir is where a PDF or an image goes, and is the run's own in a run.
type LinkRequest struct {
	URL       string `json:"url" tool:""`
	Kind, Dir string
}

// order is all that the reading process is told.
type order struct {
	URL         string
	Options     media.Options
	Transcriber *voice.Engine
	Key         string // the transcriber's, which its own JSON leaves out
}

// Link carries out `bridge media`. run is nil for the user.
func (d *Service) Link(ctx context.Context, run *runs.Active, req LinkRequest) (media.Result, error) {
	var err error
	if req.URL, err = media.Address(req.URL); err != nil {
		return media.Result{}, control.Errorf(control.Usage, "%v", err)
	}
	if run != nil {
		// Any other address could carry the run's data away.
		var own []string
		for _, one := range run.Joined() {
			own = append(own, ownLinks(one.Job.Message)...)
		}
		filed, err := d.filedParts(run)
		if err != nil {
			return media.Result{}, err
		}
		for _, part := range filed {
			own = append(own, ownLinks(&chat.Message{Content: part.Content})...)
		}
		if !slices.Contains(own, req.URL) {
			return media.Result{}, control.Errorf(control.Usage, "a run can read only the links of its own message, exactly as written: %q", own)
		}
		if err := d.obeyRules(ctx, run, "media", agent.Fetch, req.URL); err != nil {
			return media.Result{}, err
		}
		run.Grants.Lapse()
		req.Dir = run.Files
	}
	return d.readApart(ctx, req)
}

// LinkFor reads a link for a script. A file that it saves lasts until the job ends.
func (d *Service) LinkFor(job *inbox.Job, link string) (media.Result, error) {
	dir, err := d.folder(job)
	if err != nil {
		return media.Result{}, err
	}
	return d.Link(job.Context(), nil, LinkRequest{URL: link, Dir: dir})
}

// ownLinks leaves out those in the bot's own messages, which an agent may have written.
func ownLinks(m *chat.Message) (links []string) {
	if m == nil {
		return nil
	}
	urls := m.URLs
	if m.Quote != nil && !m.Quote.Mine {
		urls = slices.Concat(urls, m.Quote.URLs)
	}
	add := func(link string) {
		if address, err := media.Address(link); err == nil {
			links = append(links, address)
		}
	}
	for _, url := range urls {
		add(url.URL)
	}
	for _, link := range swiped(m, "links").Array() {
		add(link.Str)
	}
	return links
}

// readApart reads in another process, so that a hostile page's appetite for memory ends with it.
func (d *Service) readApart(ctx context.Context, req LinkRequest) (result media.Result, err error) {
	o := order{URL: req.URL, Options: d.Settings().mediaOptions(req)}
	if engine, err := d.engine(transcriber); err == nil {
		o.Transcriber, o.Key = &engine, engine.APIKey
	}
	env := d.Config.ChildEnv()
	self, err := proc.LookPath("bridge", env)
	if err != nil {
		return result, err
	}
	// A process that is killed leaves its temporary files.
	scratch, err := d.tempDir("bridge-link-")
	if err != nil {
		return result, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	env = append(env, "TMPDIR="+scratch, "TMP="+scratch)
	out, err := proc.Run(ctx, proc.Spec{Args: []string{self, ReaderCommand}, Env: env, Stdin: string(store.Encode(o)), MaxOutput: 4 << 20})
	if err == nil && out.Code != 0 {
		err = errors.New(strings.TrimSpace(strings.TrimPrefix(out.Stderr, "bridge: ")))
	}
	if err != nil {
		return result, fmt.Errorf("cannot read the link: %w", err)
	}
	return result, json.Unmarshal([]byte(out.Stdout), &result)
}

func (s Settings) mediaOptions(req LinkRequest) media.Options {
	o := media.Options{Kind: req.Kind, Dir: req.Dir, Timeout: duration.OfSetting(s.Values["media_seconds"], time.Second)}
	var megabytes float64
	s.get("media_allow", &o.Allow)
	s.get("media_yt_dlp", &o.YtDlp)
	s.get("media_language", &o.Language)
	s.get("media_megabytes", &megabytes)
	o.MaxBytes = int64(megabytes * (1 << 20))
	return o
}

// Read fetches a link in the separate process that Link starts. in is that process's standard input.
func Read(ctx context.Context, in io.Reader) (media.Result, error) {
	var o order
	if err := json.NewDecoder(in).Decode(&o); err != nil {
		return media.Result{}, err
	}
	if engine := o.Transcriber; engine != nil {
		engine.APIKey = o.Key
		o.Options.Transcribe = engine.Transcribe
	}
	return media.Fetch(ctx, o.URL, o.Options)
}
