package capture

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"time"

	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/content/voice"
	"bridge/host/store"
	"bridge/host/sys/fault"
)

// The settings that hold the engines. Each has its key in .env, as BRIDGE_TRANSCRIBER_KEY or BRIDGE_SPEAKER_KEY.
const (
	transcriber = "transcriber"
	speaker     = "speaker"
)

func (d *Service) engine(setting string) (e voice.Engine, err error) {
	value := d.Settings().Values[setting]
	if len(value) == 0 || string(value) == "false" {
		return e, fault.New(voice.NotConfigured, "the setting %s is not set", setting)
	}
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&e); err != nil {
		return e, fault.New(voice.BadConfig, "the setting %s is wrong: %v", setting, err)
	}
	e.APIKey, e.Env = d.Config.Get("BRIDGE_"+strings.ToUpper(setting)+"_KEY"), d.Config.ChildEnv()
	return e, nil
}

// Hear transcribes the job's own voice note, and makes that the message's text for its runs.
// The chat's later messages go on meanwhile, but voice notes keep their order among themselves.
func (d *Service) Hear(job *inbox.Job) (string, error) {
	ctx, cancel := context.WithCancel(job.Context())
	defer cancel()
	routed := make(chan struct{})
	d.mu.Lock()
	if d.unheard == nil {
		d.unheard, d.speaking = map[*inbox.Job]context.CancelFunc{}, make(chan struct{})
		close(d.speaking)
	}
	earlier := d.speaking
	d.speaking, d.unheard[job] = routed, cancel
	d.mu.Unlock()
	job.Yield()
	job.AfterFlush(func() {
		go func() {
			<-earlier // a voice note that was stopped has skipped this wait below, and must still keep the order
			close(routed)
		}()
	})
	select {
	case <-earlier:
	case <-ctx.Done():
	}
	m := job.Message
	text, err := d.transcribe(ctx, job, m.Attachments[0])
	d.mu.Lock()
	delete(d.unheard, job)
	d.mu.Unlock()
	if ctx.Err() != nil {
		return "", fault.New(voice.Stopped, "it was stopped")
	}
	if err == nil {
		t := d.filesOf(job)
		t.recording = m.Attachments
		t.Unlock()
		// Its kind stays, by which an exact approval knows that nobody typed it.
		m.Typed = strings.TrimSpace(m.Typed + "\n" + text)
		m.Text, m.Attachments = m.Typed, []chat.Attachment{}
	}
	return text, err
}

// StopHearing makes Hear fail for the voice notes that came before a job in its place, and returns how many they are.
func (d *Service) StopHearing(stop *inbox.Job) (ended int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for job, cancel := range d.unheard {
		if stop.AsStop(false).Covers(job.Place, job.Sender()) && job.Seq < stop.Seq {
			cancel()
			delete(d.unheard, job)
			ended++
		}
	}
	return ended
}

// Transcribe returns the words in a recording that is no instruction, such as a forwarded one.
func (d *Service) Transcribe(job *inbox.Job, file chat.Attachment) (string, error) {
	d.hearing.Lock() // whoever holds it ends with its own job, and every job ends at a shutdown
	defer d.hearing.Unlock()
	return d.transcribe(job.Context(), job, file)
}

func (d *Service) transcribe(ctx context.Context, job *inbox.Job, file chat.Attachment) (string, error) {
	if text, known := d.Heard(file); known {
		return text, nil
	}
	engine, err := d.engine(transcriber)
	if err != nil {
		return "", err
	}
	path, err := d.Fetch(job, file)
	if err != nil {
		return "", err
	}
	text, err := engine.Transcribe(ctx, path)
	if err != nil {
		return "", err
	}
	return text, d.DB.Do(store.Exec("INSERT OR REPLACE INTO spoken VALUES (?, ?, ?)", file.FileID, text, time.Now().UnixMilli()))
}

// Heard returns the words of a recording, if it has been transcribed.
func (d *Service) Heard(file chat.Attachment) (text string, known bool) {
	known, err := d.DB.Get("SELECT text FROM spoken WHERE file_id = ?", store.Args{file.FileID}, &text)
	return text, known && err == nil
}

// Speak reads Markdown aloud, into a file that lasts until the job ends.
func (d *Service) Speak(job *inbox.Job, markdown string) (voice.Speech, error) {
	engine, err := d.engine(speaker)
	if err != nil {
		return voice.Speech{}, err
	}
	dir, err := d.folder(job)
	if err != nil {
		return voice.Speech{}, err
	}
	return engine.Speak(job.Context(), d.Config.Redact(markdown), dir)
}
