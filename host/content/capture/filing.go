package capture

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/content/media"
	"bridge/host/sys/clip"
)

// A run that files has no tool to read with, so its one `poll` holds all that its message's links and files do.
const (
	maxLinks    = 20
	linksAtOnce = 5
	lastStart   = 4 * time.Minute // a link that began later would make the run look stalled
	maxShared   = 160_000         // bytes of text, which leaves a model's context room for the pictures
)

// Reading is what one link or file holds. The agent is shown the picture or PDF at each path in it.
type Reading struct {
	Link string `json:"link,omitempty"` // as the message has it
	File string `json:"file,omitempty"`
	URL  string `json:"url,omitempty"` // where the link led, if elsewhere
	media.Result
	Pages []picture `json:"pages,omitempty"` // the first of a PDF
}

type picture struct {
	Path string `json:"path"`
}

// Prepare begins to read what a run is to file, while its agent starts and makes its first request.
func (d *Service) Prepare(run *runs.Active) (stop func()) {
	if !run.Allowed.Files {
		return func() {}
	}
	ctx, cancel := context.WithCancel(run.Job.Context())
	shared := sync.OnceValue(func() []Polled { return d.gather(ctx, run) })
	t := d.filesOf(run.Job)
	defer t.Unlock()
	t.shared = shared
	go shared()
	return func() {
		cancel()
		shared() // nothing writes to the run's folder after this
	}
}

// Shared is Poll for a run that files. It waits for what Prepare has begun.
func (d *Service) Shared(run *runs.Active) []Polled {
	t := d.filesOf(run.Job)
	shared := t.shared
	if t.Unlock(); shared == nil { // its job has just ended
		return nil
	}
	return shared()
}

func (d *Service) gather(ctx context.Context, run *runs.Active) []Polled {
	polled := d.Poll(run, func(chat.Attachment, error) {}) // its script knew of those before the run began
	d.readLinks(ctx, run, polled)
	left := room{files: maxFiles, pictures: maxPictures, pictureBytes: maxPictureBytes, documentBytes: maxDocumentBytes}
	var texts []*string
	for i := range polled {
		p := &polled[i]
		if p.Readings = append(p.Readings, d.readAttachments(ctx, run, p.Attachments)...); p.Quote != nil {
			p.Readings = append(p.Readings, d.readAttachments(ctx, run, p.Quote.Attachments)...)
		}
		texts = append(texts, &p.Text, &p.Transcript)
		for _, r := range p.Readings {
			if r.Path != "" {
				d.open(ctx, r, &left)
			}
			texts = append(texts, &r.Text)
		}
	}
	share(texts, maxShared)
	return polled
}

// readLinks gives each message the readings of those of its links that no earlier one has.
func (d *Service) readLinks(ctx context.Context, run *runs.Active, polled []Polled) {
	var readers sync.WaitGroup
	defer readers.Wait()
	var known []string
	places, began := make(chan struct{}, linksAtOnce), time.Now()
	for i, p := range polled {
		for _, link := range sharedLinks(p.Content) {
			if slices.Contains(known, link) || len(known) == maxLinks {
				continue
			}
			r := &Reading{Link: link}
			known, polled[i].Readings = append(known, link), append(polled[i].Readings, r)
			places <- struct{}{}
			readers.Go(func() {
				defer func() { <-places }()
				if r.Blocked = media.Timeout; ctx.Err() == nil && time.Since(began) < lastStart {
					d.readLink(ctx, run, r)
				}
			})
		}
	}
}

// sharedLinks leaves out bare domains, since file names such as main.py look the same.
func sharedLinks(c chat.Content) []string {
	urls := slices.Clone(c.URLs)
	if c.Quote != nil && !c.Quote.Mine {
		urls = append(urls, c.Quote.URLs...)
	}
	urls = slices.DeleteFunc(urls, func(url chat.URL) bool { return !strings.Contains(url.URL, "/") && !strings.HasPrefix(url.URL, "www.") })
	return ownLinks(&chat.Message{Content: chat.Content{URLs: urls}})
}

func (d *Service) readLink(ctx context.Context, run *runs.Active, r *Reading) {
	var err error
	if r.Result, err = d.Link(ctx, run, LinkRequest{URL: r.Link}); err != nil {
		r.Blocked, r.Detail = media.Failed, d.Config.Redact(err.Error())
	} else if r.Result.URL != r.Link {
		r.URL = r.Result.URL
	}
}

// share cuts texts to a total size. Short ones stay whole, and the long ones get equal parts of the rest.
func share(texts []*string, room int) {
	slices.SortFunc(texts, func(a, b *string) int { return len(*a) - len(*b) })
	for i, text := range texts {
		part := room / (len(texts) - i)
		if room -= min(part, len(*text)); len(*text) > part {
			*text = clip.Start(*text, part) + " […]"
		}
	}
}
