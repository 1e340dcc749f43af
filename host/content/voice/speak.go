package voice

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"
	"unicode/utf8"

	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// maxText is the most characters that Speak takes: most of an hour of speech.
const maxText = 40_000

const (
	speakingRate = 24000
	pieceLength  = 2000 // characters; OpenAI takes 4096 at most
)

// Speech is a voice note.
type Speech struct {
	Path     string  `json:"path" doc:"An OGG/Opus file."`
	Duration float64 `json:"duration" doc:"Its length in seconds."`
}

// Speak reads Markdown aloud, without its markup and code blocks, into one new file in dir, which
// the caller deletes. Long text is spoken in pieces and joined. A command gets each piece on its
// standard input and writes audio to {output}. Either kind of engine needs ffmpeg.
func (e Engine) Speak(ctx context.Context, markdown, dir string) (Speech, error) {
	return work(ctx, e, func(ctx context.Context, j job) (Speech, error) {
		if j.Preset != "" {
			return Speech{}, fault.New(BadConfig, "there is no preset for speaking: give a command or a url")
		}
		if utf8.RuneCountInString(markdown) > maxText {
			return Speech{}, fault.New(TooLong, "the text is longer than %d characters", maxText)
		}
		parts := pieces(spoken(markdown), pieceLength)
		if len(parts) == 0 {
			return Speech{}, fault.New(NoSpeech, "the text has no words to say")
		}
		length, err := j.record(ctx, parts)
		if err != nil {
			return Speech{}, err
		}
		path, err := files.Create(dir, "voice-*.ogg", func(note *os.File) error {
			return j.encode(ctx, j.file("all.pcm"), note.Name(), speakingRate)
		})
		return Speech{path, length.Seconds()}, err
	})
}

// record speaks the pieces into all.pcm, where raw samples join without a seam.
func (j job) record(ctx context.Context, parts []string) (total time.Duration, err error) {
	all, err := os.Create(j.file("all.pcm"))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, all.Close()) }()
	wav, pcm := j.file("piece.wav"), j.file("piece.pcm")
	for _, part := range parts {
		if err := j.say(ctx, part, wav); err != nil {
			return 0, err
		}
		length, err := j.decode(ctx, wav, pcm, "s16le", speakingRate)
		if err != nil {
			return 0, err
		}
		if length == 0 {
			return 0, fault.New(BadAudio, "the engine made no sound")
		}
		total += length
		// The piece is removed so that an engine which writes nothing cannot repeat it.
		if err := errors.Join(j.checkLength(total), files.CopyTo(all, pcm), os.Remove(wav)); err != nil {
			return 0, err
		}
	}
	return total, nil
}

func (j job) say(ctx context.Context, text, wav string) error {
	if j.URL == "" {
		args, err := j.fill("{output}", wav)
		if err == nil {
			_, err = j.run(ctx, Failed, text+"\n", args...)
		}
		return err
	}
	// Kokoro answers to OpenAI's names too, so these defaults suit both.
	body, _ := json.Marshal(map[string]string{
		"model": cmp.Or(j.Model, "tts-1"), "voice": cmp.Or(j.Voice, "alloy"), "input": text, "response_format": "wav",
	}) // plain data
	file, err := os.Create(wav)
	if err != nil {
		return err
	}
	return errors.Join(j.post(ctx, "speech", "application/json", bytes.NewReader(body), file, maxAudio), file.Close())
}
